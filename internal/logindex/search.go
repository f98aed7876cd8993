package logindex

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"gar/internal/audit"
	"gar/internal/evidence"
)

// A page ends with the block that brings it to pageSize records, or to pageBytes
// of blocks that gave it any.
const (
	pageSize  = 500
	pageBytes = 8 << 20
)

// A Page is a run of the records that a filter selects, oldest first.
type Page struct {
	Records []evidence.Record `json:"records"`
	// Through is the last record that was considered, after which the next page begins.
	Through uint64 `json:"through"`
	// More reports that the log goes on after it.
	More bool `json:"more"`
	// Malformed counts the lines on the way that are no records.
	Malformed int `json:"malformed"`
}

// After returns the first page of the records after seq that f selects.
func (x *Index) After(ctx context.Context, v evidence.View, f audit.Filter, seq uint64) (Page, error) {
	page, read := Page{Through: v.Head().Seq}, int64(0)
	err := x.walk(ctx, v, search{f, f.Needs(), seq, false}, func(b block, found []evidence.Record) bool {
		page.Records, page.Malformed = append(page.Records, found...), page.Malformed+b.Malformed
		if len(found) == 0 {
			return true
		}
		if read += b.Size; len(page.Records) >= pageSize || read >= pageBytes {
			page.Through, page.More = found[len(found)-1].Seq, true
		}
		return !page.More
	})
	return page, err
}

// BeforeLast returns the number after which the last n records that f selects lie.
func (x *Index) BeforeLast(ctx context.Context, v evidence.View, f audit.Filter, n int) (uint64, error) {
	seq := v.Head().Seq
	if n <= 0 {
		return seq, nil
	}
	err := x.walk(ctx, v, search{f, f.Needs(), 0, true}, func(_ block, found []evidence.Record) bool {
		if len(found) > 0 {
			seq = found[max(len(found)-n, 0)].Seq - 1
		}
		n -= len(found)
		return n > 0
	})
	return seq, err
}

type search struct {
	audit.Filter
	needs    [][]string
	after    uint64
	backward bool
}

// walk gives visit what s selects in each block that may have any, until it returns false.
func (x *Index) walk(ctx context.Context, v evidence.View, s search, visit func(block, []evidence.Record) bool) error {
	for _, segment := range inOrder(v.Segments, s.backward) {
		if segment.LastSeq <= s.after {
			continue
		}
		blocks, err := x.blocks(ctx, v, segment)
		if err != nil {
			return err
		}
		end := (&summary{Blocks: blocks}).end()
		rest := block{Offset: end, Size: segment.Size - end}
		blocks = slices.DeleteFunc(slices.Clone(blocks), func(b block) bool { return !s.mayBeIn(&b) })
		if rest.Size > 0 {
			blocks = append(blocks, rest)
		}
		for _, b := range inOrder(blocks, s.backward) {
			lines, err := readBlock(filepath.Join(v.Dir, segment.Name()), b)
			if err != nil {
				return err
			}
			found, malformed := s.in(lines)
			if b.Malformed = max(b.Malformed, malformed); !visit(b, found) || ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
	return nil
}

func (s search) mayBeIn(b *block) bool {
	return b.Highest > s.after && s.Meets(b.Earliest, b.Latest) && satisfies(s.needs, b.Terms.has)
}

// plain matches text that JSON holds as it is, in the case that the log has it.
var plain = regexp.MustCompile(`^[a-z0-9-]+$`)

func (s search) in(lines []byte) (found []evidence.Record, malformed int) {
	if plain.MatchString(s.Intent) { // an intent's few records may lie among a flood of others
		var naming []byte
		for line := range bytes.Lines(lines) {
			if bytes.Contains(line, []byte(`"`+s.Intent+`"`)) {
				naming = append(naming, line...)
			}
		}
		lines = naming
	}
	for r, err := range evidence.Read(bytes.NewReader(lines)) {
		if err != nil {
			malformed++
			continue
		}
		terms := termsOf(r)
		if r.Seq > s.after && s.Meets(r.Timestamp, r.Timestamp) && satisfies(s.needs, func(t string) bool { return slices.Contains(terms, t) }) {
			found = append(found, r)
		}
	}
	return found, malformed
}

func readBlock(path string, b block) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines := make([]byte, b.Size)
	_, err = f.ReadAt(lines, b.Offset)
	return lines, err
}

func inOrder[T any](list []T, backward bool) []T {
	if backward {
		list = slices.Clone(list)
		slices.Reverse(list)
	}
	return list
}
