package core

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/store"
)

// reopen is a start of gar-core, after whatever meanwhile does to its files.
func (r *rig) reopen(segmentBytes int64, meanwhile func()) error {
	r.must(errors.Join(r.log.Close(), r.store.Close())) // As in a crash, the two are not reconciled.
	meanwhile()
	j, err := openJournal(filepath.Join(r.stateDir, "db"), filepath.Join(r.stateDir, "evidence"), "boot", segmentBytes)
	if err == nil {
		r.journal = j
		r.t.Cleanup(func() { _ = j.close() })
	}
	return err
}

// story returns the name and resource of each record.
func (r *rig) story() string {
	var told []string
	for record, err := range r.log.View().Backward() {
		r.must(err)
		told = append(told, record.EventName+":"+record.Event.ResourceID)
	}
	slices.Reverse(told)
	return strings.Join(told, " ")
}

func deciding(resources ...string) func(*change) error {
	return func(tx *change) error {
		for _, resource := range resources {
			tx.recordOwner("decide", resource)
		}
		return nil
	}
}

// failCommit records decisions whose transaction is then lost.
func (r *rig) failCommit(resources ...string) {
	lost := errors.New("the commit failed")
	err := r.store.Update(func(tx *store.Tx) error {
		c := &change{Tx: tx}
		return errors.Join(deciding(resources...)(c), r.witness(tx, c.entries), lost)
	})
	if !errors.Is(err, lost) {
		r.t.Fatal(err)
	}
}

