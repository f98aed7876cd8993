package durable

import (
	"errors"
	"io/fs"
)

// WriteFile is refused: Windows cannot replace a file atomically.
func WriteFile(string, []byte, fs.FileMode) error { return errors.ErrUnsupported }
