package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gar/internal/evidence"
	"gar/internal/inert"
)

// hints says what may lie behind a result, and what to try next. A hint never
// changes the result: a mistake can look just like an attack.
func hints(o outcome) (said []string) {
	say := func(applies bool, format string, args ...any) {
		if applies {
			said = append(said, inert.Line(fmt.Sprintf(format, args...)))
		}
	}
	has := func(kind evidence.ProblemKind, at func(seq uint64) bool) bool {
		return slices.ContainsFunc(o.Problems, func(p evidence.Problem) bool { return p.Kind == kind && at(p.Seq) })
	}

	for _, s := range o.segments {
		say(s.resaved, "%s starts with a byte-order mark, so an editor or a shell saved it again. Check a plain copy.", s.path)
	}
	if o.Has(evidence.BrokenSequence) {
		said = append(said, segmentHints(o)...)
	}
	say(o.Filtered && o.Has(evidence.BrokenSequence),
		"The bundle says that it was filtered, and no signature reaches across a gap. Ask for an unbroken range.")
	beyond := o.bundle && has(evidence.BadCheckpoint, func(seq uint64) bool { return seq > o.HeadSeq })
	say(beyond, "A checkpoint lies beyond the bundle's last record. If you asked for a range that ends there, add --partial.")
	say(!beyond && o.SignedThrough == 0 && o.Has(evidence.BadCheckpoint),
		"No checkpoint passed: the log was rewritten, or the key is not its appliance's key.pub.")
	say(o.Has(evidence.InvalidAnchor), "An anchor is from another appliance, or was changed when it was copied.")
	say(o.Has(evidence.RolledBack), "The log's end was cut off, or this copy is older than the anchor or lacks its newest segments.")
	say(has(evidence.MissingAnchor, func(seq uint64) bool { return seq < o.FirstSeq }),
		"An anchor is older than record %d, the first one here. Use a later anchor, or add the older segments.", o.FirstSeq)
	say(o.Intact && o.UnanchoredRecords > 0,
		"No signature covers the records after %d: whoever could write the file could have forged them.", o.SignedThrough)
	return said
}

// segmentHints explains a broken sequence by the files that were named.
func segmentHints(o outcome) (said []string) {
	segments := slices.DeleteFunc(slices.Clone(o.segments), func(s segment) bool { return s.firstSeq == 0 })
	if len(segments) == 0 {
		return nil
	}
	oldestFirst := func(a, b segment) int { return cmp.Compare(a.firstSeq, b.firstSeq) }
	if !slices.IsSortedFunc(segments, oldestFirst) {
		slices.SortStableFunc(segments, oldestFirst)
		var paths []string
		for _, s := range segments {
			paths = append(paths, inert.Line(s.path))
		}
		said = append(said, "The files are out of order. Name them oldest first: "+strings.Join(paths, " "))
	} else {
		for i, s := range segments[1:] {
			if slices.Contains(o.Problems, evidence.Problem{Kind: evidence.BrokenSequence, Seq: s.firstSeq}) {
				said = append(said, inert.Line(fmt.Sprintf(
					"%s does not begin where %s ends: a segment is missing, repeated or cut short.", s.path, segments[i].path)))
			}
		}
	}
	if first := segments[0].firstSeq; first > 1 && !o.Partial {
		said = append(said, fmt.Sprintf(
			"The records before %d are not here. Name the older segments too; if they were deleted on purpose, add --partial.", first))
	}
	return said
}
