//go:build unix

package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile replaces a file. After a crash it is either as it was or whole,
// and once WriteFile has returned it is whole.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, content, mode, renameio.WithTempDir(dir), renameio.IgnoreUmask()); err != nil {
		return err
	}
	return SyncDir(dir)
}

// CopyFile is WriteFile with the content of another file. The copy is the
// given user's, and everyone can read it.
func CopyFile(from, to string, uid int) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	dir := filepath.Dir(to)
	copied, err := renameio.NewPendingFile(to, renameio.WithTempDir(dir), renameio.WithStaticPermissions(0o644))
	if err != nil {
		return err
	}
	defer func() { _ = copied.Cleanup() }()
	if _, err := io.Copy(copied, source); err != nil {
		return err
	}
	if err := copied.Chown(uid, -1); err != nil {
		return err
	}
	return errors.Join(copied.CloseAtomicallyReplace(), SyncDir(dir))
}
