package core

import (
	"context"
	"errors"
	"time"

	"gar/internal/evidence"
	"gar/internal/operation"
)

var errNotYet = errors.New("its turn has not come")

// wake gives the lock to the scheduled operation once its turn has come, or
// never will.
func (c *core) wake(ctx context.Context, id string) error {
	c.process.Lock() // so that a server seen down is not being started
	defer c.process.Unlock()
	op, err := c.operation(id)
	if err != nil {
		return err
	}
	conditions := operation.Conditions{BootID: c.bootID, Now: time.Now()}
	if !conditions.Now.Before(op.Schedule.At) {
		v := c.look(ctx)
		conditions.Steady, conditions.Empty = v.steady(), v.empty()
	}
	err = c.commit(func(tx *change) error {
		state := tx.State()
		conditions.Revoked, conditions.Deployment = revoked(tx.Tx, &op), state.Deployment
		conditions.Suspended = c.holdOn(tx.Tx, op) != nil
		if state.Qualification.Run != nil || op.Wanted && !state.Wanted {
			conditions.Steady = false // it would upset the run, or start a server that has been stopped
		}
		if !state.Wake(&op, conditions) {
			return errNotYet
		}
		tx.SetState(state)
		tx.Operations().Put(op.ID, op)
		tx.record("operation", decided(evidence.Event{
			AgentID: itself, TraceID: op.IntentID, Action: "wake", ResourceType: "operation", ResourceID: op.ID,
		}, nil))
		return nil
	})
	if errors.Is(err, errNotYet) {
		return nil
	}
	return err
}
