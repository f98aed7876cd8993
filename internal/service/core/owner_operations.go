package core

import (
	"cmp"
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

// findOperation returns the operation with an ID, or for none the latest.
func findOperation(tx *store.Tx, id string) (operation.Operation, error) {
	if id = cmp.Or(id, tx.State().Latest, tx.State().Scheduled); id == "" {
		return operation.Operation{}, fault.New(fault.NotFound, "there has been no operation yet")
	}
	op, found := tx.Operations().Get(id)
	if !found {
		return op, fault.New(fault.NotFound, "there is no operation %q", id).WithHint("garctl operation list")
	}
	return op, nil
}

func (c *core) listOperations(context.Context, rpc.None) (list []tool.Operation, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		list, _ = take(views(tx.Operations().Newest(""), func(op operation.Operation) (tool.Operation, bool) {
			brief := c.viewOf(tx, op)
			brief.Steps = nil
			return brief, true
		}), tool.DefaultLimit)
		return nil
	})
	return list, err
}

func (c *core) watchOperation(ctx context.Context, w api.Watch) (view tool.Operation, _ error) {
	err := c.awaitChange(ctx, func(tx *store.Tx) (bool, error) {
		op, err := findOperation(tx, w.ID)
		view = c.viewOf(tx, op)
		return len(op.Steps) > w.Steps || op.Status.AtRest(), err
	})
	return view, err
}

func (c *core) resolveOperation(ctx context.Context, r api.Resolution) (result tool.Operation, _ error) {
	down := c.look(ctx).down()
	gaveUp := false
	err := c.commit(func(tx *change) error {
		op, err := findOperation(tx.Tx, r.ID)
		if err != nil {
			return err
		}
		if err := op.Resolve(r.Choice, c.bootID, down, time.Now()); err != nil {
			return err
		}
		tx.Operations().Put(op.ID, op)
		event := ownerEvent("operation."+string(r.Choice), op.ID)
		event.TraceID = op.IntentID
		tx.record("owner", event)
		result, gaveUp = tool.OperationOf(op), r.Choice == operation.Keep && op.Ending() == operation.GaveUp
		return nil
	})
	if c.sign(); err == nil && gaveUp {
		err = c.closeGate(ctx, session.Owner, result.ID+" ended unverified")
	}
	return result, err
}
