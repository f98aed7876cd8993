package evidence

import (
	"iter"
	"sync"
)

// These bound the memory that decoding takes, whatever the input and the machine.
const (
	chunkBytes    = 128 << 10
	chunkEntries  = 256
	chunksAtATime = 6
)

// An entry is a decoded piece.
type entry struct {
	Line
	err    error
	proven bool // whether a record matches its hash, or a checkpoint its signature

	number     int
	start, end int // of its text in the chunk
}

// A chunk is a run of pieces that one goroutine decodes.
type chunk struct {
	text    []byte
	entries []entry
	decoder *decoder
	decoded sync.WaitGroup
}

// decodeAll decodes pieces on several cores, and yields them in order. An entry
// is valid until the next. prove may be nil, and is called concurrently.
//
// Only the caller's goroutine reads, so no read outlives the loop.
func decodeAll(pieces iter.Seq[piece], prove func(*Line) bool) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		var ring [chunksAtATime]chunk
		filling := 0
		// turn sends off the chunk that was filling, and empties the oldest.
		turn := func() bool {
			if c := &ring[filling]; len(c.entries) > 0 {
				c.decoded.Go(func() { c.decode(prove) })
			}
			filling = (filling + 1) % len(ring)
			return ring[filling].drain(yield)
		}
		for p := range pieces {
			if full := ring[filling].add(p); full && !turn() {
				return
			}
		}
		for range ring {
			if !turn() {
				return
			}
		}
	}
}

func (c *chunk) add(p piece) (full bool) {
	start := len(c.text)
	c.text = append(c.text, p.text...)
	c.entries = append(c.entries, entry{err: p.err, number: p.number, start: start, end: len(c.text)})
	return len(c.text) >= chunkBytes || len(c.entries) == chunkEntries
}

func (c *chunk) decode(prove func(*Line) bool) {
	if c.decoder == nil {
		c.decoder = newDecoder()
	}
	for i := range c.entries {
		e := &c.entries[i]
		if e.err != nil {
			continue
		}
		if err := c.decoder.line(c.text[e.start:e.end], &e.Line); err != nil {
			e.err = malformed(e.number, err)
		} else if prove != nil {
			e.proven = prove(&e.Line)
		}
	}
}

func (c *chunk) drain(yield func(*entry) bool) bool {
	c.decoded.Wait()
	for i := range c.entries {
		if !yield(&c.entries[i]) {
			return false
		}
	}
	c.text, c.entries = c.text[:0], c.entries[:0]
	return true
}
