package jar

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"gar/internal/paper/snakeyaml"
)

const (
	maxUnpacked   = 4 * MaxSize
	maxDescriptor = snakeyaml.MaxSize
	// maxRead bounds all that is read of one jar. With maxEntries, it bounds
	// the memory that the jar's directory can claim.
	maxRead    = 20 << 20
	maxEntries = 150_000

	entrySignature = "PK\x01\x02"
	encryptedFlag  = 1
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
	z, err := zip.NewReader(&meteredReader{r: r}, size)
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
		case !utf8.ValidString(f.Name):
			return nil, fmt.Errorf("the name of %s is not in UTF-8, so Java cannot open the jar", quote(f.Name))
		case f.Flags&encryptedFlag != 0 || f.Method != zip.Store && f.Method != zip.Deflate:
			return nil, fmt.Errorf("%s is encrypted, or compressed in a way that Java cannot read", quote(f.Name))
		case f.Name == paperFormat+"/" || f.Name == bukkitFormat+"/":
			return nil, fmt.Errorf("the jar has a folder %s, which Paper could take for its descriptor", quote(f.Name))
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

// A meteredReader fails once it has given too many bytes, or too many entries
// of a directory: the count that a zip declares is not to be believed.
type meteredReader struct {
	r              io.ReaderAt
	bytes, entries int
}

func (m *meteredReader) ReadAt(p []byte, offset int64) (int, error) {
	if m.bytes += len(p); m.bytes > maxRead || m.entries > maxEntries {
		return 0, errReadLimit
	}
	n, err := m.r.ReadAt(p, offset)
	m.entries += bytes.Count(p[:n], []byte(entrySignature))
	return n, err
}
