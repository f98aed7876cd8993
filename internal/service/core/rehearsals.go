package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/intent"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

func (c *core) offerRehearsals(tools toolbox) {
	view := func(r api.Rehearsal, err error) (tool.Rehearsal, error) {
		r.Failure = hideFilesIn(r.Failure)
		return tool.RehearsalOf(r.Run, r.Position), err
	}
	offer(tools, tool.RehearseChange, func(ctx context.Context, s session.Session, in tool.Rehearse) (tool.Rehearsal, error) {
		return view(c.askRehearsal(ctx, s.ID, in))
	})
	offer(tools, tool.GetRehearsal, func(ctx context.Context, s session.Session, in tool.RehearsalWait) (tool.Rehearsal, error) {
		limit, err := in.Limit()
		if err != nil {
			return tool.Rehearsal{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		return view(c.awaitRehearsal(ctx, s.ID, in.ID, func(api.Rehearsal) bool { return false }))
	})
	offer(tools, tool.CancelRehearsal, func(_ context.Context, s session.Session, in tool.RehearsalID) (tool.Rehearsal, error) {
		return view(c.cancelRehearsal(s.ID, in.ID))
	})
}

func (c *core) ownRehearsals(mux rpc.Mux) {
	own(c, mux, api.RehearsalBegin, func(ctx context.Context, in tool.Rehearse) (api.Rehearsal, error) {
		return c.askRehearsal(ctx, session.Owner, in)
	})
	own(c, mux, api.RehearsalWatch, func(ctx context.Context, seen api.Sighting) (api.Rehearsal, error) {
		return c.awaitRehearsal(ctx, session.Owner, seen.ID, func(r api.Rehearsal) bool { return r.Sighting() != seen })
	})
	own(c, mux, api.RehearsalCancel, func(_ context.Context, id string) (api.Rehearsal, error) {
		return c.cancelRehearsal(session.Owner, id)
	})
	own(c, mux, api.RehearsalList, c.listRehearsals)
	own(c, mux, api.RehearsalLogs, c.rehearsalLogs)
}

// sees reports whether a principal may know of what another owns.
func sees(principal, owner string) bool { return principal == owner || principal == session.Owner }

func findRehearsal(tx *store.Tx, principal, id string) (api.Rehearsal, error) {
	r, found := tx.Rehearsal(id)
	switch id = inert.Clip(id, 128); {
	case found && sees(principal, r.Principal):
		return api.Rehearsal{Run: r, Position: tx.RehearsalQueue().Position(r.ID)}, nil
	case principal == session.Owner:
		return api.Rehearsal{}, fault.New(fault.NotFound, "there is no rehearsal %q", id).WithHint("garctl intent rehearsal list")
	}
	return api.Rehearsal{}, fault.New(fault.NotFound, "this session has no rehearsal %q", id).
		WithHint("rehearse_change gives the rehearsal_id for an intent_id, and is safe to repeat")
}

// askRehearsal queues a run, or returns the one that already answers the request.
// It refuses at once if the machine has no room for one, and no clone is there to give any back.
func (c *core) askRehearsal(ctx context.Context, principal string, in tool.Rehearse) (run api.Rehearsal, _ error) {
	var noRoom error
	if c.rehearsals.busy.Load() == 0 {
		_, noRoom = c.roomToRehearse(ctx, 0)
	}
	err := c.commit(func(tx *change) (err error) {
		now := time.Now().UTC()
		i, found := tx.Intent(in.IntentID)
		if !found || !sees(principal, i.Frozen.Principal) {
			return errNoIntent(principal, in.IntentID)
		}
		for _, r := range tx.RehearsalsOf(in.IntentID) {
			if sees(principal, r.Principal) && r.Answers(now, in.Again) {
				run, err = findRehearsal(tx.Tx, principal, r.ID)
				return err
			}
		}

		r := rehearsal.Run{Principal: principal, IntentID: in.IntentID, Digest: i.Digest, Status: rehearsal.Queued, AskedAt: now}
		r.Round, err = tx.RehearsalQueue().Admit(principal, rehearsal.UsageBefore(r, tx.Rehearsals()))
		if err := cmp.Or(c.rehearsable(tx.Tx, r), unlocked(tx.Tx), err, noRoom); err != nil {
			return err
		}
		r.ID = tx.NextRehearsalID()
		tx.putRehearsal(principal, "ask", r)
		run, err = findRehearsal(tx.Tx, principal, r.ID)
		return cmp.Or(err, c.pruneRehearsals(tx))
	})
	return run, err
}

func errNoIntent(principal, id string) error {
	if principal == session.Owner {
		return fault.New(fault.NotFound, "there is no intent %q", id).WithHint("garctl intent list")
	}
	return fault.New(fault.NotFound, "this session has no intent %q", inert.Clip(id, 128)).
		WithHint("propose_plugin_change gives an intent_id, and get_recent_changes lists them")
}

// rehearsable returns nil for as long as r may run, and its result is of any use.
func (c *core) rehearsable(tx *store.Tx, r rehearsal.Run) error {
	if c.settings.Rehearsals.Slots == 0 {
		return fault.New(fault.PreconditionUnavailable, "the owner has turned rehearsals off").
			WithHint("the owner turns them on with: garctl settings unset rehearsals.slots")
	}
	if s, found := tx.Sessions().Get(r.Principal); found {
		if err := cmp.Or(s.Live(time.Now()), c.withdrawn(tx, s.ID)); err != nil {
			return err
		}
	}
	i, err := c.findIntent(tx, r.IntentID)
	if err != nil {
		return err
	}
	f := i.Frozen
	if i.Status == intent.Approved || i.Status == intent.Consumed {
		return fault.New(fault.InvalidRequest, "%s is already approved, so it is too late to rehearse it", f.ID)
	}
	if !rehearsal.Suits(f) {
		return fault.New(fault.InvalidRequest, "%s is a restore or a restart, and only a change of jars can be rehearsed", f.ID)
	}
	for _, change := range f.Changes {
		if change.To == nil {
			continue
		}
		// The owner may have taken that back since the proposal.
		if a, _ := tx.Artifacts().Get(change.To.ID()); !a.Trusted {
			return fault.New(fault.ApprovalRequired, "the owner has not trusted the source of %s, and no clone runs it until then", change.To)
		}
	}
	return cmp.Or(i.Waiting(), i.Named(r.Digest))
}

// awaitRehearsal returns a run once it has ended or is far enough, or ctx has ended.
func (c *core) awaitRehearsal(ctx context.Context, principal, id string, enough func(api.Rehearsal) bool) (r api.Rehearsal, _ error) {
	err := c.awaitChange(ctx, func(tx *store.Tx) (_ bool, err error) {
		r, err = findRehearsal(tx, principal, id)
		return !r.Status.Active() || enough(r), err
	})
	return r, err
}

func (c *core) cancelRehearsal(principal, id string) (r api.Rehearsal, _ error) {
	err := c.commitAnyway(func(tx *change) (err error) {
		if r, err = findRehearsal(tx.Tx, principal, id); err == nil && r.Status.Active() {
			why := fault.New(fault.ApprovalRevoked, "%s cancelled it", principal)
			r = api.Rehearsal{Run: tx.endRehearsal(principal, r.Run, rehearsal.Cancelled, why)}
		}
		return err
	})
	return r, err
}

// endRehearsalsOf cancels all of a session's runs. Their clones and slots are
// reclaimed as soon as c commits.
func (c *change) endRehearsalsOf(sessionID string, why error) {
	for _, r := range c.RehearsalQueue() {
		if r.Principal == sessionID {
			c.endRehearsal(itself, r, rehearsal.Cancelled, why)
		}
	}
}

func (c *change) endRehearsal(by string, r rehearsal.Run, status rehearsal.Status, why error) rehearsal.Run {
	r.Status, r.Phase, r.Failure, r.EndedAt = status, "", fault.From(why), time.Now().UTC()
	c.putRehearsal(by, "end", r)
	return r
}

// putRehearsal stores r, and queues evidence that its intent's digest ties to every jar's hash.
func (c *change) putRehearsal(by, action string, r rehearsal.Run) {
	c.PutRehearsal(r)
	event := evidence.Event{
		AgentID: by, Action: action, Decision: r.Outcome(), DecisionID: r.Digest,
		TraceID: r.IntentID, ResourceType: "rehearsal", ResourceID: r.ID,
	}
	if r.Failure != nil {
		event.ReasonCode, event.Risk = string(r.Failure.Code), audit.Text(r.Failure.Message)
	}
	if r.Result != nil {
		event.ResourceID += ": " + audit.Text(r.Result.Summary())
	}
	c.record("rehearsal", event)
}

func (c *core) pruneRehearsals(tx *change) error {
	forget, forgetLogs := rehearsal.Retain(slices.Collect(tx.Rehearsals()), time.Now(), func(id string) bool {
		i, _ := c.findIntent(tx.Tx, id)
		return i.Status == intent.AwaitingApproval
	})
	for _, r := range forget {
		tx.DeleteRehearsal(r)
	}
	for _, r := range forgetLogs {
		tx.RehearsalLogs().Delete(r.ID)
	}
	return tx.Err()
}

func (c *core) listRehearsals(context.Context, rpc.None) (list []api.Rehearsal, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		queue := tx.RehearsalQueue()
		for r := range tx.Rehearsals() {
			if len(list) < tool.DefaultLimit || r.Status.Active() {
				list = append(list, api.Rehearsal{Run: r, Position: queue.Position(r.ID)})
			}
		}
		return nil
	})
	return list, err
}

func (c *core) rehearsalLogs(_ context.Context, id string) (logs rehearsal.Logs, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		r, err := findRehearsal(tx, session.Owner, id)
		var kept bool
		if logs, kept = tx.RehearsalLogs().Get(id); err == nil && !kept {
			return fault.New(fault.NotFound, "%s is %s, and has no log: one is kept once its clone has run, for the latest rehearsals", id, r.Status)
		}
		return err
	})
	return logs, err
}
