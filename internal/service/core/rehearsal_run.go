package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/store"
)

// killedCode is the exit code of a process that got SIGKILL.
const killedCode = 137

// lastKill bounds the kill of a clone when gar-core ends, which a shutdown waits for.
const lastKill = 2 * time.Second

var errKilled = fault.New(fault.PreconditionUnavailable, "the clone was killed, as it is before anything else when memory runs out").WithHint(rehearseAgain)

// A performance is one run, on the clone of its slot.
type performance struct {
	*clone
	id, intentID string
	terms        terms
	logs         rehearsal.Logs
}

// carryOut rehearses for as long as the slot is held, stores what came of it, and
// returns once the site is empty or gar-core's life ends.
func (p *performance) carryOut(life, held context.Context) {
	result, err := p.withinLimits(held)
	if life.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(life), lastKill)
		defer cancel()
		_ = p.kill(ctx) // the next gar-core clears up, as it would after a crash
		return
	}
	if held.Err() != nil {
		err = errGaveWay
	}
	// The kill comes first: the reader is slow, and a clone that runs on takes what others wait for.
	if err != nil && p.kill(life) == nil {
		p.keepLog(life)
	}
	vacated := p.live.tryVacate(life, p.clone)
	// If this fails, the usher finds a run without a slot and ends it.
	_ = p.live.commit(func(tx *change) error {
		p.conclude(tx, result, err)
		return nil
	})
	p.live.sign()
	if !vacated {
		p.live.vacate(life, p.clone)
	}
}

func (p *performance) conclude(tx *change, result rehearsal.Result, err error) {
	r, found := tx.Rehearsal(p.id)
	if found && len(p.logs.Unchanged)+len(p.logs.Changed) > 0 {
		tx.RehearsalLogs().Put(p.id, p.logs)
	}
	switch {
	case r.Status != rehearsal.Running: // it was cancelled
	case errors.Is(err, errGaveWay):
		r.Status, r.Phase, r.StartedAt = rehearsal.Queued, "", time.Time{}
		tx.putRehearsal(itself, "give way", r)
	case err != nil:
		tx.endRehearsal(itself, r, rehearsal.Aborted, err)
	default:
		r.Result = &result
		tx.endRehearsal(itself, r, rehearsal.Finished, nil)
	}
}

// withinLimits is perform, cut short by the time limit or the disk's budget.
func (p *performance) withinLimits(ctx context.Context) (rehearsal.Result, error) {
	limit := p.settings.Rehearsals.TimeLimit
	// A start or a stop that hangs is a finding, so each must time out before the run does.
	timeouts := &p.settings.Timeouts
	timeouts.Start.Duration, timeouts.Stop.Duration = min(timeouts.Start.Duration, limit.Duration*2/5), min(timeouts.Stop.Duration, limit.Duration/10)

	ctx, cancel := context.WithTimeoutCause(ctx, limit.Duration, fault.New(fault.PreconditionUnavailable, "the rehearsal reached its time limit of %v", limit).
		WithHint("the owner can raise rehearsals.time_limit with garctl settings"))
	defer cancel()
	ctx, end := context.WithCancelCause(ctx)
	var minder sync.WaitGroup
	defer minder.Wait()
	defer end(nil)
	minder.Go(func() { end(p.mindDisk(ctx)) })

	result, err := p.perform(ctx)
	return result, cmp.Or(context.Cause(ctx), err)
}

// mindDisk returns once the run has taken too much of the data volume. btrfs counts
// only what has reached the disk, so it syncs: that also leaves a real change little to wait for.
func (p *performance) mindDisk(ctx context.Context) (err error) {
	for sharing := 1; err == nil; {
		if err := clock.Sleep(ctx, tick); err != nil {
			return err
		}
		_ = tell(ctx, p.exec, api.ExecSync, rpc.None{}) // the next will do
		sharing = max(sharing, int(p.live.rehearsals.busy.Load()))
		if disk, unseen := ask(ctx, p.host, api.HostDisk); unseen == nil {
			err = p.terms.Kept(p.terms.room.Disk, disk.FreeBytes, sharing)
		}
	}
	return err
}

func (p *performance) perform(ctx context.Context) (result rehearsal.Result, err error) {
	var (
		live store.State
		i    intent.Intent
	)
	err = p.live.store.View(func(tx *store.Tx) (err error) {
		live = tx.State()
		i, err = p.live.findIntent(tx, p.intentID)
		return cmp.Or(err, i.Waiting())
	})
	if err == nil {
		err = p.make(ctx, api.CopyLive{Plugins: true}, live)
	}
	if err != nil {
		return result, err
	}

	seen := rehearsal.Seen{Changes: i.Frozen.Changes, Live: live.Baseline}
	if seen.Before, err = p.runUnchanged(ctx, live.Deployment); err != nil {
		return result, err
	}
	var op *operation.Operation
	if op, seen.After, err = p.runChanged(ctx, i.Frozen, seen.Before); err != nil {
		return result, err
	}
	seen.Installed, seen.Outside = op.After().Plugins, op.Outside
	result.Report = rehearsal.Judge(seen)
	// The operation's restore point is the clone as the unchanged run left it.
	result.Files, err = api.ReadPluginFiles.Call(ctx, p.reader, api.PluginFiles{Point: op.ID, Plugins: slices.Concat(op.Before.IDs(), op.After().IDs())})
	return result, err
}

