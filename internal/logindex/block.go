package logindex

import (
	"bytes"
	"hash/fnv"
	"slices"
	"time"

	"gar/internal/audit"
	"gar/internal/evidence"
)

// A block sums up a run of whole lines in a segment, so that a search can pass over it.
type block struct {
	Offset, Size int64
	// Highest is the highest number of a record in it.
	Highest uint64
	// The clock can be set back, so these need not be the first and the last record's.
	Earliest, Latest time.Time
	Terms            bloom
	Malformed        int
}

func summarise(offset int64, lines []byte) block {
	b := block{Offset: offset, Size: int64(len(lines))}
	for r, err := range evidence.Read(bytes.NewReader(lines)) {
		if err != nil {
			b.Malformed++
			continue
		}
		if b.Highest == 0 || r.Timestamp.Before(b.Earliest) {
			b.Earliest = r.Timestamp
		}
		if r.Timestamp.After(b.Latest) {
			b.Latest = r.Timestamp
		}
		b.Highest = max(b.Highest, r.Seq)
		for _, term := range termsOf(r) {
			b.Terms.add(term)
		}
	}
	return b
}

func termsOf(r evidence.Record) []string {
	return audit.Facts{Agent: r.Event.AgentID, Decision: r.Event.Decision, Event: r.EventName, Intent: r.Event.TraceID}.Terms()
}

// satisfies reports whether has is true of all the terms in one of needs.
func satisfies(needs [][]string, has func(term string) bool) bool {
	return slices.ContainsFunc(needs, func(terms []string) bool {
		return !slices.ContainsFunc(terms, func(term string) bool { return !has(term) })
	})
}

// A bloom is a set of fixed size that may claim a term that it was never given.
type bloom [256]byte

func (b *bloom) add(term string) {
	for _, bit := range bitsOf(term) {
		b[bit/8] |= 1 << (bit % 8)
	}
}

func (b *bloom) has(term string) bool {
	for _, bit := range bitsOf(term) {
		if b[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

func bitsOf(term string) (bits [4]uint64) {
	const size = uint64(len(bloom{}) * 8)
	h := fnv.New64a()
	_, _ = h.Write([]byte(term)) // it cannot fail
	for i, sum := 0, h.Sum64(); i < len(bits); i, sum = i+1, sum/size {
		bits[i] = sum % size
	}
	return bits
}
