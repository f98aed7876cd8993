package core

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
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
