package core

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/chore"
	"gar/internal/observe"
	"gar/internal/store"
)

// forgetEvery is how often old requests are looked for.
const forgetEvery = time.Hour

// tendChores keeps every request's deadline until ctx ends. It works from the
// journal alone, so it does the same after a crash or a reboot as before.
func (c *core) tendChores(ctx context.Context) {
	var (
		released string
		forgot   time.Time
	)
	for ctx.Err() == nil {
		changed := c.changed()
		state, err := c.state()
		if err == nil && (state.Released != released || time.Since(forgot) > forgetEvery) {
			if err = c.revisitChores(); err == nil {
				released, forgot = state.Released, time.Now()
			}
		}
		if err = errors.Join(err, c.settleChores(ctx)); err != nil && ctx.Err() == nil {
			slog.Error("commands will be settled later", "error", err)
			changed = nil
		}
		select {
		case <-changed:
		case <-time.After(tick):
		case <-ctx.Done():
		}
	}
}

var errNoChores = errors.New("no session has used the console")

// revisitChores goes through those that have ended. It owes again the undos
// that the latest restore may have lost, and forgets what is old.
func (c *core) revisitChores() error {
	err := c.commitAnyway(func(tx *change) error {
		all, now := tx.Chores(), c.moment()
		if len(all) == 0 {
			return errNoChores
		}
		if op, _ := tx.Operations().Get(tx.State().Released); op.Restore != nil {
			tx.reviseChores(all, "revive", func(r chore.Request) chore.Request { return r.AfterRestore(op.ID, op.ReleasedAt, op.Restore, now) })
		}
		for _, r := range all {
			if r, _ = tx.Chore(r.ID()); r.Older(chore.Memory, now) {
				tx.DeleteChore(r)
			}
		}
		return nil
	})
	if errors.Is(err, errNoChores) {
		return nil
	}
	return err
}

// settleChores does all that is due.
func (c *core) settleChores(ctx context.Context) (err error) {
	if c.anyChore(func(tx *store.Tx, r chore.Request) bool {
		return r.Status == chore.Sending || c.standing(tx, r).Status != r.Status
	}) {
		err = c.catchUpChores()
	}
	var open chore.Requests
	err = errors.Join(err, c.store.View(func(tx *store.Tx) error {
		open = tx.OpenChores()
		return nil
	}))
	now := c.moment()
	c.warnings.set("undo", open.Overdue(now))
	if !slices.ContainsFunc(open, func(r chore.Request) bool { return r.Due(now) || r.Status == chore.Undone }) {
		return err
	}
	run, unready := c.serves(ctx)
	if unready != nil {
		return err // an undo waits for the server, and is warned of if that takes long
	}
	for _, r := range open {
		if r.Due(now) || r.During(run.RunID, now).Undo != r.Undo {
			err = errors.Join(err, c.settleChore(ctx, r.ID()))
		}
	}
	return err
}

// catchUpChores stores what has lapsed, and what a crash left half sent.
func (c *core) catchUpChores() error {
	c.process.Lock()
	defer c.process.Unlock()
	return c.commitAnyway(func(tx *change) error {
		c.lapseChores(tx)
		tx.reviseChores(tx.OpenChores(), "recover", func(r chore.Request) chore.Request {
			if r.Status == chore.Sending {
				return r.Delivered(false, c.moment())
			}
			return r
		})
		return nil
	})
}

// settleChore takes one step toward keeping or undoing a command. It needs
// neither the command's session nor the gates: it takes an agent's doing away.
func (c *core) settleChore(ctx context.Context, id string) error {
	c.process.Lock()
	defer c.process.Unlock()
	run, unready := c.serves(ctx)
	card, err := c.showChore(ctx, id)
	if err != nil || unready != nil {
		return err
	}
	stored := card.Request
	r, send := stored.During(run.RunID, c.moment()), false
	if r.Due(c.moment()) {
		r, send = r.Settle(c.sight(ctx, run, r), c.moment())
	}
	if r.Status == stored.Status && r.Undo == stored.Undo {
		return nil
	}
	err = c.commit(func(tx *change) error {
		if latest, _ := tx.Chore(id); latest.Status != stored.Status || latest.Deadline != stored.Deadline || unlocked(tx.Tx) != nil {
			send = false // the owner has been quicker than the reading
		} else if r.Output, r.TookEffect = latest.Output, latest.TookEffect; send || r.Status != stored.Status {
			tx.putChore(itself, "settle", r)
		} else {
			tx.PutChore(r)
		}
		return nil
	})
	if err != nil || !send {
		return err
	}
	return tell(ctx, c.exec, api.ExecCommand, r.Undo.Line)
}

func (c *core) sight(ctx context.Context, run observe.Process, r chore.Request) chore.Seen {
	seen := chore.Seen{Run: run.RunID}
	if r.Status == chore.Provisional {
		seen.Check = c.read(ctx, run, r.Undo.Check.Of)
	}
	seen.Value = c.read(ctx, run, r.Frozen.Sets.Of)
	return seen
}
