package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// A View is a log as it was at one moment. A log only grows, so a view can be
// read while it is written, unless a segment is pruned meanwhile.
type View struct {
	Dir string
	// Segments are those that are kept, oldest first.
	Segments []Segment
	// Checkpoint is the line of the latest signature, or nil if there is none.
	Checkpoint []byte
}

// ReadView returns the log in dir as far as it has whole lines. It needs
// neither the key nor the lock, and verifies nothing.
func ReadView(dir string) (View, error) {
	all, err := readAllEnds(dir)
	return viewOf(dir, all), err
}

func readAllEnds(dir string) ([]ends, error) {
	numbers, err := SegmentNumbers(dir)
	if err != nil {
		return nil, err
	}
	all := make([]ends, len(numbers))
	for i, n := range numbers {
		if all[i], err = readEnds(dir, n); err != nil {
			return nil, fmt.Errorf("%s: %w", all[i].Name(), err)
		}
	}
	return all, nil
}

func viewOf(dir string, all []ends) View {
	v := View{Dir: dir}
	for _, e := range all {
		if v.Segments = append(v.Segments, e.Segment); e.signature != nil {
			v.Checkpoint = e.signature
		}
	}
	return v
}

// Base returns what the first record of v follows.
func (v View) Base() Head {
	if len(v.Segments) == 0 {
		return origin
	}
	return v.Segments[0].base()
}

// Head returns the last record of v.
func (v View) Head() Head {
	if len(v.Segments) == 0 {
		return origin
	}
	return v.Segments[len(v.Segments)-1].head()
}

// Size returns the number of bytes in v.
func (v View) Size() (size int64) {
	for _, s := range v.Segments {
		size += s.Size
	}
	return size
}

// Sealed returns all segments but the last.
func (v View) Sealed() []Segment { return v.Segments[:max(len(v.Segments)-1, 0)] }

// After returns v without the segments that end at or before a record.
func (v View) After(seq uint64) View {
	v.Segments = slices.DeleteFunc(slices.Clone(v.Segments), func(s Segment) bool { return s.LastSeq != 0 && s.LastSeq <= seq })
	return v
}

// Reader returns the segments joined. It has one file open at a time, and fails
// if one has become shorter.
func (v View) Reader() io.ReadCloser { return &joined{dir: v.Dir, next: v.Segments} }

type joined struct {
	dir  string
	next []Segment
	file *os.File
	left int64 // of file
}

func (j *joined) Read(p []byte) (n int, err error) {
	for j.left == 0 {
		if err := j.Close(); err != nil {
			return 0, err
		}
		if len(j.next) == 0 {
			return 0, io.EOF
		}
		if j.file, err = os.Open(filepath.Join(j.dir, j.next[0].Name())); err != nil {
			return 0, err
		}
		j.left, j.next = j.next[0].Size, j.next[1:]
	}
	n, err = j.file.Read(p[:min(int64(len(p)), j.left)])
	if j.left -= int64(n); errors.Is(err, io.EOF) {
		err = &os.PathError{Op: "read", Path: j.file.Name(), Err: io.ErrUnexpectedEOF}
	}
	return n, err
}

func (j *joined) Close() error {
	file := j.file
	if j.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// Backward is [Read] from the last record of v to the first.
func (v View) Backward() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for _, s := range slices.Backward(v.Segments) {
			if !s.backward(v.Dir, yield) {
				return
			}
		}
	}
}

// backward reports whether to go on to the segment before.
func (s Segment) backward(dir string, yield func(Record, error) bool) bool {
	f, err := os.Open(filepath.Join(dir, s.Name()))
	if err != nil {
		yield(Record{}, err)
		return false
	}
	defer f.Close()
	d := newDecoder()
	for text, err := range linesBackward(f, s.Size) {
		if err != nil {
			yield(Record{}, fmt.Errorf("%s: %w", s.Name(), err))
			return false
		}
		if text = bytes.TrimSpace(text); len(text) == 0 {
			continue
		}
		var l Line
		if err = d.line(text, &l); err != nil {
			err = fmt.Errorf("%w in %s: %w", ErrMalformed, s.Name(), err)
		}
		if l.Checkpoint == nil && !yield(l.Record, err) {
			return false
		}
	}
	return true
}