func TestDecisionThatNeverCommittedIsVoidOnce(t *testing.T) {
	for name, then := range map[string]func(*rig){
		"at the next start":                   func(r *rig) { r.must(r.reopen(0, func() {})) },
		"at the next commit":                  func(r *rig) { r.must(r.store.Update(func(tx *store.Tx) error { return r.witness(tx, nil) })) },
		"though its voiding is not committed": func(r *rig) { r.failCommit() },
	} {
		r := newRig(t)
		r.must(r.commit(deciding("kept")))
		r.failCommit("a", "b")
		r.must(r.record("tool.call", evidence.Event{}))
		then(r)
		r.must(r.reopen(0, func() {}))
		r.must(r.commit(deciding("next")))
		r.must(r.reopen(0, func() {}))
		if got, want := r.story(), "owner:kept owner:a owner:b tool.call: void:2 void:3 owner:next"; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestCommitWithoutTheLogIsRecordedAfterACrash(t *testing.T) {
	r := newRig(t)
	r.must(r.log.Close())
	r.must(r.commitAnyway(deciding("revoked\xff", strings.Repeat("too long", 1<<20))))
	r.must(r.reopen(0, func() {}))
	r.must(r.reopen(0, func() {}))
	if got := r.story(); got != "owner:revoked\uFFFD" {
		t.Errorf("got %q", got)
	}
}

func TestLogBehindTheJournalIsDamageUntilItIsRescued(t *testing.T) {
	r := newRig(t)
	dir := filepath.Join(r.stateDir, "evidence")
	r.must(r.commit(deciding("first")))
	signed, err := r.log.SignedView()
	r.must(errors.Join(err, r.commit(deciding("second")), r.noteExported(1, 2)))
	for want, harm := range []func(){
		func() { r.must(os.Truncate(filepath.Join(dir, evidence.LogFile), signed.Size())) },
		func() { r.must(os.RemoveAll(dir)) },
	} {
		if damage, is := errors.AsType[*damageError](r.reopen(0, harm)); !is || damage.path != dir {
			t.Fatalf("harm %d gave %v", want, damage)
		}
	}
	r.must(r.reopen(0, func() { r.must(os.WriteFile(rescueMark(dir), nil, 0o600)) }))
	if saved, err := r.saved(); err != nil || saved != 0 {
		t.Errorf("the new log counts as saved through %d (%v)", saved, err)
	}
	if _, err := os.Stat(rescueMark(dir)); err == nil {
		t.Error("the rescue would excuse the next loss too")
	}
}

func TestRescueThatDidNotMoveTheLogExcusesNothing(t *testing.T) {
	r := newRig(t)
	dir := filepath.Join(r.stateDir, "evidence")
	mark := func() { r.must(os.WriteFile(rescueMark(dir), nil, 0o600)) }
	r.must(r.commit(deciding("kept")))
	r.failCommit("lost")
	r.must(r.reopen(0, mark))
	if got := r.story(); got != "owner:kept owner:lost void:2" {
		t.Errorf("got %q", got)
	}
	if _, err := os.Stat(rescueMark(dir)); err == nil {
		t.Error("the mark would excuse a later loss")
	}

	signed, err := r.log.SignedView()
	r.must(errors.Join(err, r.commit(deciding("cut off"))))
	err = r.reopen(0, func() {
		mark()
		r.must(os.Truncate(filepath.Join(dir, evidence.LogFile), signed.Size()))
	})
	if err == nil || !strings.Contains(err.Error(), "cut back") {
		t.Errorf("a log that was cut back gave %v", err)
	}
}

func TestNewDatabaseVoidsNothing(t *testing.T) {
	r := newRig(t)
	r.must(r.commit(deciding("kept")))
	r.must(r.reopen(0, func() { r.must(os.Remove(filepath.Join(r.stateDir, "db"))) }))
	if got := r.story(); got != "owner:kept" {
		t.Errorf("got %q", got)
	}
}

// signedAtOnce fails the test unless a record has that action, and all are signed.
func (r *rig) signedAtOnce(action string) {
	r.t.Helper()
	log := r.log.View()
	anchors, err := evidence.ParseAnchors(log.Checkpoint)
	if r.must(err); anchors[0].Seq != log.Head().Seq {
		r.t.Errorf("signed through %d of %d", anchors[0].Seq, log.Head().Seq)
	}
	for record, err := range log.Backward() {
		if r.must(err); record.Event.Action == action {
			return
		}
	}
	r.t.Errorf("no record of %s", action)
}

func TestApprovalIsSignedAtOnce(t *testing.T) {
	r := newRig(t)
	_, err := r.approve(t.Context(), r.proposed(r.issue().Session, "r1"))
	r.must(err)
	r.signedAtOnce("approve")
}

func TestResolutionIsSignedAtOnce(t *testing.T) {
	r := newRig(t)
	op := *r.driverAt(operation.Stop).op
	op.Status = operation.NeedsIntervention
	r.must(r.commit(func(tx *change) error {
		tx.Operations().Put(op.ID, op)
		return nil
	}))
	_, err := r.resolveOperation(t.Context(), api.Resolution{ID: op.ID, Choice: operation.ForceStop})
	r.must(err)
	r.signedAtOnce("operation." + string(operation.ForceStop))
}

func TestScheduledRestartIsSignedAtOnce(t *testing.T) {
	r := newRig(t)
	mux, socket := rpc.NewMux(os.Getuid()), filepath.Join(t.TempDir(), "s")
	answer(mux, api.HostProcess, observe.Process{State: observe.Running})
	answer(mux, api.ReadGuard, observe.Heartbeat{Snapshot: observe.Snapshot{BootID: r.bootID, State: observe.GuardReady}})
	answer(mux, api.ReadPing, observe.Ping{})
	l, err := net.Listen("unix", socket)
	r.must(err)
	go func() { _ = mux.Serve(t.Context(), l) }()
	r.host = rpc.NewClient("peer", socket, time.Minute)
	r.reader, r.settings.Restarts.At = r.host, []string{r.localNow().Format("15:04")}
	r.must(r.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Wanted = true })
		return nil
	}))
	r.must((&housekeeper{core: r.core}).restartIfDue(t.Context()))
	r.signedAtOnce("approve")
}
