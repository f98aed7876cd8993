package evidence

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// maxLine is the length of the longest line that is not malformed, its line
// feed included.
const maxLine = 1 << 20

// ErrMalformed is wrapped by the error for a line that is neither a record nor
// a checkpoint.
var ErrMalformed = errors.New("malformed evidence")

var errTooLong = errors.New("a line or a value is longer than 1 MiB")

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

// A malformedError says why a piece is malformed, and quotes none of its text.
type malformedError struct {
	number int // 0 if it is not a line
	cause  string
}

func malformed(number int, cause error) error {
	e := &malformedError{number, cause.Error()}
	_, syntax := errors.AsType[*jsontext.SyntacticError](cause)
	switch {
	case errors.Is(cause, jsontext.ErrDuplicateName):
		e.cause = "a name is repeated"
	case errors.Is(cause, errTooLong):
		e.cause = errTooLong.Error()
	case errors.Is(cause, io.ErrUnexpectedEOF):
		e.cause = "it is cut short"
	case syntax:
		e.cause = "it is not JSON in UTF-8"
	}
	return e
}

func (e *malformedError) Unwrap() error { return ErrMalformed }

func (e *malformedError) Error() string {
	if e.number == 0 {
		return e.cause
	}
	return fmt.Sprintf("%v on line %d: %s", ErrMalformed, e.number, e.cause)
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
