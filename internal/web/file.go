package web

import (
	"cmp"
	"context"
	"crypto"
	_ "crypto/sha256" // for File.Hash
	_ "crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"

	"gar/internal/fault"
)

// maxSize bounds a file whose size is not known. No larger jar would be accepted.
const maxSize = 512 << 20

// A File is known by its hash before it is fetched.
type File struct {
	URL, Name string
	// Size is zero if it is not known.
	Size int64
	// Sum is its Hash, in hex.
	Hash crypto.Hash
	Sum  string
}

// Fetch writes f to a file at path, which is there afterwards only if it has the
// hash and size of f. fits is asked about the size before anything is written.
func (c *Client) Fetch(ctx context.Context, f File, path string, fits func(size int64) error) error {
	err := c.do(ctx, http.MethodGet, f.URL, nil, func(resp *http.Response) error {
		size := cmp.Or(f.Size, max(resp.ContentLength, 0))
		if size > maxSize {
			return unavailable("%s is larger than the limit of %d MiB", f.Name, maxSize>>20)
		}
		if err := fits(cmp.Or(size, maxSize)); err != nil {
			return fault.From(err)
		}
		err := c.save(f, size, resp.Body, path)
		if _, ours := errors.AsType[*fs.PathError](err); ours {
			return fault.From(err) // the service is not to blame, so asking again cannot help
		}
		return err
	})
	if err != nil {
		_ = os.Remove(path) // there may be none
	}
	return err
}

// save takes a size of zero for one that is not known.
func (c *Client) save(f File, size int64, body io.Reader, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	hash, limit := f.Hash.New(), cmp.Or(size, maxSize)
	progress := &meter{report: func(done int64) { c.Progress("downloading "+f.Name, done, size) }}
	n, err := io.Copy(io.MultiWriter(file, hash, progress), io.LimitReader(body, limit+1))
	if err == nil && n < size {
		err = io.ErrUnexpectedEOF
	}
	switch err, sum := errors.Join(err, file.Close()), hex.EncodeToString(hash.Sum(nil)); {
	case err != nil:
		return fmt.Errorf("%s was cut short after %d bytes: %w", f.Name, n, err)
	case n > limit:
		return fault.New(fault.VerificationFailed, "%s is longer than the %d bytes that it should be", f.Name, limit)
	case sum != f.Sum:
		return fault.New(fault.VerificationFailed, "%s arrived with the %v %s, and should have %s", f.Name, f.Hash, sum, f.Sum)
	}
	return nil
}

// A meter reports how much has been written to it.
type meter struct {
	done   int64
	report func(int64)
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	m.report(m.done)
	return len(p), nil
}
