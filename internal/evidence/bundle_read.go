package evidence

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// bundleMembers are the names that the format defines for a bundle.
var bundleMembers = []string{"format", "version", "subject", "verificationKey", "keyId", "records", "checkpoints", "continuity"}

// An outline is a bundle with only the offset of each of its two arrays. With
// it they can be read side by side, whichever comes first in the file.
type outline struct {
	format, version      string
	continuity           continuity
	records, checkpoints int64
}

// readOutline returns as much of the outline as comes before an error.
func readOutline(r io.ReaderAt) (o outline, err error) {
	s := newStream(r, 0)
	err = s.explain(o.read(s, func() bool { return false }))
	return o, err
}

// read reads members until the bundle ends, or until it has enough.
func (o *outline) read(s *stream, enough func() bool) error {
	if open, err := s.ReadToken(); err != nil || open.Kind() != '{' {
		return errors.New("it is not an object")
	}
	const maxMembers = 100
	var names []string
	for s.PeekKind() != '}' {
		token, err := s.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		miscased := func(defined string) bool { return defined != name && strings.EqualFold(defined, name) }
		if slices.Contains(names, name) || slices.ContainsFunc(bundleMembers, miscased) {
			return errors.New("a name is repeated or in the wrong case")
		}
		if names = append(names, name); len(names) > maxMembers || len(name) > maxLine/maxMembers {
			return errors.New("it has too many members")
		}
		if err := o.readMember(s, name); err != nil || enough() {
			return err
		}
	}
	for _, name := range []string{"version", "records", "checkpoints", "continuity"} {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%s is missing", name)
		}
	}
	_, _ = s.ReadToken() // It is the brace that was peeked.
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the object")
	}
	return nil
}

func (o *outline) readMember(s *stream, name string) (err error) {
	switch name {
	case "records":
		o.records, err = s.skipArray()
		return err
	case "checkpoints":
		o.checkpoints, err = s.skipArray()
		return err
	}
	value, err := s.ReadValue()
	switch {
	case err != nil:
		return err
	case name == "format":
		o.format = unquote(value)
	case name == "version":
		o.version = unquote(value)
	case name == "continuity":
		return new(decoder).document(value, o.continuity.members())
	case !value.IsValid():
		return errors.New("a name is repeated, or text is not UTF-8")
	}
	return nil
}

// unquote returns the text of a string, and nothing for any other value.
func unquote(value jsontext.Value) string {
	text, _ := jsontext.AppendUnquote(nil, value)
	return string(text)
}

// splitArray yields the elements of the array at offset, where 0 means none.
func splitArray(r io.ReaderAt, offset int64) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		if offset == 0 {
			return
		}
		s := newStream(r, offset)
		_, err := s.ReadToken()
		for err == nil && s.PeekKind() != ']' {
			var text []byte
			if text, err = s.ReadValue(); err == nil && !yield(piece{text: text}) {
				return
			}
		}
		if err != nil {
			yield(piece{err: s.explain(err)})
		}
	}
}

// A stream reads JSON values of at most maxLine bytes. It leaves repeated names
// and bad UTF-8 to whoever decodes a value, so that one bad record is one problem.
type stream struct {
	*jsontext.Decoder
	file    io.ReaderAt
	start   int64
	read    int64
	readErr error
}

func newStream(r io.ReaderAt, offset int64) *stream {
	s := &stream{file: io.NewSectionReader(r, offset, math.MaxInt64-offset), start: offset}
	s.Decoder = jsontext.NewDecoder(s, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return s
}

// Read feeds the decoder, but never far beyond the last whole value.
func (s *stream) Read(p []byte) (int, error) {
	room := s.InputOffset() + maxLine - s.read
	if room <= 0 {
		return 0, errTooLong
	}
	n, err := s.file.ReadAt(p[:min(int64(len(p)), room)], s.read)
	s.read += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		s.readErr = err
	}
	return n, err
}

// explain tells a file that could not be read from one that is malformed.
func (s *stream) explain(err error) error {
	if err == nil || s.readErr != nil {
		return s.readErr
	}
	return malformed(0, err)
}

// skipArray returns the offset of the array that comes next, or 0 for null.
func (s *stream) skipArray() (offset int64, err error) {
	open, err := s.ReadToken()
	if err != nil || open.Kind() == 'n' {
		return 0, err
	}
	if open.Kind() != '[' {
		return 0, errors.New("records or checkpoints is not an array")
	}
	offset = s.start + s.InputOffset() - 1
	for s.PeekKind() != ']' {
		if _, err := s.ReadValue(); err != nil {
			return offset, err
		}
	}
	_, err = s.ReadToken()
	return offset, err
}
