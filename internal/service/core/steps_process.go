package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/store"
	"gar/internal/verdict"
)

// revalidate checks again all that the approval did, which may be long ago,
// and notes how things stand so that they can be put back.
func (d *driver) revalidate(ctx context.Context) (operation.Outcome, error) {
	op, v := d.op, d.look(ctx)
	var state store.State
	obstacle := d.store.View(func(tx *store.Tx) error {
		state = tx.State()
		i, _ := tx.Intent(op.IntentID)
		return d.permitted(state, i)
	})
	if obstacle == nil {
		obstacle = d.changeable(ctx, v, op)
	}
	if obstacle != nil {
		return operation.Failed(operation.Other, obstacle), nil
	}
	// The owner may have moved a plugin to a database since.
	outside, err := api.ReadDatabases.Call(ctx, d.reader, plugin.Incoming(op.Changes))
	if err != nil {
		return operation.Outcome{}, err
	}
	for _, db := range outside {
		if !slices.Contains(op.Outside, db) {
			op.Outside = append(op.Outside, db)
		}
	}
	op.WasRunning, op.RunID, op.Baseline = v.Ready, v.Process.RunID, state.Baseline
	if !op.WasRunning {
		return operation.Seen("the jars are as approved; the server is down"), nil
	}

	run, err := d.run(ctx, v, op.Before)
	if err != nil {
		return operation.Outcome{}, err
	}
	// The log may have rotated since the errors of this run's start.
	op.Baseline = run.Baseline().Knowing(state.Baseline.Signatures)
	op.WasGood = verdict.Verify(run, state.Baseline, nil).Status == verdict.Pass
	op.WasOpen, err = d.admitting(ctx)
	if op.Restarts() && !op.WasGood && !op.WasOpen {
		// A restart excuses no plugin that the owner has not, by letting players in without it.
		op.Baseline.Enabled = state.Baseline.Enabled
	}
	return operation.Seen("the server and its jars are as approved"), err
}

func (d *driver) askToStop(ctx context.Context) error {
	return tell(ctx, d.exec, api.ExecStop, d.op.Current().ID)
}

func (d *driver) seeProcess(ctx context.Context, seen *operation.Observation) (err error) {
	seen.Process, err = ask(ctx, d.host, api.HostProcess)
	return err
}

// seeExit waits for a server that has been asked to stop, and reads its log.
func (d *driver) seeExit(ctx context.Context, seen *operation.Observation) (err error) {
	if err = d.seeProcess(ctx, seen); err != nil || seen.Process.StopMark == "" {
		return err
	}
	if seen.Process, err = d.awaitSave(ctx); err == nil && seen.Process.State == observe.Exited {
		seen.Log, err = api.ReadLog.Call(ctx, d.reader, seen.Process)
	}
	return err
}

// halt stops a server whose state is about to be given up. It asks first,
// unless the stop step has already asked in vain.
func (d *driver) halt(ctx context.Context) error {
	process, err := ask(ctx, d.host, api.HostProcess)
	if err != nil || process.State != observe.Running {
		return err
	}
	if !d.op.Made(operation.Stop, process.StopMark) && d.askToStop(ctx) == nil {
		if process, err = d.awaitExit(ctx); err != nil || process.State != observe.Running {
			return err
		}
	}
	return d.kill(ctx)
}

func (d *driver) startServer(ctx context.Context) error {
	process, err := ask(ctx, d.host, api.HostProcess)
	if err != nil || process.State == observe.Running {
		return err
	}
	deployment, _, _ := d.op.Aim()
	return d.start(ctx, itself, d.op.Current().ID, deployment)
}

// rejudgeEvery is how often a changed server is judged while it settles.
const rejudgeEvery = 500 * time.Millisecond

