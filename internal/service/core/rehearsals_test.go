package core

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/jvm"
	"gar/internal/observe"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
)

// spareMemory gives the rig a machine of 8 GiB, and returns what that has to spare.
func (r *rig) spareMemory() *atomic.Uint64 {
	spare := new(atomic.Uint64)
	spare.Store(4 << 30)
	answer(r.mux, api.HostMemory, 8<<30)
	answer(r.mux, api.HostPoints, nil)
	api.HostSpareMemory.Handle(r.mux, func(context.Context, rpc.None) (uint64, error) { return spare.Load(), nil })
	return spare
}

func (r *rig) queued(s session.Session, d api.Decision) api.Rehearsal {
	r.t.Helper()
	run, err := r.askRehearsal(r.t.Context(), s.ID, tool.Rehearse{IntentID: d.ID})
	r.must(err)
	return run
}

func TestRehearsalsAreIdempotentAndPrivate(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.spareMemory()
	s, other := r.issue().Session, r.issue().Session
	d := r.proposed(s, "r1")
	first := r.queued(s, d)
	if again := r.queued(s, d); again.ID != first.ID || again.Position != 1 || again.Digest != d.Digest {
		t.Errorf("first %+v, again %+v", first, again)
	}
	refused(t, fault.NotFound)(r.askRehearsal(ctx, other.ID, tool.Rehearse{IntentID: d.ID}))
	refused(t, fault.NotFound)(r.awaitRehearsal(ctx, other.ID, first.ID, nil))
	refused(t, fault.NotFound)(r.cancelRehearsal(other.ID, first.ID))

	// The card shows each run, and a session cannot try until it is lucky.
	for range rehearsal.MaxPerIntent {
		_, err := r.cancelRehearsal(s.ID, r.queued(s, d).ID)
		r.must(err)
	}
	refused(t, fault.RateLimited)(r.askRehearsal(ctx, s.ID, tool.Rehearse{IntentID: d.ID}))
	if card, err := r.showIntent(ctx, d.ID); err != nil || len(card.Rehearsals) != rehearsal.MaxPerIntent {
		t.Errorf("the card has %+v, %v", card.Rehearsals, err)
	}
}

func TestRehearsalIsRefusedAtOnceWithoutRoomOrTrust(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	spare, s := r.spareMemory(), r.issue().Session
	in := tool.Rehearse{IntentID: r.proposed(s, "r1").ID}

	r.diskFull.Store(true)
	refused(t, fault.PreconditionUnavailable)(r.askRehearsal(ctx, s.ID, in))
	r.diskFull.Store(false)
	spare.Store(1 << 30)
	refused(t, fault.PreconditionUnavailable)(r.askRehearsal(ctx, s.ID, in))
	spare.Store(4 << 30)
	r.must(r.commit(func(tx *change) error {
		doubted := homes2
		doubted.Trusted = false
		tx.Artifacts().Put(doubted.ID(), doubted)
		return nil
	}))
	refused(t, fault.ApprovalRequired)(r.askRehearsal(ctx, s.ID, in))
	if list, err := r.listRehearsals(ctx, rpc.None{}); err != nil || len(list) > 0 {
		t.Errorf("refusals left %+v, %v", list, err)
	}
}

func TestRehearsalLeavesTheServerRoomToGrow(t *testing.T) {
	r := newRig(t)
	r.spareMemory().Store(7 << 30) // the server has yet to touch most of its heap
	if _, err := r.roomToRehearse(t.Context(), 0); err != nil {
		t.Errorf("one run beside the default heap: %v", err)
	}
	refused(t, fault.PreconditionUnavailable)(r.roomToRehearse(t.Context(), 1))
}

func TestRehearsalIsKilledFirstAtItsTimeLimit(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	r.spareMemory()
	s := r.issue().Session
	run := r.queued(s, r.proposed(s, "r1")).Run
	r.must(r.commit(func(tx *change) error {
		run.Status = rehearsal.Running
		tx.PutRehearsal(run)
		return nil
	}))
	r.settings.Rehearsals.TimeLimit.Duration = time.Second

	// At this site the snapshot hangs, and a clone runs until it is killed.
	site := appliance.Rehearsals()[0]
	mux, peers := r.mux.At(site.Name), r.peers.At(site.Name)
	var killed, readWhileRunning atomic.Bool
	answer(mux, api.HostAudit, api.Drift{})
	answer(mux, api.ExecDiscard, rpc.None{})
	api.ExecCopyLive.Handle(mux, func(ctx context.Context, _ api.CopyLive) (rpc.None, error) {
		<-ctx.Done()
		return rpc.None{}, ctx.Err()
	})
	api.ExecKill.Handle(mux, func(context.Context, rpc.None) (rpc.None, error) {
		killed.Store(true)
		return rpc.None{}, nil
	})
	api.HostProcess.Handle(mux, func(context.Context, rpc.None) (observe.Process, error) {
		if killed.Load() {
			return observe.Process{State: observe.Exited}, nil
		}
		return observe.Process{State: observe.Running}, nil
	})
	api.ReadLastLines.Handle(mux, func(context.Context, observe.Process) ([]string, error) {
		readWhileRunning.Store(!killed.Load())
		return []string{"last words"}, nil
	})
	p := &performance{clone: r.cloneAt(site, jvm.Launch{}), id: run.ID, intentID: run.IntentID}
	p.host, p.exec, p.reader = peers, peers, peers
	p.carryOut(ctx, ctx)

	ended, err := r.awaitRehearsal(ctx, s.ID, run.ID, func(api.Rehearsal) bool { return true })
	if err != nil || ended.Status != rehearsal.Aborted || !strings.Contains(ended.Failure.Message, "its time limit of 1s") {
		t.Errorf("got %s (%v), %v", ended.Status, ended.Failure, err)
	}
	if !killed.Load() || readWhileRunning.Load() {
		t.Error("the clone was not killed before its log was read")
	}
	if logs, err := r.rehearsalLogs(ctx, run.ID); err != nil || !slices.Equal(logs.Changed, []string{"last words"}) {
		t.Errorf("the log is %+v, %v", logs, err)
	}
	if _, err := os.Lstat(p.database()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the clone's journal is left: %v", err)
	}
}

func TestRehearsalEndsWithItsSessionOrItsIntent(t *testing.T) {
	for code, end := range map[fault.Code]func(*rig, session.Session, api.Decision) error{
		fault.Unauthenticated: func(r *rig, s session.Session, _ api.Decision) error {
			return r.commit(func(tx *change) error {
				s.ExpiresAt = time.Now()
				tx.Sessions().Put(s.ID, s)
				return nil
			})
		},
		fault.ApprovalRevoked: func(r *rig, _ session.Session, d api.Decision) error {
			_, err := r.reject(t.Context(), d)
			return err
		},
		fault.InvalidRequest: func(r *rig, _ session.Session, d api.Decision) error {
			_, err := r.approve(t.Context(), d)
			return err
		},
	} {
		r := newRig(t)
		r.spareMemory()
		s := r.issue().Session
		d := r.proposed(s, "r1")
		id := r.queued(s, d).ID
		r.must(end(r, s, d))
		r.must((&usher{core: r.core}).tend(t.Context()))
		run, err := r.awaitRehearsal(t.Context(), session.Owner, id, func(api.Rehearsal) bool { return true })
		if err != nil || run.Status != rehearsal.Cancelled || run.Failure.Code != code {
			t.Errorf("want it cancelled with %s, got %+v, %v", code, run, err)
		}
	}
}
