package reader

import (
	"cmp"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"time"

	"gar/internal/hostile"
)

var (
	archiveName = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)-(\d{1,9})\.log(?:\.gz)?$`)

	errTooLong = errors.New("the log is too long to read")
)

// An archive is a log that Paper has rotated. The zero value precedes all others.
type archive struct {
	day      string
	number   int
	modified time.Time
}

func (a archive) compare(b archive) int {
	return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.number, b.number))
}

// archives lists those in the server's folder, oldest first.
func archives(dir string) (found []archive) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	entries, _ := hostile.ReadDir(root, "logs") // a new server has none
	for _, entry := range entries {
		match := archiveName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		if info, err := root.Lstat("logs/" + entry.Name()); err == nil {
			number, _ := strconv.Atoi(match[2]) // it is at most nine digits
			found = append(found, archive{match[1], number, info.ModTime()})
		}
	}
	slices.SortFunc(found, archive.compare)
	return slices.CompactFunc(found, func(a, b archive) bool { return a.compare(b) == 0 })
}

// newestBefore returns the last of list that was written before t, or the zero
// archive. One from the future came with an import, or with another clock.
func newestBefore(list []archive, t time.Time) archive {
	for _, a := range slices.Backward(list) {
		if a.modified.Before(t) || a.modified.After(time.Now()) {
			return a
		}
	}
	return archive{}
}

// after returns those of list that follow a.
func after(list []archive, a archive) []archive {
	return slices.DeleteFunc(list, func(b archive) bool { return b.compare(a) <= 0 })
}

// copyTo writes the archive's text to w, up to maxBacklog. Paper compresses it
// in the background, and deletes the plain file only when that is done.
func (a archive) copyTo(w io.Writer, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	name := "logs/" + a.day + "-" + strconv.Itoa(a.number) + ".log"
	if plain, _, err := hostile.Open(root, name); err == nil {
		defer plain.Close()
		return copyBacklog(w, plain)
	}
	zipped, _, err := hostile.Open(root, name+".gz")
	if err != nil {
		return err
	}
	defer zipped.Close()
	text, err := gzip.NewReader(io.LimitReader(zipped, maxBacklog))
	if err != nil {
		return err
	}
	return copyBacklog(w, text)
}

func copyBacklog(w io.Writer, r io.Reader) error {
	n, err := io.Copy(w, io.LimitReader(r, maxBacklog))
	_, _ = io.WriteString(w, "\n") // A line that was cut must not run into the next file's first.
	if err == nil && n == maxBacklog {
		return errTooLong
	}
	return err
}
