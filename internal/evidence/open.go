//go:build unix

package evidence

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"gar/internal/durable"
)

// LogFile is the first segment of a log.
const LogFile = "000001.jsonl"

const (
	defaultSegmentBytes = 8 << 20
	segmentMode         = 0o640

	// A torn line is kept in a file that has pendingSuffix until the log
	// records it, so a crash in between cannot hide that it was removed.
	tornPrefix    = "torn-"
	pendingSuffix = ".pending"
	tornEvent     = "evidence.torn_line"
	unsignedEvent = "evidence.unsigned_tail"
)

// Options say how a log is opened. The zero value is good.
type Options struct {
	// SegmentBytes is the size at which a segment is full. The default is 8 MiB.
	SegmentBytes int64
	// Seen is a record that was in the log, by an account that is kept elsewhere.
	Seen Head
	// Origin has the TenantID, BackendID and AgentID of the log's own records.
	Origin Event
}

// Open is [Options.Open] with the defaults.
func Open(dir string) (*Log, error) { return Options{}.Open(dir) }

// Open opens the log in dir for writing, and creates dir, the key and the log
// if they are new. Only one Log can have dir open at a time.
//
// An existing log is examined first. A last line that a crash cut short is
// moved to a file of its own, and that is recorded. So are last records for
// which neither a signature nor o.Seen vouches, before they are signed. Any other
// damage is an error, and leaves the log as it was found.
func (o Options) Open(dir string) (*Log, error) {
	o.SegmentBytes = cmp.Or(o.SegmentBytes, defaultSegmentBytes)
	l := &Log{options: o}
	if err := l.open(dir); err != nil {
		l.abandon()
		return nil, fmt.Errorf("open the evidence log in %s: %w", dir, err)
	}
	return l, nil
}

func (l *Log) open(dir string) (err error) {
	if err := makeDir(dir); err != nil {
		return err
	}
	if l.dir, err = os.Open(dir); err != nil {
		return err
	}
	if err := unix.Flock(int(l.dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		return fmt.Errorf("another process is writing it: %w", err)
	}
	all, err := readAllEnds(dir)
	if err == nil && len(all) == 0 {
		all, err = l.create()
	}
	if err != nil {
		return err
	}
	last := all[len(all)-1]
	if l.key, err = loadKey(dir, last.Number == 1 && last.Size == 0); err != nil {
		return err
	}
	found, err := examine(dir, all, l.key.Public().(ed25519.PublicKey))
	if err != nil {
		return err
	}
	if err := found.holds(l.options.Seen); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(dir, last.Name()), os.O_RDWR, 0)
	if errors.Is(err, unix.EPERM) {
		return fmt.Errorf("its last segment is immutable, so a later one may be missing: %w", err)
	} else if err != nil {
		return err
	}
	// The last writer may have died before its fsync, so begin with one.
	l.out = &appender{file: f, size: last.Size, dirty: true}
	l.base, l.sealed, l.active = found.Base(), found.Sealed(), last.Segment
	l.signedSeq, l.signature = found.signedThrough, found.Checkpoint
	l.head.Store(new(found.Head()))
	return l.resume(last.torn)
}

// create makes the first segment, but only before the key exists and before a
// record was seen, so a log that was deleted cannot pass for a new one.
func (l *Log) create() ([]ends, error) {
	path := filepath.Join(l.dir.Name(), LogFile)
	if _, err := os.Stat(filepath.Join(l.dir.Name(), PrivateKeyFile)); !errors.Is(err, os.ErrNotExist) || l.options.Seen.Seq > 0 {
		return nil, fmt.Errorf("all its segments are missing: %w", &os.PathError{Op: "open", Path: path, Err: unix.ENOENT})
	}
	return []ends{{Segment: Segment{Number: 1}}}, durable.WriteFile(path, nil, segmentMode)
}

// resume clears up after the last writer, and signs the head.
func (l *Log) resume(torn []byte) error {
	dir := l.dir.Name()
	if err := writeKey(filepath.Join(dir, publicKeyFile), l.PublicKey(), 0o644); err != nil {
		return err
	}
	if len(torn) > 0 {
		name := fmt.Sprintf("%s%x%s", tornPrefix, sha256.Sum256(torn), pendingSuffix)
		if err := durable.WriteFile(filepath.Join(dir, name), torn, 0o600); err != nil {
			return err
		}
	}
	if err := errors.Join(l.out.trim(), l.dir.Sync()); err != nil {
		return err
	}
	if err := l.recordUnsignedTail(); err != nil {
		return err
	}
	if err := l.recordTornLines(); err != nil {
		return err
	}
	return l.Checkpoint()
}

// recordUnsignedTail writes to the active segment even if that is full, since
// a rollover would sign the tail before the record that casts doubt on it.
func (l *Log) recordUnsignedTail() error {
	first, last := max(l.signedSeq, l.options.Seen.Seq)+1, l.Head().Seq
	if first > last {
		return nil
	}
	r, err := l.own(unsignedEvent, Event{Action: "adopt", ResourceType: "records", ResourceID: fmt.Sprintf("%d-%d", first, last)}).record()
	if err != nil {
		return err
	}
	return l.extend([]Record{r})
}

func (l *Log) recordTornLines() error {
	dir := l.dir.Name()
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, pending := strings.CutSuffix(entry.Name(), pendingSuffix)
		if !pending || !strings.HasPrefix(name, tornPrefix) {
			continue
		}
		if _, err := l.AppendAll(l.own(tornEvent, Event{Action: "set_aside", ResourceType: "file", ResourceID: name})); err != nil {
			return err
		}
		if err := errors.Join(os.Rename(filepath.Join(dir, entry.Name()), filepath.Join(dir, name)), l.dir.Sync()); err != nil {
			return err
		}
	}
	return nil
}

// abandon releases a log that did not open, and signs nothing.
func (l *Log) abandon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.out != nil {
		_ = l.out.file.Close()
	}
	if l.dir != nil {
		_ = l.dir.Close()
	}
}

// makeDir is os.MkdirAll, made durable.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(filepath.Clean(dir))
	if err := makeDir(parent); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o750); err != nil {
		return err
	}
	return durable.SyncDir(parent)
}
