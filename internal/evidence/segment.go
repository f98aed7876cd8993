//go:build unix

package evidence

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
)

// A file is the part of [os.File] that a segment uses. Tests make it fail.
type file interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// A segment is a file of JSON lines that grows by whole appends or not at all.
type segment struct {
	file  file
	size  int64 // the bytes that count
	dirty bool  // whether the file may hold bytes beyond size
}

// append writes each value as a line, with one write and one fsync.
func (s *segment) append(values ...any) error {
	var text bytes.Buffer
	for _, v := range values {
		if err := json.MarshalWrite(&text, v); err != nil {
			return err
		}
		text.WriteByte('\n')
	}
	if err := s.trim(); err != nil {
		return err
	}
	_, err := s.file.WriteAt(text.Bytes(), s.size)
	if err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		// A second fsync can succeed without writing what the first one
		// lost, so the bytes are taken back and not synced again.
		s.dirty = true
		return errors.Join(err, s.trim())
	}
	s.size += int64(text.Len())
	return nil
}

// trim durably removes what a failed or torn write left behind.
func (s *segment) trim() error {
	if !s.dirty {
		return nil
	}
	if err := s.file.Truncate(s.size); err != nil {
		return err
	}
	err := s.file.Sync()
	s.dirty = err != nil
	return err
}
