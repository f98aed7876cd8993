package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/clock"
	"gar/internal/crashpoint"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/store"
)

// A driver carries out one operation. Only the driver writes an operation
// that is under way, and only the owner one that is held.
type driver struct {
	*core
	op    *operation.Operation
	place placer
	// learned is what the current step adds to the journal when it settles.
	learned func(*change)
	// readyAt is when the server was first seen ready during a verification.
	readyAt time.Time
}

// A placer has gar-exec put jars in place.
type placer func(context.Context, api.Place) error

func (c *core) place(ctx context.Context, jars api.Place) error {
	return tell(ctx, c.exec, api.ExecPlace, jars)
}

func (c *core) operation(id string) (op operation.Operation, _ error) {
	err := c.store.View(func(tx *store.Tx) (err error) {
		op, err = findOperation(tx, id)
		return err
	})
	return op, err
}

// drive takes an operation as far as it can go without the owner. It picks up
// from the journal, so it does the same after a crash as before one.
func (c *core) drive(ctx context.Context, id string) error {
	op, err := c.operation(id)
	if err != nil {
		return err
	}
	if op.Status.Held() {
		return c.mindHeld(ctx)
	}
	// Whatever found the lock free, and began on the folder, ends first.
	c.process.Lock()
	d := &driver{core: c, op: &op, place: c.place}
	c.process.Unlock()
	return d.finish(ctx)
}

func (d *driver) finish(ctx context.Context) (err error) {
	if d.op.Status == operation.Queued {
		err = d.commit(d.begin)
	}
	for err == nil && d.op.Status != operation.Queued && !d.op.Status.AtRest() {
		err = d.step(ctx)
	}
	return err
}

// begin prepares the first step, unless the operation is to be held. That is
// checked in the same transaction, so a suspension either holds it or comes after its start.
func (d *driver) begin(tx *change) error {
	var waits bool
	if hold := fault.From(d.holdOn(tx.Tx, *d.op)); hold != nil {
		tx.edit(func(s *store.State) { waits = s.Defer(d.op, hold) })
	}
	if !waits {
		return d.advance(tx)
	}
	event := d.event("hold", string(operation.Queued), nil)
	event.ResourceType, event.ResourceID = "operation", d.op.ID
	tx.record("operation", event)
	return nil
}

// step settles the current step. The order is the guarantee: the journal says
// that the action may be taken before it is, and what it did is then observed,
// never assumed. A step found already dispatched is only observed.
func (d *driver) step(ctx context.Context) error {
	step := d.op.Current()
	act, look := d.plan(step.Kind)
	d.learned = nil

	var actErr error
	if act != nil && step.Dispatch == operation.NotDispatched {
		if err := d.commit(d.dispatch); fault.Is(err, fault.JournalUnavailable) {
			return err
		} else if err != nil {
			return d.settle(operation.Failed(operation.NotApplied, err))
		}
		if step.Kind != operation.Halt { // a server that is filling the disk would take the reserve too
			_ = d.makeRoom(ctx) // the action may need none
		}
		acted := crashpoint.Around("action", step.ID)
		if actErr = act(ctx); actErr == nil {
			step.Dispatch = operation.Acknowledged
		}
		acted()
	}

	outcome := d.observe(ctx, look)
	if err := ctx.Err(); err != nil {
		return err // the next gar-core looks again
	}
	if outcome.Failure != nil && actErr != nil {
		outcome = operation.Failed(outcome.Effect, actErr)
	}
	return d.settle(outcome)
}

// dispatch marks the current step as one that may have acted. Revocation is
// checked in the same transaction, so it either stops the step or comes after it.
func (d *driver) dispatch(tx *change) error {
	if err := d.op.Dispatch(d.bootID, revoked(tx.Tx, d.op)); err != nil {
		return err
	}
	d.recordStep(tx, string(operation.DispatchPossible))
	tx.Operations().Put(d.op.ID, *d.op)
	return nil
}

func revoked(tx *store.Tx, op *operation.Operation) bool {
	i, _ := tx.Intent(op.IntentID)
	return i.Status != intent.Approved && i.Status != intent.Consumed
}

// observe looks for the effect of the current step, and outlasts a restart of
// the observers.
func (d *driver) observe(ctx context.Context, look observer) (outcome operation.Outcome) {
	var err error
	clock.Until(ctx, d.settings.Timeouts.Call.Duration, func() bool {
		if d.op.Current().Dispatch == operation.DispatchPossible {
			// An action that was not acknowledged may still be under way.
			if err = tell(ctx, d.exec, api.ExecSync, rpc.None{}); err != nil {
				return false
			}
		}
		outcome, err = look(ctx)
		return err == nil
	})
	if err != nil {
		return operation.Failed(operation.EffectUnknown, fault.New(fault.DispatchOutcomeUnknown, "%v", err))
	}
	return outcome
}

