package jar

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxUnpacked   = 4 * MaxSize
	maxDescriptor = 1 << 20
	// maxRead bounds all that is read of one jar, and so the memory that its
	// directory can claim. It allows for well over 100,000 entries.
	maxRead = 20 << 20
)

var errReadLimit = errors.New("the jar has too many entries: it may be a zip bomb")

// An archive holds the files in a jar by name.
type archive map[string]*zip.File

func openArchive(r io.ReaderAt, size int64) (archive, error) {
	switch {
	case size <= 0:
		return nil, errors.New("the file is empty: the download may have failed")
	case size > MaxSize:
		return nil, fmt.Errorf("the file is larger than %d MiB", MaxSize>>20)
	}
	z, err := zip.NewReader(&meteredReader{r, maxRead}, size)
	switch {
	case errors.Is(err, errReadLimit):
		return nil, err
	case err != nil && isMarkup(r):
		return nil, errors.New("the file is a web page, not a jar: download the file that the page links to")
	case err != nil:
		return nil, fmt.Errorf("the file is not a jar, or is cut short: %w", err)
	}

	a := make(archive, len(z.File))
	room := uint64(maxUnpacked)
	for _, f := range z.File {
		switch {
		case strings.HasSuffix(f.Name, "/"):
			continue
		case a[f.Name] != nil:
			return nil, fmt.Errorf("the jar holds %s twice, and Java might not read the one that was checked", quote(f.Name))
		case f.UncompressedSize64 > room:
			return nil, fmt.Errorf("the jar unpacks to more than %d GiB: it may be a zip bomb", maxUnpacked>>30)
		}
		room -= f.UncompressedSize64
		a[f.Name] = f
	}
	return a, nil
}

func isMarkup(r io.ReaderAt) bool {
	start := make([]byte, 512)
	n, _ := r.ReadAt(start, 0) // A short read serves as well.
	return bytes.HasPrefix(bytes.TrimLeft(start[:n], "\uFEFF \t\r\n"), []byte("<"))
}

// read returns the whole of a small file that a holds.
func (a archive) read(name string) ([]byte, error) {
	text, err := a.head(name, maxDescriptor+1)
	if len(text) > maxDescriptor {
		return nil, fmt.Errorf("%s is larger than %d MiB", name, maxDescriptor>>20)
	}
	return text, err
}

// head returns at most the first n bytes of a file that a holds.
func (a archive) head(name string, n int64) ([]byte, error) {
	var text []byte
	r, err := a[name].Open()
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(r, n))
		err = errors.Join(err, r.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("the jar is damaged at %s: %w", quote(name), err)
	}
	return text, nil
}

// A meteredReader fails once it has been asked for more than its allowance.
type meteredReader struct {
	r         io.ReaderAt
	allowance int
}

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	if m.allowance -= len(p); m.allowance < 0 {
		return 0, errReadLimit
	}
	return m.r.ReadAt(p, offset)
}