// enter tells whoever follows the run what it does next.
func (p *performance) enter(phase rehearsal.Phase) error {
	return p.live.commit(func(tx *change) error {
		if r, _ := tx.Rehearsal(p.id); r.Status == rehearsal.Running {
			r.Phase = phase
			tx.PutRehearsal(r)
		}
		return nil
	})
}

// runUnchanged starts the clone as it is, lets it settle as a changed one must, and stops it.
func (p *performance) runUnchanged(ctx context.Context, d plugin.Deployment) (start rehearsal.Start, _ error) {
	if err := p.enter(rehearsal.Unchanged); err != nil {
		return start, err
	}
	v, err := p.boot(ctx, p.id+"-"+newRunID())
	var readyAt time.Time
	if err == nil && v.Ready {
		readyAt = time.Now()
		err = clock.Sleep(ctx, p.settings.Settle.Duration)
	}
	if err == nil {
		start, err = p.seeStart(ctx, d, readyAt)
	}
	if err == nil {
		start.Stuck, err = p.shutDown(ctx)
	}
	return start, err
}

// runChanged drives the engine as far as its verdict, and stops the clone. Nothing
// on a clone needs a way back.
func (p *performance) runChanged(ctx context.Context, f intent.Frozen, before rehearsal.Start) (_ *operation.Operation, start rehearsal.Start, _ error) {
	f.ID = "intent-" + p.id
	d, err := p.begin(f)
	if err != nil {
		return nil, start, err
	}
	err = cmp.Or(p.enter(rehearsal.Changing), d.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Baseline = before.Baseline() })
		return d.advance(tx)
	}))
	for verified := false; err == nil && !verified; {
		if failure := d.op.Failure; failure != nil {
			return nil, start, fault.New(failure.Code, "the change could not be made on the clone: %s", failure.Message)
		}
		verified = d.op.Current().Kind == operation.Verify
		err = d.step(ctx)
	}
	if err == nil {
		start, err = p.seeStart(ctx, d.op.After(), d.readyAt)
	}
	if err = cmp.Or(err, p.enter(rehearsal.Comparing)); err == nil {
		start.Stuck, err = p.shutDown(ctx)
	}
	return d.op, start, err
}

// seeStart describes the clone's latest run, which became ready at readyAt unless that is zero.
func (p *performance) seeStart(ctx context.Context, d plugin.Deployment, readyAt time.Time) (start rehearsal.Start, err error) {
	v := p.look(ctx)
	if !v.steady() && !readyAt.IsZero() {
		// It gives way to everything else, and so may have missed a ping.
		v = p.awaitSteady(ctx)
	}
	switch {
	case !v.Process.OK(), v.Process.State == observe.Absent:
		return start, errors.New(v.unready())
	case v.Process.ExitCode == killedCode:
		return start, errKilled
	case !readyAt.IsZero():
		start.Took = readyAt.Sub(v.Process.Started)
	}
	if start.Exited = v.down(); start.Exited {
		start.Unready = v.unready()
	} else if !v.Ready || readyAt.IsZero() {
		start.Unready = fmt.Sprintf("the clone was not ready within %v", p.settings.Timeouts.Start)
	}
	if start.Unready == "" {
		start.Run, err = p.run(ctx, v, d)
	} else {
		start.Log, err = api.ReadLog.Call(ctx, p.reader, v.process())
	}
	return start, err
}

// shutDown leaves the clone down and its log noted. It reports whether one that
// was ready had to be killed.
func (p *performance) shutDown(ctx context.Context) (stuck bool, _ error) {
	if p.look(ctx).serving() {
		process, err := p.stop(ctx)
		if stuck = process.State == observe.Running; err != nil && !stuck {
			return false, err
		}
	}
	p.keepLog(ctx)
	return stuck, p.kill(ctx)
}

// keepLog notes the end of the log of the clone's latest run, which is only for the owner to read.
func (p *performance) keepLog(ctx context.Context) {
	process, err := ask(ctx, p.host, api.HostProcess)
	if err != nil || process.State == observe.Absent {
		return
	}
	log := &p.logs.Changed
	if strings.HasPrefix(process.RunID, p.id) {
		log = &p.logs.Unchanged
	}
	if lines, err := api.ReadLastLines.Call(ctx, p.reader, process); err == nil {
		*log = lines
	}
}
