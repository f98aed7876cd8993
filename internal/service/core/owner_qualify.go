package core

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/store"
	"gar/internal/verdict"
)

// A qualifier is how the owner's calls reach the goroutine that qualifies.
type qualifier struct {
	asked  chan struct{} // has room for the one run that the journal allows
	cancel atomic.Pointer[context.CancelFunc]
	// inherited reports that the last gar-core left a run for this one to end.
	inherited bool
}

func (c *core) qualification(state store.State) api.Qualification {
	q, tuple := state.Qualification, c.target(state).Tuple
	return api.Qualification{Tuple: tuple, Gates: q.Gates(tuple), Qualified: q.Qualified(tuple) == nil, Run: q.Run}
}

// watchQualification waits until the run is no longer the one that the caller has seen.
func (c *core) watchQualification(ctx context.Context, seen *gates.Run) (api.Qualification, error) {
	var state store.State
	err := c.awaitChange(ctx, func(tx *store.Tx) (bool, error) {
		state = tx.State()
		run := state.Qualification.Run
		return seen == nil || run == nil || *run != *seen, nil
	})
	return c.qualification(state), err
}

// planQualification says what a run would do, or why there can be none.
func (c *core) planQualification(ctx context.Context, _ rpc.None) (api.QualifyPlan, error) {
	state, stateErr := c.state()
	if err := cmp.Or(stateErr, c.store.View(unlocked)); err != nil {
		return api.QualifyPlan{}, err
	}
	if state.Scheduled != "" {
		return api.QualifyPlan{}, fault.New(fault.TargetBusy, "%s waits for its turn, and would not outlast a qualification", state.Scheduled).
			WithHint("wait for it, or: garctl intent revoke --id %s", operation.IntentFor(state.Scheduled))
	}
	v := c.look(ctx)
	if !v.Ready {
		return api.QualifyPlan{}, fault.New(fault.PreconditionUnavailable, "qualification needs the running server, and %s", v.unready()).
			WithHint("garctl server start")
	}
	room, err := c.roomForClone(ctx, v)
	plan := api.QualifyPlan{Reboots: !state.Qualification.Rebooted, Players: v.snapshot.Players}
	plan.Seconds = int(gates.Estimate(gates.Costs{
		Start: time.Duration(state.StartMS) * time.Millisecond, Settle: c.settings.Settle.Duration,
		Countdown: c.settings.Countdown.Duration, Bytes: room.TotalBytes - room.FreeBytes, Reboots: plan.Reboots,
	}).Seconds())
	return plan, err
}

// roomForClone returns nil if the memory and both volumes have room for a run.
func (c *core) roomForClone(ctx context.Context, v vitals) (observe.Disk, error) {
	room, roomErr := ask(ctx, c.host, api.HostDisk)
	usage, err := api.ReadUsage.Call(ctx, c.reader, v.process())
	if err := cmp.Or(roomErr, err, c.stateRoom(verdict.StateFloor)); err != nil {
		return room, err
	}
	// Rehearsals give way, and so give their memory back.
	if usage.AvailableBytes < appliance.TrialHeap && c.rehearsals.busy.Load() == 0 {
		return room, fault.New(fault.PreconditionUnavailable, "the clone needs %d MiB of memory, and %d MiB are available",
			appliance.TrialHeap>>20, usage.AvailableBytes>>20).WithHint("restart the server, which empties its heap; lower java.heap; or add memory")
	}
	return room, verdict.DataRoom(room, c.settings.MinFreeMiB<<20, "the clone")
}

// beginQualification forgets the earlier results, so agents wait for the new ones.
func (c *core) beginQualification(ctx context.Context, _ rpc.None) (q api.Qualification, _ error) {
	if _, err := c.planQualification(ctx, rpc.None{}); err != nil {
		return q, err
	}
	err := c.commit(func(tx *change) error {
		state := tx.State()
		if state.Qualification.Run != nil {
			return fault.New(fault.TargetBusy, "a qualification is under way").WithHint("to follow it: garctl qualify")
		}
		state.Qualification = gates.Record{
			Tuple: c.target(state).Tuple, Rebooted: state.Qualification.Rebooted, Run: &gates.Run{BootID: c.bootID},
		}
		tx.SetState(state)
		tx.recordOwner("qualify", state.Qualification.Tuple.ServerJar)
		q = c.qualification(state)
		return nil
	})
	if err == nil {
		c.warnings.set("qualification", nil)
		c.qualifier.asked <- struct{}{}
	}
	return q, err
}

func (c *core) cancelQualification(context.Context, rpc.None) (rpc.None, error) {
	var cancel *context.CancelFunc
	err := c.commitAnyway(func(tx *change) error {
		cancel = c.qualifier.cancel.Load()
		switch run := tx.State().Qualification.Run; {
		case run == nil:
			return fault.New(fault.InvalidRequest, "no qualification is under way")
		case run.Rebooting, run.Gate == "", cancel == nil:
			return errors.New("the qualification cannot be cancelled at this moment")
		}
		tx.edit(func(s *store.State) { s.Qualification.Reruns = 0 })
		tx.recordOwner("qualify.cancel", "")
		return nil
	})
	if err == nil {
		(*cancel)()
	}
	return rpc.None{}, err
}
