package core

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/rehearsal"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verdict"
)

// findIntent returns an intent as it stands now.
func (c *core) findIntent(tx *store.Tx, id string) (intent.Intent, error) {
	i, found := tx.Intent(id)
	if !found {
		return i, errNoIntent(session.Owner, id)
	}
	return i.At(time.Now(), c.target(tx.State())), nil
}

// cards returns a function that makes the card of a stored intent.
func (c *core) cards(tx *store.Tx) func(intent.Intent) api.Card {
	state := tx.State()
	downtime := state.DowntimeMS
	if downtime == 0 && state.StartMS > 0 {
		downtime = state.StartMS + c.settings.Settle.Milliseconds()
	}
	return func(i intent.Intent) api.Card {
		author, _ := tx.Sessions().Get(i.Frozen.Principal)
		return api.Card{
			ID: i.Frozen.ID, Intent: i.At(time.Now(), c.target(state)), Author: author.Name,
			DowntimeMS: downtime, CountdownMS: c.settings.Countdown.Milliseconds(),
			Rehearsals: rehearsal.ForCard(tx.RehearsalsOf(i.Frozen.ID), i.Digest),
		}
	}
}

func (c *core) pendingCards(tx *store.Tx) []api.Card {
	cardOf := c.cards(tx)
	return slices.Collect(views(tx.PendingIntents(), func(i intent.Intent) (api.Card, bool) {
		card := cardOf(i)
		return card, card.Status == intent.AwaitingApproval
	}))
}

func (c *core) listIntents(_ context.Context, all bool) (cards []api.Card, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		if !all {
			cards = c.pendingCards(tx)
			return nil
		}
		cardOf := c.cards(tx)
		cards, _ = take(views(tx.Intents(), func(i intent.Intent) (api.Card, bool) { return cardOf(i), true }), tool.DefaultLimit)
		return nil
	})
	return cards, err
}

func (c *core) showIntent(_ context.Context, id string) (card api.Card, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		i, err := c.findIntent(tx, id)
		card = c.cards(tx)(i)
		return err
	})
	return card, err
}

// ownerPropose freezes the owner's own change, which is then approved like any other.
func (c *core) ownerPropose(ctx context.Context, request intent.Request) (api.Card, error) {
	if err := request.Validate(); err != nil {
		return api.Card{}, err
	}
	if err := c.store.View(unlocked); err != nil {
		return api.Card{}, err
	}
	owner := session.Session{ID: session.Owner, Scope: session.Scope{AllPlugins: true, Actions: plugin.Actions()}}
	i, err := c.propose(ctx, owner, request)
	if err != nil {
		return api.Card{}, err
	}
	return c.showIntent(ctx, i.Frozen.ID)
}

// freeze stores an intent of the owner's that no agent could make, on the
// appliance as it is in tx.
func (c *core) freeze(tx *change, f intent.Frozen) (intent.Intent, error) {
	f.ID, f.Principal, f.Target = tx.NextIntentID(), session.Owner, c.target(tx.State())
	f.Request.ClientRequestID = cmp.Or(f.Request.ClientRequestID, rand.Text())
	i, err := intent.Freeze(f, time.Now())
	tx.PutIntent(i)
	tx.recordIntent(session.Owner, "propose", i)
	return i, cmp.Or(err, unlocked(tx.Tx))
}

// recordIntent queues the evidence of a decision on i, which says all that i changes.
func (c *change) recordIntent(by, action string, i intent.Intent) {
	c.record("intent", intentEvent(by, action, i, audit.Change(i.Frozen)))
}

func intentEvent(by, action string, i intent.Intent, words string) evidence.Event {
	return evidence.Event{
		AgentID: by, Action: action, Decision: string(i.Status), DecisionID: i.Digest,
		TraceID: i.Frozen.ID, ResourceType: "intent", ResourceID: i.Frozen.ID, Risk: words,
	}
}

// decide stores the owner's decision on i.
func (c *change) decide(action string, i intent.Intent, status intent.Status) tool.Intent {
	i.Status = status
	c.PutIntent(i)
	c.recordIntent(session.Owner, action, i)
	return tool.IntentOf(i)
}

