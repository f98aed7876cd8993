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

var errTooLong = errors.New("longer than 1 MiB")

// A Line is a checkpoint if it has one, and otherwise a record.
type Line struct {
	Record     Record
	Checkpoint *Checkpoint
}

// Lines yields the lines of a log in order, without verifying them. It goes on
// after a malformed line, and ends after any other error. It reads ahead, so it
// does not suit a reader that waits for the log to grow.
func Lines(r io.Reader) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		for e := range decodeAll(splitLines(r), nil) {
			if !yield(e.Line, e.err) {
				return
			}
		}
	}
}

// Read is [Lines] without the checkpoints.
func Read(r io.Reader) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for line, err := range Lines(r) {
			if line.Checkpoint == nil && !yield(line.Record, err) {
				return
			}
		}
	}
}

// A piece is the text of a line or of an element of a bundle's array, or the
// reason why there is none. The text is valid until the next piece.
type piece struct {
	number int
	text   []byte
	err    error
}

func malformed(number int, cause error) error {
	return fmt.Errorf("%w on line %d: %w", ErrMalformed, number, cause)
}

// splitLines yields every line of r that is not blank.
func splitLines(r io.Reader) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		buffered := bufio.NewReaderSize(r, maxLine)
		for number, more := 1, true; more; number++ {
			text, err := buffered.ReadSlice('\n')
			p := piece{number: number, text: bytes.Trim(text, " \t\n\v\f\r")}
			for errors.Is(err, bufio.ErrBufferFull) {
				p = piece{err: malformed(number, errTooLong)}
				_, err = buffered.ReadSlice('\n')
			}
			if more = err == nil; !more && !errors.Is(err, io.EOF) {
				p = piece{err: err}
			}
			if (len(p.text) > 0 || p.err != nil) && !yield(p) {
				return
			}
		}
	}
}
