package core

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"gar/internal/durable"
	"gar/internal/evidence"
	"gar/internal/store"
)

// This file keeps the database and the evidence log from disagreeing.
//
// Each commit first appends its entries, and then stores the log's head with
// its changes, as [store.Evidence.Seen]. Commits take turns, so:
//
//   - a log that lacks Seen has been cut back or replaced;
//   - a commit's record that lies beyond Seen belongs to one that failed. It is
//     recorded as void before Seen moves past it.

const (
	// committedRoute is the RouteID of the records that count only with their commit.
	committedRoute = "journal"
	voidEvent      = "void"
)

// rescueMark is the empty file which says that the owner gave up the log in
// dir, so that the next need not have what the journal has seen.
func rescueMark(dir string) string { return dir + ".rescued" }

// isKnown reports whether the log in dir is still the one that known is about.
func isKnown(dir string, known store.Evidence) bool {
	key, err := evidence.View{Dir: dir}.PublicKey()
	return err == nil && evidence.Thumbprint(key) == known.Log
}

// openLog opens the log that the database has seen, and brings the two together.
func (j *journal) openLog(dir string, known store.Evidence, segmentBytes int64) (err error) {
	_, markErr := os.Stat(rescueMark(dir))
	marked := markErr == nil
	// A rescue may have ended between its mark and the move.
	if marked && !isKnown(dir, known) {
		known.Seen = evidence.Head{}
	}
	j.log, err = evidence.Options{
		SegmentBytes: segmentBytes, Seen: known.Seen,
		Origin: evidence.Event{TenantID: j.enrollment, BackendID: j.boot, AgentID: itself},
	}.Open(dir)
	if err != nil {
		return err
	}
	// A database that has seen nothing is newer than the log, and says nothing about it.
	if known.Seen.Hash != "" {
		if j.doubted, err = uncommitted(j.log.View(), known.Seen.Seq); err != nil {
			return errors.Join(err, j.log.Close())
		}
	}
	if j.reconcile() && marked {
		if err := errors.Join(os.Remove(rescueMark(dir)), durable.SyncDir(filepath.Dir(dir))); err != nil {
			return errors.Join(err, j.log.Close())
		}
	}
	return nil
}

// uncommitted returns the commits' records after seen that are not void yet, oldest first.
func uncommitted(log evidence.View, seen uint64) (records []evidence.Record, _ error) {
	void := map[string]bool{}
	for r, err := range log.Backward() {
		if err != nil {
			return nil, err
		}
		if r.Seq <= seen {
			break
		}
		if r.EventName == voidEvent {
			void[r.Event.ResourceID] = true
		} else if r.Event.RouteID == committedRoute && !void[strconv.FormatUint(r.Seq, 10)] {
			records = append(records, r)
		}
	}
	slices.Reverse(records)
	return records, nil
}

// voiding returns the entry which says that r did not take effect.
func voiding(r evidence.Record) evidence.Entry {
	e := r.Event
	return evidence.Entry{Name: voidEvent, Event: evidence.Event{
		AgentID: e.AgentID, TraceID: e.TraceID, DecisionID: e.DecisionID, RequestID: e.EventID, Action: r.EventName,
		ResourceType: "record", ResourceID: strconv.FormatUint(r.Seq, 10), Decision: "void", ReasonCode: "NOT_COMMITTED",
	}}
}

// known returns what tx knows of the log that is open, which after a rescue is nothing.
func (j *journal) known(tx *store.Tx) store.Evidence {
	known := tx.Evidence()
	if log := evidence.Thumbprint(j.log.PublicKey()); known.Log != log {
		return store.Evidence{Log: log, Owed: known.Owed}
	}
	return known
}

// witness records the entries of tx with one fsync, after whatever earlier
// commits have left to record. If that fails, tx is as it was.
func (j *journal) witness(tx *store.Tx, entries []evidence.Entry) error {
	known := j.known(tx)
	var all []evidence.Entry
	for _, r := range j.doubted {
		if r.Seq > known.Seen.Seq {
			all = append(all, voiding(r))
		}
	}
	voids := len(all)
	for _, e := range slices.Concat(known.Owed, entries) {
		if !j.disposable {
			e.Event.RouteID = committedRoute
		}
		all = append(all, e)
	}
	records, err := j.append(all...)
	if err != nil {
		return err
	}
	j.doubted = records[voids:]
	known.Seen, known.Owed = j.log.Head(), nil
	tx.SetEvidence(known)
	return nil
}

// owe keeps with tx the entries that the log would not take.
func (j *journal) owe(tx *store.Tx, entries []evidence.Entry, cause error) {
	known := tx.Evidence()
	for _, e := range entries {
		slog.Error("not recorded yet", "event", e.Name, "action", e.Event.Action, "error", cause)
		// One that no log would take must not hold up every later commit.
		if e, err := begun(e).Checked(); err == nil && len(known.Owed) < maxBacklog {
			known.Owed = append(known.Owed, e)
		}
	}
	tx.SetEvidence(known)
}

// reconcile commits nothing but the log's head, and what the log is owed, unless
// the database has that already. It reports whether the two then agree.
func (j *journal) reconcile() bool {
	var current bool
	err := j.store.View(func(tx *store.Tx) error {
		known := j.known(tx)
		current = known.Seen == j.log.Head() && len(known.Owed) == 0
		return nil
	})
	if err == nil && !current {
		err = j.store.Update(func(tx *store.Tx) error { return j.witness(tx, nil) })
	}
	if err != nil {
		slog.Error("the journal and the evidence are not reconciled yet", "error", err)
	}
	return err == nil
}
