// Package logindex finds records in the evidence log without reading those that
// it does not return. It reads the segments' files and takes no lock of the
// log's, so it holds up no writer. It verifies nothing.
package logindex

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/evidence"
)

const (
	// format is the version of a stored summary. One of any other is made anew.
	format = 2
	// blockSize is the least that a block holds.
	blockSize = 256 << 10
	// maxBlock bounds a block of a damaged segment that has no line ends.
	maxBlock = 2 << 20
)

// An Index keeps a summary of each segment, in memory and in a file of the same
// name in Dir. All of it can be made again from the log.
type Index struct {
	Dir string

	mu        sync.Mutex
	summaries map[string]*summary
}

// A summary has the blocks of a segment, but for what does not fill one yet.
type summary struct {
	Format int
	// Began tells the segment from one of the same name in a log that was given up.
	Began  time.Time
	Blocks []block
}

func (s *summary) end() int64 {
	if len(s.Blocks) == 0 {
		return 0
	}
	last := s.Blocks[len(s.Blocks)-1]
	return last.Offset + last.Size
}

func (s *summary) describes(segment evidence.Segment) bool {
	return s != nil && s.Format == format && s.Began.Equal(segment.First)
}

// Update brings the index up to v, so that no search has to, and drops the
// summaries of segments that are gone.
func (x *Index) Update(ctx context.Context, v evidence.View) error {
	for _, segment := range slices.Backward(v.Segments) {
		if _, err := x.blocks(ctx, v, segment); err != nil {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	stored, err := os.ReadDir(x.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range stored {
		if !slices.ContainsFunc(v.Segments, func(s evidence.Segment) bool { return s.Name() == file.Name() }) {
			delete(x.summaries, file.Name())
			err = errors.Join(err, os.Remove(filepath.Join(x.Dir, file.Name())))
		}
	}
	return err
}

// blocks returns those that lie within a segment as v has it. Less than one block may follow them.
func (x *Index) blocks(ctx context.Context, v evidence.View, segment evidence.Segment) ([]block, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	s := x.summaries[segment.Name()]
	if !s.describes(segment) {
		s = x.load(segment)
	}
	known := len(s.Blocks)
	least := int64(1) // of a segment that has ended, the rest is a block too
	if segment.Number == v.Segments[len(v.Segments)-1].Number {
		least = blockSize
	}
	err := s.extend(ctx, filepath.Join(v.Dir, segment.Name()), segment.Size, least)
	if len(s.Blocks) > known {
		if err := x.store(segment, s); err != nil {
			slog.Error("the evidence's index is not saved", "error", err) // it is still in memory
		}
	}
	blocks := s.Blocks
	for len(blocks) > 0 && blocks[len(blocks)-1].Offset+blocks[len(blocks)-1].Size > segment.Size {
		blocks = blocks[:len(blocks)-1] // a search with a later view added it
	}
	return slices.Clip(blocks), err
}

func (x *Index) load(segment evidence.Segment) *summary {
	s := new(summary)
	stored, err := os.ReadFile(filepath.Join(x.Dir, segment.Name()))
	sum, encoded, _ := bytes.Cut(stored, []byte("\n"))
	if err != nil || !bytes.Equal(sum, checksum(encoded)) || json.Unmarshal(encoded, s) != nil || !s.describes(segment) || s.end() > segment.Size {
		s = &summary{Format: format, Began: segment.First}
	}
	if x.summaries == nil {
		x.summaries = map[string]*summary{}
	}
	x.summaries[segment.Name()] = s
	return s
}

// checksum is the first line of a stored summary. A flaw in one would hide records.
func checksum(encoded []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(encoded)) }

// store needs no fsync: a file that a crash has cut does not load.
func (x *Index) store(segment evidence.Segment, s *summary) error {
	encoded, err := json.Marshal(s)
	if err := errors.Join(err, os.MkdirAll(x.Dir, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(x.Dir, segment.Name()), fmt.Appendf(checksum(encoded), "\n%s", encoded), 0o600)
}

// extend adds blocks for as long as least bytes are left of a segment's size.
func (s *summary) extend(ctx context.Context, path string, size, least int64) error {
	if size-s.end() < least {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	r := bufio.NewReaderSize(io.NewSectionReader(f, s.end(), size-s.end()), maxBlock-blockSize)
	lines := make([]byte, 0, blockSize)
	for size-s.end() >= least && ctx.Err() == nil {
		lines = lines[:min(blockSize-1, size-s.end())]
		if _, err := io.ReadFull(r, lines); err != nil {
			return err
		}
		rest, err := r.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		lines = append(lines, rest...)
		s.Blocks = append(s.Blocks, summarise(s.end(), lines))
	}
	return ctx.Err()
}
