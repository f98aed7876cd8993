package core

import (
	"cmp"
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/chore"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verb"
)

// revertPatience is how long the owner's revert waits to see the value go back.
const revertPatience = 10 * time.Second

func (c *core) ownChores(mux rpc.Mux) {
	own(c, mux, api.AccessList, c.listChores)
	own(c, mux, api.AccessShow, c.showChore)
	own(c, mux, api.AccessApprove, c.approveChore)
	own(c, mux, api.AccessDeny, c.denyChore)
	own(c, mux, api.AccessRevoke, c.revokeChore)
	own(c, mux, api.ProvisionalConfirm, c.confirmChore)
	own(c, mux, api.ProvisionalRevert, c.revertChore)
}

// choreIn returns a request as it stands now.
func (c *core) choreIn(tx *store.Tx, id string) (chore.Request, error) {
	r, found := tx.Chore(id)
	if !found {
		return r, fault.New(fault.NotFound, "there is no command or request for access %q", id).WithHint("garctl access list --all")
	}
	return c.standing(tx, r), nil
}

func (c *core) choreCard(tx *store.Tx, r chore.Request) api.Chore {
	return api.Chore{ID: r.ID(), Author: c.sessionIn(tx, r.Frozen.Principal).Name, Request: r}
}

func (c *core) showChore(_ context.Context, id string) (card api.Chore, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		r, err := c.choreIn(tx, id)
		card = c.choreCard(tx, r)
		return err
	})
	return card, err
}

func (c *core) listChores(_ context.Context, all bool) (cards []api.Chore, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		requests := tx.OpenChores()
		if all {
			requests = tx.Chores()
			requests = requests[max(0, len(requests)-tool.DefaultLimit):]
		}
		for _, r := range requests {
			if r = c.standing(tx, r); all || !r.Status.Ended() {
				cards = append(cards, c.choreCard(tx, r))
			}
		}
		return nil
	})
	return cards, err
}

func (c *core) countChores(tx *store.Tx) api.Chores {
	open := c.openChores(tx)
	grants := open.Where(func(r chore.Request) bool { return r.Status == chore.Granted })
	return api.Chores{Waiting: len(open.Waiting()), Provisional: len(open.Unsettled()), Grants: len(grants)}
}

// decideChore stores, with commit, what the owner's decision f makes of a request.
func (c *core) decideChore(commit func(func(*change) error) error, id, action string, f func(*store.Tx, chore.Request) (chore.Request, error)) (card api.Chore, _ error) {
	err := commit(func(tx *change) error {
		r, err := c.choreIn(tx.Tx, id)
		if err != nil {
			return err
		}
		if r, err = f(tx.Tx, r); err != nil {
			return err
		}
		tx.putChore(session.Owner, action, r)
		card = c.choreCard(tx.Tx, r)
		return nil
	})
	return card, err
}

// approveChore looks in no catalogue: what is sent or granted is what was frozen.
func (c *core) approveChore(ctx context.Context, a api.Allowance) (api.Chore, error) {
	defer c.sign()
	approvable := func(tx *store.Tx, r chore.Request) error {
		state := tx.State()
		return cmp.Or(r.Named(a.Digest), r.Undecided(), a.Terms.Fit(r), state.Qualification.Qualified(c.target(state).Tuple))
	}
	card, err := c.showChore(ctx, a.ID)
	if err = cmp.Or(err, c.store.View(func(tx *store.Tx) error { return approvable(tx, card.Request) })); err != nil {
		return card, err
	}
	if !card.IsCommand() {
		return c.decideChore(c.commit, a.ID, "approve", func(tx *store.Tx, r chore.Request) (chore.Request, error) {
			return r.Grant(a.Terms, c.moment()), approvable(tx, r)
		})
	}
	card.Request, err = c.broker(ctx, func() (chore.Request, bool, error) {
		approved, err := c.decideChore(c.commit, a.ID, "approve", func(tx *store.Tx, r chore.Request) (chore.Request, error) {
			return r.Send(c.moment()), cmp.Or(approvable(tx, r), unlocked(tx), verb.Permitted(r.Frozen.Line))
		})
		return approved.Request, true, err
	})
	return card, err
}

func (c *core) denyChore(_ context.Context, id string) (api.Chore, error) {
	return c.decideChore(c.commitAnyway, id, "deny", func(_ *store.Tx, r chore.Request) (chore.Request, error) {
		return r.Become(chore.Rejected, "the owner said no", c.moment()), r.Undecided()
	})
}

func (c *core) revokeChore(_ context.Context, id string) (api.Chore, error) {
	return c.decideChore(c.commitAnyway, id, "revoke", func(_ *store.Tx, r chore.Request) (chore.Request, error) {
		if r = r.Withdraw("the owner revoked it", c.moment()); r.Status != chore.Revoked {
			return r, fault.New(fault.InvalidRequest, "%s is %s, so there is nothing to revoke", id, r.Status).
				WithHint("garctl access list, or for a provisional command: garctl provisional revert")
		}
		return r, nil
	})
}

func (c *core) confirmChore(_ context.Context, id string) (api.Chore, error) {
	return c.decideChore(c.commit, id, "confirm", func(_ *store.Tx, r chore.Request) (chore.Request, error) { return r.Confirm(c.moment()) })
}

func (c *core) revertChore(ctx context.Context, id string) (api.Chore, error) {
	card, err := c.decideChore(c.commit, id, "revert", func(_ *store.Tx, r chore.Request) (chore.Request, error) { return r.Revert(c.moment()) })
	if _, unready := c.serves(ctx); err != nil || unready != nil {
		return card, err
	}
	ctx, cancel := context.WithTimeout(ctx, revertPatience)
	defer cancel()
	err = c.awaitChange(ctx, func(tx *store.Tx) (_ bool, err error) {
		card.Request, err = c.choreIn(tx, id)
		return card.Status != chore.Undoing, err
	})
	return card, err
}
