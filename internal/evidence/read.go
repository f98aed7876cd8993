package evidence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
)

// maxLine is the length of the longest line that is not malformed, its line
// feed included.
const maxLine = 1 << 20

// ErrMalformed is wrapped by the error for a line that is neither a record nor
// a checkpoint.
var ErrMalformed = errors.New("malformed evidence")

// Read yields the records of a log in order, without verifying them. It goes
// on after a malformed line, and ends after any other error.
func Read(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for line, err := range lines(r) {
			if line.checkpoint == nil && !yield(line.record, err) {
				return
			}
		}
	}
}

// A line is a checkpoint if it has one, and otherwise a record.
type line struct {
	record     Record
	checkpoint *checkpoint
}

// lines yields every line of r that is not blank.
func lines(r io.Reader) iter.Seq2[line, error] {
	return func(yield func(line, error) bool) {
		buffered := bufio.NewReaderSize(r, maxLine)
		var d decoder
		for number, more := 1, true; more; number++ {
			text, err := buffered.ReadSlice('\n')
			tooLong := errors.Is(err, bufio.ErrBufferFull)
			for errors.Is(err, bufio.ErrBufferFull) {
				_, err = buffered.ReadSlice('\n')
			}
			if more = err == nil; !more && !errors.Is(err, io.EOF) {
				yield(line{}, err)
				return
			}

			var l line
			if tooLong {
				err = errors.New("longer than 1 MiB")
			} else if text = bytes.Trim(text, " \t\n\v\f\r"); len(text) > 0 {
				l, err = d.line(text)
			} else {
				continue
			}
			if err != nil {
				err = fmt.Errorf("%w on line %d: %w", ErrMalformed, number, err)
			}
			if !yield(l, err) {
				return
			}
		}
	}
}