// seeVerdict waits for the server and judges it. A change that has not failed
// is judged over the settling time, since a plugin can give up late.
func (d *driver) seeVerdict(ctx context.Context, seen *operation.Observation) error {
	report, run := d.judgeRun(ctx)
	settled := time.Now().Add(d.settings.Settle.Duration)
	for d.op.Current().Kind == operation.Verify && run != nil && report.Status != verdict.Fail && time.Now().Before(settled) {
		_ = d.sync(ctx, seen) // now it adds nothing to the downtime; the last one counts
		if err := clock.Sleep(ctx, min(rejudgeEvery, time.Until(settled))); err != nil {
			return err
		}
		report, run = d.judgeRun(ctx)
	}
	if report.Status == verdict.Pass {
		if err := d.stored(ctx); err != nil {
			report.Status, report.Problems = verdict.Inconclusive, []string{"what the server wrote may not be on disk: " + err.Error()}
		}
	}
	for _, db := range d.op.Outside {
		report.NotChecked = append(report.NotChecked, fmt.Sprintf("the %s database of %s", db.Kind, db.Plugin))
	}
	if seen.Report = report; report.Status == verdict.Pass {
		d.supervisor.note(d.op.RunID, verdict.Pass, time.Now())
		d.warnings.set("verification", nil)
		d.learned = func(tx *change) { tx.edit(func(s *store.State) { s.Baseline = run.Baseline() }) }
	}
	return nil
}

// stored returns nil if the data volume is synced, and not so full that a write
// of the server's may have failed. It outlasts a restart of gar-exec.
func (d *driver) stored(ctx context.Context) (err error) {
	var room observe.Disk
	clock.Until(ctx, d.settings.Timeouts.Call.Duration, func() bool {
		if err = d.sync(ctx, nil); err == nil {
			room, err = ask(ctx, d.host, api.HostDisk)
		}
		return err == nil
	})
	return cmp.Or(err, verdict.DataRoom(room, verdict.DataFloor, "the server"))
}

// judgeRun returns no run if the server did not get far enough to have one.
func (d *driver) judgeRun(ctx context.Context) (verdict.Report, *verdict.Run) {
	var (
		v   vitals
		run verdict.Run
		err error
	)
	deployment, baseline, changes := d.op.Aim()
	clock.Until(ctx, d.settings.Timeouts.Start.Duration, func() bool {
		if v = d.look(ctx); !v.Ready {
			return v.down()
		}
		d.readyAt = cmp.Or(d.readyAt, time.Now())
		run, err = d.run(ctx, v, deployment)
		return err == nil
	})
	status, problem := verdict.Inconclusive, fmt.Sprintf("after %v, %s", d.settings.Timeouts.Start, v.unready())
	switch {
	case v.down():
		status, problem = verdict.Fail, v.unready()
	case v.Process.OK() && v.Process.RunID != d.op.RunID:
		status, problem = verdict.Fail, "the running server is not the one that was started"
	case v.Ready && err == nil:
		return verdict.Verify(run, baseline, changes), &run
	case v.Ready:
		problem = err.Error()
	}
	var log observe.Log
	if v.Process.RunID == d.op.RunID {
		log, _ = api.ReadLog.Call(ctx, d.reader, v.process()) // only to explain
	}
	return verdict.Unfinished(status, problem, d.op.Baseline, log), nil
}

// changeable returns nil if op can begin: the server is either ready or down,
// its folder is as the journal has it, no world would lose its generator, and
// both volumes have room.
func (c *core) changeable(ctx context.Context, v vitals, op *operation.Operation) error {
	if !v.steady() {
		return fault.New(fault.PreconditionUnavailable, "%s", v.unready()).
			WithHint("wait until it is ready, or change it while it is down: garctl server stop")
	}
	if err := c.holds(ctx, op.Before); err != nil {
		return err
	}
	if len(op.Changes) > 0 && !op.Restore.Whole() {
		loading, err := ask(ctx, c.reader, api.ReadLoading)
		if err := cmp.Or(err, op.Before.KeepsWorlds(loading, op.Changes)); err != nil {
			return err
		}
	}
	room, roomErr := ask(ctx, c.host, api.HostDisk)
	taken, err := api.HostPoint.Call(ctx, c.host, op.ID)
	if err := errors.Join(roomErr, err, c.stateRoom(verdict.StateFloor)); err != nil {
		return err
	}
	if taken.UUID != "" {
		// It would pass for this operation's, and a rollback would go back to it.
		return fault.New(fault.ExternalIntervention, "a restore point %s exists that the journal does not know", op.ID).
			WithHint("propose the change again")
	}
	if r := op.Restore; r != nil {
		if uuid, err := c.seePoint(ctx, r.Point); err != nil {
			return err
		} else if uuid != r.UUID {
			return fault.New(fault.BackupNotReady, "%s is no longer the restore point that was chosen", r.Point)
		}
	}
	need := c.settings.MinFreeMiB << 20
	for _, change := range op.Changes {
		if change.To != nil && !op.Restore.Whole() {
			need += uint64(change.To.Size)
		}
	}
	return verdict.DataRoom(room, need, "a safe change")
}
