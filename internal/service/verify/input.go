package verify

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"gar/internal/evidence"
)

// openingBytes of a file are enough to find its first record.
const openingBytes = 256 << 10

// An outcome is a result, and what else a person needs to make sense of it.
type outcome struct {
	evidence.Result
	bundle   bool
	segments []segment
}

// A segment is what the opening of a file shows, unverified.
type segment struct {
	path     string
	firstSeq uint64 // 0 if there is no record
	resaved  bool   // whether it starts with a byte-order mark
}

// expand does what the shells of Windows leave to a program.
func expand(pattern string) []string {
	if _, err := os.Stat(pattern); err != nil {
		if paths, _ := filepath.Glob(pattern); len(paths) > 0 {
			return paths
		}
	}
	return []string{pattern}
}

// check verifies one bundle, or the segments of one log in the order given.
func check(v evidence.Verifier, paths []string) (o outcome, err error) {
	var log []io.Reader
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return o, err
		}
		defer f.Close()
		opening, err := io.ReadAll(io.LimitReader(f, openingBytes))
		if err != nil {
			return o, err
		}

		// A bundle is read at several places, which a pipe does not allow.
		_, pipe := f.Seek(0, io.SeekCurrent)
		switch bundle := evidence.IsBundle(bytes.NewReader(opening)) || pipe == nil && evidence.IsBundle(f); {
		case bundle && len(paths) > 1:
			return o, fmt.Errorf("%s is a bundle, which is checked by itself", path)
		case bundle && pipe != nil:
			return o, errors.New("a bundle cannot be checked in a pipe: save it as a file")
		case bundle:
			o.bundle = true
			o.Result, err = v.Bundle(f)
			return o, err
		}

		o.segments = append(o.segments, describe(path, opening))
		// Only a pipe's opening is kept, so many segments take no more memory than one.
		var whole io.Reader = io.NewSectionReader(f, 0, 1<<63-1)
		if pipe != nil {
			whole = io.MultiReader(bytes.NewReader(opening), f)
		}
		// A file's last line ends with the file.
		log = append(log, whole, strings.NewReader("\n"))
	}
	o.Result, err = v.Log(io.MultiReader(log...))
	return o, err
}

func describe(path string, opening []byte) segment {
	s := segment{path: path}
	for _, mark := range []string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"} {
		s.resaved = s.resaved || bytes.HasPrefix(opening, []byte(mark))
	}
	for r, err := range evidence.Read(bytes.NewReader(opening)) {
		if err == nil {
			s.firstSeq = r.Seq
		}
		break
	}
	return s
}
