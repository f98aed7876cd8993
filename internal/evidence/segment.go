package evidence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The records that a log makes about its segments.
const (
	// segmentEvent is the first record of each segment but the first. RequestID is
	// the size of the one before, and DecisionID the last record that was pruned.
	segmentEvent = "evidence.segment"
)

// A Segment describes one file of a log. All but the last are sealed: they end
// with a checkpoint, and never change.
type Segment struct {
	Number int
	// FirstSeq and LastSeq are zero if it has no record, which only a new log's has.
	FirstSeq, LastSeq uint64
	// First and Last are the timestamps of those two records.
	First, Last time.Time
	// Size is how many bytes of the file count.
	Size int64
	// PrevHash is what its first record follows, and LastHash that of its last.
	PrevHash, LastHash string
}

// Name returns the name of the segment's file.
func (s Segment) Name() string { return fmt.Sprintf("%06d.jsonl", s.Number) }

// SegmentNumber returns the number of the segment with this name, if it is a segment's.
func SegmentNumber(name string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimSuffix(name, ".jsonl"))
	return n, err == nil && n > 0 && Segment{Number: n}.Name() == name
}

// SegmentNumbers returns those of the segments in dir, in order.
func SegmentNumbers(dir string) (numbers []int, _ error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if n, is := SegmentNumber(entry.Name()); is {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, err
}

func (s Segment) base() Head {
	if s.FirstSeq == 0 {
		return origin
	}
	return Head{s.FirstSeq - 1, s.PrevHash}
}

func (s Segment) head() Head {
	if s.LastSeq == 0 {
		return origin
	}
	return Head{s.LastSeq, s.LastHash}
}

// extend makes r the last record of s.
func (s *Segment) extend(r *Record) {
	if s.FirstSeq == 0 {
		s.FirstSeq, s.First, s.PrevHash = r.Seq, r.Timestamp, r.PrevHash
	}
	s.LastSeq, s.Last, s.LastHash = r.Seq, r.Timestamp, r.Hash
}

// ends is what the two ends of a segment's file say. Nothing of it is verified.
type ends struct {
	Segment
	first Record
	// signature is the line of its last checkpoint, if it has one.
	signature []byte
	// signed says that this is its last line.
	signed bool
	// torn is what follows its last line feed.
	torn []byte
}

// readEnds passes over malformed lines, so that a damaged log can still be read.
func readEnds(dir string, number int) (e ends, _ error) {
	e.Number = number
	f, err := os.Open(filepath.Join(dir, e.Name()))
	if err != nil {
		return e, err
	}
	defer f.Close()
	if e.Size, err = f.Seek(0, io.SeekEnd); err != nil {
		return e, err
	}
	d := newDecoder()
	last, err := e.readTail(f, d)
	if err != nil || last == nil {
		return e, err
	}
	lines := bufio.NewScanner(io.NewSectionReader(f, 0, e.Size))
	for lines.Buffer(nil, maxLine); lines.Scan(); {
		var l Line
		if d.line(bytes.TrimSpace(lines.Bytes()), &l) == nil && l.Checkpoint == nil {
			e.first = l.Record
			e.extend(&e.first)
			e.extend(last)
			break
		}
	}
	return e, lines.Err()
}

// readTail goes back through f until it has met a record and a checkpoint, and
// returns the last record, if there is one.
func (e *ends) readTail(f io.ReaderAt, d *decoder) (last *Record, _ error) {
	atEnd := true
	for text, err := range linesBackward(f, e.Size) {
		var l Line
		switch {
		case err != nil:
			return nil, err
		case !bytes.HasSuffix(text, []byte("\n")):
			e.torn, e.Size = bytes.Clone(text), e.Size-int64(len(text))
		case d.line(bytes.TrimSpace(text), &l) != nil:
		case l.Checkpoint == nil && last == nil:
			last = &l.Record
		case l.Checkpoint != nil && e.signature == nil:
			e.signature, e.signed = bytes.Clone(bytes.TrimSpace(text)), atEnd
		}
		if atEnd = false; last != nil && e.signature != nil {
			break
		}
	}
	return last, nil
}

// linesBackward yields the lines in the first size bytes of f, from the last,
// each with its line feed if it has one. A line is good until the next.
func linesBackward(f io.ReaderAt, size int64) iter.Seq2[[]byte, error] {
	const chunk = 16 << 10
	return func(yield func([]byte, error) bool) {
		var held []byte // what follows the first size bytes, and has not been yielded
		for size > 0 || len(held) > 0 {
			start := bytes.LastIndexByte(held[:max(len(held)-1, 0)], '\n') + 1
			if start > 0 || size == 0 {
				if !yield(held[start:], nil) {
					return
				}
				held = held[:start]
				continue
			}
			if len(held) > maxLine {
				yield(nil, errors.New("it is damaged: a line is longer than any record"))
				return
			}
			before := make([]byte, min(size, chunk), chunk+len(held))
			size -= int64(len(before))
			if _, err := f.ReadAt(before, size); err != nil {
				yield(nil, err)
				return
			}
			held = append(before, held...)
		}
	}
}