// approval returns the operation that a decision starts, or that an earlier
// approval of the same intent started.
func (c *core) approval(tx *store.Tx, d api.Decision) (_ intent.Intent, _ operation.Operation, fresh bool, _ error) {
	i, err := c.findIntent(tx, d.ID)
	if err == nil {
		err = i.Named(d.Digest)
	}
	if err != nil {
		return i, operation.Operation{}, false, err
	}
	op, started := tx.Operations().Get(operation.IDFor(d.ID))
	if started && !revoked(tx, &op) {
		return i, op, false, nil
	}
	state, now := tx.State(), time.Now()
	if err := cmp.Or(i.Approvable(now), c.sessionIn(tx, i.Frozen.Principal).Suspended(), c.permitted(state, i), d.Schedule.Validate(now)); err != nil {
		return i, op, false, err
	}
	return i, c.operationFor(i, state, d), true, unlocked(tx)
}

// operationFor returns the operation that carries out i on the owner's terms.
func (c *core) operationFor(i intent.Intent, state store.State, terms api.Decision) operation.Operation {
	f := i.Frozen
	return operation.Operation{
		ID: operation.IDFor(f.ID), IntentID: f.ID, Status: operation.Queued,
		BootID: c.bootID, ApprovedAt: time.Now().UTC(), Schedule: terms.Schedule, RollBackInDoubt: terms.RollBackInDoubt,
		Wanted: state.Wanted, Before: state.Deployment, Changes: f.Changes, Server: f.Server, Restore: f.Restore,
		Outside:      f.Preflight.Outside,
		Verification: verdict.Report{Status: verdict.NotStarted},
	}
}

// admit stores an operation that has just been approved.
func (c *change) admit(op *operation.Operation) error {
	state := c.State()
	err := state.Admit(op)
	c.SetState(state)
	c.Operations().Put(op.ID, *op)
	return err
}

// approve queues the operation, with the lock unless it is for later. It observes the server
// first, so that an approval is not used up on a change that cannot begin.
func (c *core) approve(ctx context.Context, d api.Decision) (tool.Operation, error) {
	var (
		i     intent.Intent
		op    operation.Operation
		fresh bool
	)
	err := c.store.View(func(tx *store.Tx) (err error) {
		i, op, fresh, err = c.approval(tx, d)
		return err
	})
	if err != nil || !fresh {
		return tool.OperationOf(op), err
	}
	obstacle := c.changeable(ctx, c.look(ctx), &op)

	err = c.commit(func(tx *change) (err error) {
		if i, op, fresh, err = c.approval(tx.Tx, d); err != nil || !fresh {
			return err
		}
		i.Status = intent.Approved
		tx.PutIntent(i)
		tx.record("intent", intentEvent(session.Owner, "approve", i, audit.Terms(op)+": "+audit.Change(i.Frozen)))
		return cmp.Or(tx.admit(&op), obstacle)
	})
	c.sign()
	return tool.OperationOf(op), err
}

func (c *core) reject(_ context.Context, d api.Decision) (result tool.Intent, _ error) {
	err := c.commit(func(tx *change) error {
		i, err := c.findIntent(tx.Tx, d.ID)
		if err != nil {
			return err
		}
		if err := i.Named(d.Digest); err != nil {
			return err
		}
		status := intent.Rejected
		if i.Frozen.Principal == session.Owner {
			status = intent.Cancelled
		}
		result = tx.decide("reject", i, status)
		return i.Waiting()
	})
	return result, err
}

// revoke withdraws an intent, approved or not, until a jar may have been replaced.
func (c *core) revoke(_ context.Context, d api.Decision) (result tool.Intent, _ error) {
	err := c.commitAnyway(func(tx *change) error {
		i, err := c.findIntent(tx.Tx, d.ID)
		if err == nil && d.Digest != "" {
			err = i.Named(d.Digest)
		}
		if err != nil {
			return err
		}
		result = tx.decide("revoke", i, intent.Revoked)
		op, started := tx.Operations().Get(operation.IDFor(d.ID))
		switch {
		case !started:
			return i.Waiting()
		case !op.Revocable():
			return fault.New(fault.RecoveryUnsafe, "it is too late to revoke %s: %s is %s", d.ID, op.ID, op.Status).
				WithHint("to go back afterwards: garctl operation undo %s", op.ID)
		}
		return nil
	})
	return result, err
}
