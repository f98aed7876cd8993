package core

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/intent"
	"gar/internal/session"
	"gar/internal/store"
)

// A check runs one gate, and says what it saw if that passes.
type check func(context.Context) (seen string, err error)

var (
	// errSkipped leaves a gate NOT_RUN.
	errSkipped = errors.New("the gate was not run")
	// errPostponed leaves a gate, and those after it, for a later run.
	errPostponed = errors.New("the server was stopped or changed meanwhile")
	// errRebooting leaves the run for the next boot to end.
	errRebooting = errors.New("the appliance is rebooting")
)

// permitted returns nil unless i is an agent's and a gate has not passed. The
// owner's own changes never wait for one.
func (c *core) permitted(state store.State, i intent.Intent) error {
	if i.Frozen.Principal == session.Owner {
		return nil
	}
	return state.Qualification.Qualified(c.target(state).Tuple)
}

// qualifyWhenAsked carries out each run that the owner asks for, or that is due.
// It goes on beside the server and its operations, and holds no lock but in G-02.
func (c *core) qualifyWhenAsked(ctx context.Context) {
	if t := c.newTrial(); !t.absent(ctx) {
		c.warnings.set("clone", t.discard(ctx))
	}
	if c.qualifier.inherited {
		c.endQualification(ctx)
	}
	for ctx.Err() == nil {
		changed := c.changed()
		if due := c.beginRerun(ctx); due != (gates.Rerun{}) {
			c.carryOut(ctx, func(ctx context.Context) error { return c.rerun(ctx, due) })
			continue
		}
		select {
		case <-c.qualifier.asked:
			c.carryOut(ctx, c.qualify)
		case <-changed:
		case <-time.After(rerunEvery):
		case <-ctx.Done():
		}
	}
}

// carryOut ends the run that the journal has begun, once run has returned.
func (c *core) carryOut(ctx context.Context, run func(context.Context) error) {
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	c.qualifier.cancel.Store(&cancel)
	if err := run(running); ctx.Err() == nil {
		c.noteUnfinished(err)
		c.endQualification(ctx)
	}
}

func (c *core) qualify(ctx context.Context) error {
	if err := c.runBesidePlayers(ctx, c.runGate); err != nil {
		return err
	}
	return c.runGate(ctx, gates.Admission, c.checkAdmission)
}

// runBesidePlayers runs every gate but G-02.
func (c *core) runBesidePlayers(ctx context.Context, run func(context.Context, gates.ID, check) error) error {
	t := c.newTrial()
	var err error
	for _, g := range []struct {
		gates.ID
		check
	}{
		{gates.Permissions, c.checkPermissions},
		{gates.Starts, t.checkStarts},
		{gates.CleanStop, t.checkCleanStop},
		{gates.Canary, t.checkCanary},
		{gates.Recovery, t.checkRecovery},
		{gates.Attribution, t.checkAttribution},
	} {
		if err = run(ctx, g.ID, g.check); err != nil {
			break
		}
	}
	return errors.Join(err, t.discard(context.WithoutCancel(ctx)))
}

// runGate records that a gate is being run, runs it, and records the result.
// A failed gate is no error.
func (c *core) runGate(ctx context.Context, id gates.ID, check check) error {
	err := c.editQualification(func(_ *change, q *gates.Record) { q.Run = &gates.Run{BootID: c.bootID, Gate: id} })
	if err != nil {
		return err
	}
	seen, err := check(ctx)
	switch {
	case errors.Is(err, errSkipped):
		return nil
	case errors.Is(err, errRebooting), errors.Is(err, errPostponed):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return c.recordGate(id, gates.ResultOf(seen, err, time.Now()))
}

func (c *core) recordGate(id gates.ID, result gates.Result) error {
	return c.editQualification(func(tx *change, q *gates.Record) {
		q.Results[id] = result
		if id == gates.Admission {
			q.Run.Probing, q.Run.Rebooting, q.Rebooted = false, false, q.Rebooted || result.Status == gates.Pass
		}
		tx.record("qualification", evidence.Event{
			AgentID: itself, Action: string(id), Decision: string(result.Status), DecisionID: q.Tuple.ServerJar, ResourceID: audit.Text(result.Seen),
		})
	})
}

// editQualification edits a run that is still about the server that is installed.
func (c *core) editQualification(edit func(*change, *gates.Record)) error {
	return c.commit(func(tx *change) error {
		state := tx.State()
		if c.target(state).Tuple != state.Qualification.Tuple {
			return errors.New("the server changed meanwhile")
		}
		edit(tx, &state.Qualification)
		tx.SetState(state)
		return nil
	})
}

// noteUnfinished tells the owner if err cut the run short.
func (c *core) noteUnfinished(err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		c.warnings.set("qualification", fault.New(fault.PreconditionUnavailable, "the qualification did not finish: %v", err).WithHint("garctl qualify"))
	}
}

// endQualification tries until it works, since no other run can begin before.
func (c *core) endQualification(ctx context.Context) {
	end := func(tx *change) error {
		tx.edit(func(s *store.State) { s.Qualification.Run = nil })
		return nil
	}
	for c.commit(end) != nil && clock.Sleep(ctx, tick) == nil {
		slog.Error("the end of the qualification is not recorded yet")
	}
	c.sign()
}

// resumeQualification settles a run that the last gar-core left. Only its own
// reboot is resumed; it must come before anything can open the gate.
func (c *core) resumeQualification(ctx context.Context) error {
	state, err := c.state()
	run := state.Qualification.Run
	switch {
	case err != nil || run == nil:
		return err
	case run.Rebooting && run.BootID != c.bootID:
		seen, checkErr := c.checkClosedAfterReboot(ctx)
		err = c.recordGate(gates.Admission, gates.ResultOf(seen, checkErr, time.Now()))
	case run.Probing:
		// The lease may be the probe's, which the owner's policy would extend to everyone.
		if err := c.closeGate(ctx, itself, "the qualification was interrupted"); err != nil {
			return err
		}
		fallthrough
	default:
		err = errors.New("it was interrupted")
	}
	c.noteUnfinished(err)
	c.qualifier.inherited = true
	return nil
}

// awaitLive returns the owner's server once it is ready and no operation has it.
func (c *core) awaitLive(ctx context.Context) (v vitals, err error) {
	clock.Until(ctx, c.settings.Timeouts.Start.Duration, func() bool {
		if err = c.store.View(unlocked); err != nil {
			return !fault.Is(err, fault.TargetBusy)
		}
		if v = c.look(ctx); !v.Ready {
			err = errors.New(v.unready())
		}
		return v.steady()
	})
	return v, gates.Expect("the owner's server to be ready", err)
}

// checkPermissions is G-07.
func (c *core) checkPermissions(ctx context.Context) (string, error) {
	reach, err := ask(ctx, c.auditor, api.Reach)
	if err != nil {
		return "", err
	}
	return "each of the appliance's users reaches its own sockets and files, and no other's", reach.Judge()
}
