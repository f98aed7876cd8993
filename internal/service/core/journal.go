package core

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/crashpoint"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/store"
)

// maxBacklog bounds the entries that wait for the log to work again.
const maxBacklog = 1000

// A journal is the database and the evidence log, written together.
type journal struct {
	store      *store.Store
	log        *evidence.Log
	enrollment string
	boot       string
	// disposable says that the database is a clone's, which no start reads again.
	disposable bool
	// doubted are the records of the latest commit, which may have failed. The
	// database's writer lock guards them.
	doubted []evidence.Record

	mu      sync.Mutex
	next    chan struct{} // closed at the next change
	backlog []evidence.Entry
}

// openJournal returns no error but a [*damageError]. A segmentBytes of zero is the log's default.
func openJournal(database, evidenceDir, bootID string, segmentBytes int64) (*journal, error) {
	db, err := store.Open(database)
	if err != nil {
		return nil, &damageError{database, err}
	}
	j := &journal{store: db, boot: bootID, next: make(chan struct{})}
	var known store.Evidence
	if err := db.View(func(tx *store.Tx) error {
		j.enrollment, known = tx.State().Enrollment, tx.Evidence()
		return nil
	}); err != nil {
		return nil, &damageError{database, errors.Join(err, db.Close())}
	}
	if err := j.openLog(evidenceDir, known, segmentBytes); err != nil {
		return nil, &damageError{evidenceDir, errors.Join(err, db.Close())}
	}
	return j, nil
}

// beside returns a journal with a database of its own and the evidence log of j.
func (j *journal) beside(database string) (*journal, error) {
	db, err := store.Open(database)
	if err != nil {
		return nil, err
	}
	return &journal{store: db, log: j.log, enrollment: j.enrollment, boot: j.boot, disposable: true, next: make(chan struct{})}, nil
}

func (j *journal) close() error {
	j.reconcile()
	return errors.Join(j.log.Close(), j.store.Close())
}

func (j *journal) state() (state store.State, err error) {
	err = j.store.View(func(tx *store.Tx) error {
		state = tx.State()
		return nil
	})
	return state, err
}

// A change is a transaction that also writes evidence.
type change struct {
	*store.Tx
	entries []evidence.Entry
}

func subjectOf(e evidence.Entry) string {
	return strings.Join([]string{e.Name, e.Event.Action, e.Event.ResourceID, e.Event.Decision}, " ")
}

// subject says what c is about.
func (c *change) subject() string {
	if len(c.entries) == 0 {
		return "state"
	}
	return subjectOf(c.entries[0])
}

// record queues an entry for the evidence log.
func (c *change) record(name string, event evidence.Event) {
	c.entries = append(c.entries, evidence.Entry{Name: name, Event: event})
}

// edit changes the appliance's state.
func (c *change) edit(f func(*store.State)) {
	state := c.State()
	f(&state)
	c.SetState(state)
}

// commit makes the change that f describes. Its evidence is on disk before
// the database is, so nothing takes effect that the log does not show.
func (j *journal) commit(f func(*change) error) error { return j.update(f, false) }

// commitAnyway is commit for a change that only removes access. It takes effect
// even if the evidence log cannot be written, and the database then keeps its entries.
func (j *journal) commitAnyway(f func(*change) error) error { return j.update(f, true) }

func (j *journal) update(f func(*change) error, anyway bool) error {
	var committed func()
	err := j.store.Update(func(tx *store.Tx) error {
		c := &change{Tx: tx}
		if err := f(c); err != nil || tx.Err() != nil {
			return err
		}
		if len(c.entries) > 0 {
			if err := j.witness(tx, c.entries); err != nil && !anyway {
				return err
			} else if err != nil {
				j.owe(tx, c.entries, err)
			}
		}
		committed = crashpoint.Around("commit", c.subject())
		return nil
	})
	if err == nil {
		committed()
		j.announce()
	} else if committed != nil {
		j.reconcile() // The log shows what did not happen.
	}
	return err
}

// record puts one entry in the evidence log, durably.
func (j *journal) record(name string, event evidence.Event) error {
	_, err := j.append(evidence.Entry{Name: name, Event: event})
	return err
}

// append stamps entries, and puts them in the evidence log with one fsync.
func (j *journal) append(entries ...evidence.Entry) ([]evidence.Record, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	for i := range entries {
		e := &entries[i].Event
		e.TenantID, e.BackendID, e.FinishedAt = j.enrollment, j.boot, time.Now()
	}
	defer crashpoint.Around("evidence", subjectOf(entries[0]))()
	records, err := j.log.AppendAll(entries...)
	if err != nil {
		return nil, unwritable(err)
	}
	return records, nil
}

func unwritable(cause error) error {
	return fault.New(fault.JournalUnavailable, "the evidence log cannot be written: %v", cause)
}

// begun returns e with the time of what it describes, since its record may come later.
func begun(e evidence.Entry) evidence.Entry {
	e.Event.StartedAt = cmp.Or(e.Event.StartedAt, time.Now())
	return e
}

// recordAnyway is record for something that has happened or must happen
// whether or not it can be recorded.
func (j *journal) recordAnyway(name string, event evidence.Event) {
	e := begun(evidence.Entry{Name: name, Event: event})
	if _, err := j.append(e); err != nil {
		slog.Error("not recorded yet", "event", name, "action", event.Action, "error", err)
		j.mu.Lock()
		defer j.mu.Unlock()
		if len(j.backlog) < maxBacklog {
			j.backlog = append(j.backlog, e)
		}
	}
}

// catchUp records what recordAnyway and commitAnyway could not.
func (j *journal) catchUp() {
	j.mu.Lock()
	backlog := j.backlog
	j.backlog = nil
	j.mu.Unlock()
	for _, e := range backlog {
		j.recordAnyway(e.Name, e.Event)
	}
	j.reconcile()
}

// sign anchors the evidence now rather than within ten seconds.
func (j *journal) sign() {
	defer crashpoint.Around("signature")()
	if err := j.log.Checkpoint(); err != nil {
		slog.Error("evidence not signed yet", "error", err)
	}
}

// changed returns a channel that is closed at the next change to the journal,
// the gate or the server's process.
func (j *journal) changed() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.next
}

// awaitChange reads the journal at each change until done says so, or for as
// long as one call of the owner's may wait.
func (j *journal) awaitChange(ctx context.Context, done func(*store.Tx) (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, api.WatchLimit)
	defer cancel()
	for {
		changed, isDone := j.changed(), false
		err := j.store.View(func(tx *store.Tx) (err error) {
			isDone, err = done(tx)
			return err
		})
		if err != nil || isDone || ctx.Err() != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (j *journal) announce() {
	j.mu.Lock()
	defer j.mu.Unlock()
	close(j.next)
	j.next = make(chan struct{})
}

// decided returns event with the outcome of the request that it describes.
func decided(event evidence.Event, err error) evidence.Event {
	event.Decision = "allow"
	if err != nil {
		event.Decision, event.ReasonCode = "deny", string(fault.From(err).Code)
	}
	return event
}
