//go:build unix

package evidence

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
)

// A file is the part of [os.File] that an appender uses. Tests make it fail.
type file interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// An appender is a file of JSON lines that grows by whole appends or not at all.
type appender struct {
	file  file
	size  int64 // the bytes that count
	dirty bool  // whether the file may hold bytes beyond size
}

// encode returns each value as a line.
func encode[T any](values ...T) ([]byte, error) {
	var text bytes.Buffer
	for i := range values {
		if err := json.MarshalWrite(&text, &values[i]); err != nil {
			return nil, err
		}
		text.WriteByte('\n')
	}
	return text.Bytes(), nil
}

// append adds whole lines, with one write and one fsync.
func (a *appender) append(text []byte) error {
	if err := a.trim(); err != nil {
		return err
	}
	_, err := a.file.WriteAt(text, a.size)
	if err == nil {
		err = a.file.Sync()
	}
	if err != nil {
		// A second fsync can succeed without writing what the first one
		// lost, so the bytes are taken back and not synced again.
		a.dirty = true
		return errors.Join(err, a.trim())
	}
	a.size += int64(len(text))
	return nil
}

// trim durably removes what a failed or torn write left behind.
func (a *appender) trim() error {
	if !a.dirty {
		return nil
	}
	if err := a.file.Truncate(a.size); err != nil {
		return err
	}
	err := a.file.Sync()
	a.dirty = err != nil
	return err
}