// settle commits what was observed together with what follows from it.
func (d *driver) settle(outcome operation.Outcome) error {
	err := d.commit(func(tx *change) error {
		d.op.Settle(outcome, time.Now())
		d.recordStep(tx, string(outcome.Effect))
		if d.learned != nil {
			d.learned(tx)
		}
		return d.advance(tx)
	})
	if err == nil && d.op.Status.AtRest() {
		d.sign()
	}
	return err
}

func (d *driver) advance(tx *change) error {
	op := d.op
	op.Advance(d.bootID, time.Now())
	tx.Operations().Put(op.ID, *op)
	if op.Status.AtRest() {
		event := d.event("outcome", string(op.Status), op.Failure)
		event.ResourceType, event.ResourceID = "operation", op.ID
		tx.record("operation", event)
	}
	return nil
}

func (d *driver) recordStep(tx *change, decision string) {
	step := d.op.Current()
	event := d.event(step.Name, decision, step.Failure)
	event.ResourceType, event.ResourceID = "step", step.ID
	event.Risk = cmp.Or(event.Risk, audit.Text(step.Detail))
	tx.record("operation.step", event)
}

func (d *driver) event(action, decision string, failure *fault.Error) evidence.Event {
	event := evidence.Event{AgentID: itself, TraceID: d.op.IntentID, Action: action, Decision: decision}
	if failure != nil {
		event.ReasonCode, event.Risk = string(failure.Code), audit.Text(failure.Message)
	}
	return event
}

// underWay returns the intent whose operation holds the lock, if one does and the
// journal can say so. What the gate and the server do meanwhile is part of its story.
func (c *core) underWay() (intentID string) {
	_ = c.store.View(func(tx *store.Tx) error {
		op, _ := tx.Operations().Get(tx.State().Writer)
		intentID = op.IntentID
		return nil
	})
	return intentID
}

// claim uses up the approval. The lock was taken with it.
func (d *driver) claim(context.Context) (operation.Outcome, error) {
	d.learned = func(tx *change) { d.markIntent(tx, intent.Consumed) }
	return operation.Seen("no other change can start"), nil
}

func (d *driver) markIntent(tx *change, status intent.Status) {
	if i, _ := tx.Intent(d.op.IntentID); i.Status == intent.Approved {
		i.Status = status
		tx.PutIntent(i)
	}
}

// finalize makes the journal's deployment what the folder now holds, and frees
// the lock.
func (d *driver) finalize(ctx context.Context) (operation.Outcome, error) {
	live, err := ask(ctx, d.host, api.HostLive)
	if err != nil {
		return operation.Outcome{}, err
	}
	process, err := ask(ctx, d.host, api.HostProcess)
	if err != nil {
		return operation.Outcome{}, err
	}
	op := d.op
	d.learned = func(tx *change) {
		if op.Failure != nil && op.Failure.Code == fault.IntentStale {
			d.markIntent(tx, intent.Stale)
		}
		d.markIntent(tx, intent.Expired) // if it was never claimed
		tx.edit(func(s *store.State) {
			s.Free(op)
			s.Deployment = op.Deployed(live.UUID)
			s.Baseline.Enabled = slices.DeleteFunc(s.Baseline.Enabled, func(id plugin.ID) bool {
				_, was := op.Before.Find(id)
				_, is := s.Deployment.Find(id)
				return was && !is
			})
			if ending := op.Ending(); ending == operation.Succeeded {
				s.Wanted, s.Released, s.DowntimeMS = s.Wanted || !op.WasRunning, op.ID, op.Downtime().Milliseconds()
				if op.Imports() {
					s.Gate.Latch = operation.ImportWaits
				}
			} else if ending == operation.GaveUp {
				s.Wanted, s.Gate.Latch = process.State == observe.Running, op.ID+" ended unverified"
			}
		})
		d.sweep(tx, time.Now())
	}
	return operation.Seen("the outcome is recorded"), nil
}

// sweep stores the status of each pending intent that has expired or gone
// stale, and returns those that still wait.
func (c *core) sweep(tx *change, now time.Time) (waiting []intent.Intent) {
	target := c.target(tx.State())
	for _, i := range slices.Collect(tx.PendingIntents()) {
		if i = i.At(now, target); i.Status == intent.AwaitingApproval {
			waiting = append(waiting, i)
		} else {
			tx.PutIntent(i)
			tx.recordIntent(itself, "lapse", i)
		}
	}
	return waiting
}
