// Package hostile reads and makes files where someone untrusted can write. It
// never leaves the given root, never blocks on a FIFO, and bounds what it reads.
package hostile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// neverBlock opens for reading, at once even if the name is a FIFO.
const neverBlock = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// Open opens a regular file within root for reading.
func Open(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, neverBlock, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%q is not a regular file", name)
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// Create makes a new file within root of what source holds. It fails if anything
// has that name, a link too. On btrfs, a copy of a file shares its blocks.
func Create(root *os.Root, name string, mode fs.FileMode, source io.Reader) error {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// ReadFile returns the content of a regular file within the directory dir, or
// an error if that is more than limit bytes.
func ReadFile(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, _, err := Open(root, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%q is larger than %d bytes", name, limit)
	}
	return content, err
}

// maxEntries bounds a directory listing.
const maxEntries = 100_000

// ReadDir lists a directory within root, in no order.
func ReadDir(root *os.Root, name string) ([]fs.DirEntry, error) {
	dir, err := root.OpenFile(name, neverBlock, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(maxEntries + 1)
	switch {
	case errors.Is(err, io.EOF):
		return nil, nil
	case len(entries) > maxEntries:
		return nil, fmt.Errorf("%q has more than %d entries", name, maxEntries)
	}
	return entries, err
}
