package evidence

// Prunable returns the oldest sealed segments that end at or before a record,
// as many as may go with at least keep bytes of the log left.
func (v View) Prunable(through uint64, keep int64) []Segment {
	left, sealed := v.Size(), v.Sealed()
	for i, s := range sealed {
		if left -= s.Size; s.LastSeq > through || left < keep {
			return sealed[:i]
		}
	}
	return sealed
}
