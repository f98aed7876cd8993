//go:build unix

package evidence

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Log is an evidence log that is open for writing. Its methods may be called
// concurrently.
type Log struct {
	key     ed25519.PrivateKey
	dir     *os.File // locked for as long as it is open
	options Options

	queueMu sync.Mutex
	queued  *batch // takes new records while the disk is busy; may be nil

	// mu is held while writing. The fields below describe only what is on disk.
	mu        sync.Mutex
	head      atomic.Pointer[Head] // may be read without mu
	base      Head                 // the last record that was pruned
	sealed    []Segment            // those that are kept
	active    Segment              // but for its Size, which is out's
	out       *appender
	signedSeq uint64
	signature []byte      // the line of the checkpoint at signedSeq
	timer     *time.Timer // set while a timed checkpoint is due
	closed    bool
}

// A batch is the records that share one write and one fsync.
type batch struct {
	records []Record
	done    chan struct{}
	err     error // valid once done is closed
}

// PublicKey returns the key that verifies the log's checkpoints.
func (l *Log) PublicKey() ed25519.PublicKey { return l.key.Public().(ed25519.PublicKey) }

// Head returns the last record that is on disk. It does not wait for a write.
func (l *Log) Head() Head { return *l.head.Load() }

// Append records e under name, as [Entry.Checked] leaves it, and returns nil
// only once the record is on disk. After an error the log does not hold it, and
// Append may be called again.
func (l *Log) Append(name string, e Event) error {
	_, err := l.AppendAll(Entry{name, e})
	return err
}

// AppendAll is Append for entries that are recorded in a row and with one
// fsync, or not at all. It returns their records, which must not be changed.
func (l *Log) AppendAll(entries ...Entry) ([]Record, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	records := make([]Record, len(entries))
	for i, entry := range entries {
		var err error
		if records[i], err = entry.record(); err != nil {
			return nil, fmt.Errorf("record evidence: %w", err)
		}
	}
	b, at := l.enqueue(records)
	if at == 0 {
		l.flush(b)
	}
	if <-b.done; b.err != nil {
		return nil, fmt.Errorf("record evidence: %w", b.err)
	}
	return b.records[at : at+len(records) : at+len(records)], nil
}

// record returns a record that is not yet chained.
func (entry Entry) record() (Record, error) {
	entry, err := entry.Checked()
	return Record{Version: Version, EventName: entry.Name, Event: entry.Event}, err
}

// enqueue adds records to the next batch, at an index. Whoever is first in it must flush it.
func (l *Log) enqueue(records []Record) (b *batch, at int) {
	l.queueMu.Lock()
	defer l.queueMu.Unlock()
	if l.queued == nil {
		l.queued = &batch{done: make(chan struct{})}
	}
	at = len(l.queued.records)
	l.queued.records = append(l.queued.records, records...)
	return l.queued, at
}

// flush waits for the disk, and then writes all that b gathered meanwhile.
func (l *Log) flush(b *batch) {
	defer close(b.done)
	l.mu.Lock()
	defer l.mu.Unlock()

	// Those whom the last batch has just released may be about to write again.
	runtime.Gosched()
	l.queueMu.Lock()
	l.queued = nil
	l.queueMu.Unlock()

	if b.err = l.write(b.records); b.err == nil && l.Head().Seq-l.signedSeq >= checkpointRecords {
		_ = l.signHead() // The records are safe, and the timer tries again.
	}
	l.scheduleCheckpoint()
}

// write adds records to the chain, in a new segment if the last is full. l.mu must be held.
func (l *Log) write(records []Record) error {
	if l.closed {
		return fs.ErrClosed
	}
	if l.out.size >= l.options.SegmentBytes {
		if err := l.rollOver(); err != nil {
			return fmt.Errorf("begin a new segment: %w", err)
		}
	}
	return l.extend(records)
}

// extend adds records to the active segment. l.mu must be held.
func (l *Log) extend(records []Record) error {
	text, err := link(l.Head(), records)
	if err != nil {
		return err
	}
	if err := l.out.append(text); err != nil {
		return err
	}
	l.advance(records)
	return nil
}

// link puts records after head, and returns their lines.
func link(head Head, records []Record) ([]byte, error) {
	now := time.Now().UTC()
	for i := range records {
		r := &records[i]
		r.Seq, r.PrevHash, r.Timestamp = head.Seq+1, head.Hash, now
		r.Hash = r.digest()
		head = r.head()
	}
	return encode(records...)
}

// advance takes note of records that have reached the disk. l.mu must be held.
func (l *Log) advance(records []Record) {
	for i := range records {
		l.active.extend(&records[i])
		if base, cited := records[i].base(); cited {
			l.rebase(base)
		}
	}
	l.head.Store(new(l.active.head()))
}

// View returns the log as far as it is on disk.
func (l *Log) View() View {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.view()
}

func (l *Log) view() View {
	active := l.active
	active.Size = l.out.size
	return View{Dir: l.dir.Name(), Segments: append(slices.Clip(l.sealed), active), Checkpoint: l.signature}
}

// Close signs the head and closes the log. Closing it again does nothing.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil
	}
	l.closed = true
	if l.timer != nil {
		l.timer.Stop()
	}
	return errors.Join(l.signHead(), l.out.file.Close(), l.dir.Close())
}
