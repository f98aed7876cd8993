package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/point"
	"gar/internal/store"
)

func (c *core) proposeRestore(ctx context.Context, req api.Restore) (api.Card, error) {
	if err := c.reclaimPoint(ctx, req.Point); err != nil {
		return api.Card{}, err
	}
	var (
		p   point.Point
		now plugin.Deployment
	)
	err := c.store.View(func(tx *store.Tx) (err error) {
		now = tx.State().Deployment
		p, err = findPoint(tx, req.Point)
		return cmp.Or(unlocked(tx), err)
	})
	if err != nil {
		return api.Card{}, err
	}
	var plan point.Plan
	switch {
	case req.World != "":
		var worlds []string
		if worlds, err = api.ReadWorlds.Call(ctx, c.reader, p.Name); err == nil {
			plan, err = p.World(now, req.World, worlds)
		}
	case req.Plugin != "":
		plan, err = p.Plugin(now, plugin.IDOf(req.Plugin))
	default:
		plan = p.Everything(now)
	}
	if err != nil {
		return api.Card{}, err
	}
	return c.proposeBack(ctx, now, p, plan)
}

// undoable returns an operation, and its restore point if that is still there.
func undoable(tx *store.Tx, id string) (operation.Operation, *point.Point, error) {
	op, err := findOperation(tx, id)
	if p, gone := findPoint(tx, op.ID); gone == nil && p.UUID == op.PointUUID {
		return op, &p, err
	}
	return op, nil, err
}

func (c *core) undoChoices(_ context.Context, id string) (extents []point.Extent, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		op, before, err := undoable(tx, id)
		if err == nil {
			extents, err = op.Extents(before != nil)
		}
		return err
	})
	return extents, err
}

func (c *core) proposeUndo(ctx context.Context, req api.Undo) (api.Card, error) {
	var (
		plan point.Plan
		from point.Point
		now  plugin.Deployment
	)
	err := c.store.View(func(tx *store.Tx) error {
		op, before, err := undoable(tx, req.ID)
		if err := cmp.Or(unlocked(tx), err); err != nil {
			return err
		}
		if now = tx.State().Deployment; before != nil {
			from = *before
		}
		plan, err = op.Undo(req.Extent, before, now)
		return err
	})
	if err != nil {
		return api.Card{}, err
	}
	return c.proposeBack(ctx, now, from, plan)
}

// proposeBack freezes a plan that was made for now, with all that it loses.
func (c *core) proposeBack(ctx context.Context, now plugin.Deployment, from point.Point, plan point.Plan) (api.Card, error) {
	preflight, err := c.checkBack(ctx, now, from, plan)
	if err == nil && plan.Server != nil {
		err = c.supply(ctx, *plan.Server) // now, and not in the downtime
	}
	if err != nil {
		return api.Card{}, err
	}
	var i intent.Intent
	err = c.commit(func(tx *change) (err error) {
		if tx.State().Deployment.Generation != now.Generation {
			return fault.New(fault.IntentStale, "the server changed meanwhile").WithHint("try again")
		}
		i, err = c.freeze(tx, intent.Frozen{Changes: plan.Changes, Server: plan.Server, Restore: plan.Restore, Preflight: preflight})
		return err
	})
	if err != nil {
		return api.Card{}, err
	}
	return c.showIntent(ctx, i.Frozen.ID)
}

func (c *core) checkBack(ctx context.Context, now plugin.Deployment, from point.Point, plan point.Plan) (preflight plugin.Preflight, err error) {
	switch {
	case plan.Restore.Whole(): // it ran as it is, or is the owner's to mend
		preflight, err = now.Check(nil)
	case plan.Server != nil:
		preflight, err = now.CheckServer(*plan.Server)
	default:
		var loading plugin.Loading
		if loading, err = ask(ctx, c.reader, api.ReadLoading); err == nil {
			preflight, err = now.CheckUnder(loading, plan.Changes)
		}
	}
	if err != nil {
		return preflight, err
	}
	losses, err := c.losses(ctx, from, plan.Restore)
	if err != nil {
		return preflight, err
	}
	preflight.Warnings = append(losses, preflight.Warnings...)

	outside, err := api.ReadDatabases.Call(ctx, c.reader, now.IDs())
	for _, db := range outside {
		id := plugin.IDOf(db.Plugin)
		if slices.Contains(plugin.Incoming(plan.Changes), id) {
			preflight.Outside = append(preflight.Outside, db)
		}
		if plan.Restore.Covers(db.File) {
			preflight.Warnings = append(preflight.Warnings, fmt.Sprintf("what %s keeps in %s does not go back", db.Plugin, db.Kind))
		}
	}
	return preflight, err
}

// losses says what play is lost, and what changes for who may play.
func (c *core) losses(ctx context.Context, from point.Point, r *point.Restore) ([]string, error) {
	const rostersStay = "operators, bans and the whitelist stay as they are"
	if r == nil {
		return []string{"the data stays as the later version left it, which the earlier may not read"}, nil
	}
	losses := []string{r.Loss(time.Now())}
	if from.Origin == point.Import {
		losses = []string{"the whole present server gives way, with all its play"}
	} else if !from.Clean && !from.Live && from.Origin != point.Backup {
		losses = append(losses, from.Name+" is of a server that was not seen to stop cleanly")
	}
	if !r.Whole() {
		return append(losses, rostersStay), nil
	}
	changes, err := api.ReadRosters.Call(ctx, c.reader, r.Point)
	same := true
	for _, change := range changes {
		if !change.Same() {
			losses, same = append(losses, change.String()), false
		}
	}
	if same {
		losses = append(losses, rostersStay)
	}
	return losses, err
}
