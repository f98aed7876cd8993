package core

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gar/internal/evidence"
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

func TestNewDatabaseVoidsNothing(t *testing.T) {
	r := newRig(t)
	r.must(r.commit(deciding("kept")))
	r.must(r.reopen(0, func() { r.must(os.Remove(filepath.Join(r.stateDir, "db"))) }))
	if got := r.story(); got != "owner:kept" {
		t.Errorf("got %q", got)
	}
}

func TestApprovalIsSignedAtOnce(t *testing.T) {
	r := newRig(t)
	_, err := r.approve(t.Context(), r.proposed(r.issue().Session, "r1"))
	r.must(err)
	anchors, err := evidence.ParseAnchors(r.log.View().Checkpoint)
	if r.must(err); anchors[0].Seq != r.log.Head().Seq {
		t.Errorf("signed through %d of %d", anchors[0].Seq, r.log.Head().Seq)
	}
}
