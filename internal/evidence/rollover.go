//go:build unix

package evidence

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gar/internal/durable"
)

// rollOver seals the active segment with a signature, and begins the next.
//
// The next appears whole, with its first record, so a crash leaves either a
// full segment that is still active or a sealed one with its successor. After
// an error it may exist or not: nothing more is written to the full one, and
// the next attempt replaces it. l.mu must be held.
func (l *Log) rollOver() error {
	if err := l.signHead(); err != nil {
		return err
	}
	if err := l.out.trim(); err != nil {
		return err
	}
	full, next := l.active, Segment{Number: l.active.Number + 1}
	full.Size = l.out.size
	opening, err := l.own(segmentEvent, Event{
		Action: "begin", ResourceType: "file", ResourceID: next.Name(),
		RequestID: strconv.FormatInt(full.Size, 10), DecisionID: l.base.String(),
	}).record()
	if err != nil {
		return err
	}
	records := []Record{opening}
	text, err := link(l.Head(), records)
	if err != nil {
		return err
	}
	path := filepath.Join(l.dir.Name(), next.Name())
	if err := durable.WriteFile(path, text, segmentMode); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	_ = l.out.file.Close() // All of it is on disk.
	l.sealed, l.active, l.out = append(l.sealed, full), next, &appender{file: f, size: int64(len(text))}
	l.advance(records)
	return nil
}

// own returns the entry of something that the log itself did.
func (l *Log) own(name string, e Event) Entry {
	o := l.options.Origin
	e.TenantID, e.BackendID = o.TenantID, o.BackendID
	e.AgentID, e.Decision = cmp.Or(e.AgentID, o.AgentID), cmp.Or(e.Decision, "observed")
	return Entry{name, e}
}

// Prune gives up a sealed segment and all before it, with a record of who did so
// and why. Unless it fails, no view has them any more, and their files may be deleted.
func (l *Log) Prune(through Segment, by, reason string) error {
	if !slices.Contains(l.View().Sealed(), through) {
		return &os.PathError{Op: "prune", Path: through.Name(), Err: os.ErrInvalid}
	}
	entry := l.own(PruneEvent, Event{
		AgentID: by, Action: "prune", Decision: "allow", ReasonCode: reason,
		ResourceType: "evidence head", ResourceID: through.head().String(), RequestID: through.Name(),
	})
	if _, err := l.AppendAll(entry); err != nil {
		return err
	}
	_ = l.Checkpoint() // They are given up, which may free the room that the timer's next try needs.
	return nil
}

// rebase forgets the segments up to base. l.mu must be held.
func (l *Log) rebase(base Head) {
	if base.Seq > l.base.Seq {
		l.base, l.sealed = base, View{Segments: l.sealed}.After(base.Seq).Segments
	}
}
