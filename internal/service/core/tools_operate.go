package core

import (
	"cmp"
	"context"

	"gar/internal/chore"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verb"
)

func (c *core) offerChores(tools toolbox) {
	offer(tools, tool.RunCommand, c.runCommand)
	offer(tools, tool.RequestAccess, c.requestAccess)
	offer(tools, tool.GetRequest, c.getRequest)
}

// facts gathers what the decision on a session's command rests on. It spends nothing.
func (c *core) facts(ctx context.Context, s session.Session, command verb.Command) verb.Facts {
	facts := verb.Facts{Scope: s.Scope, Unreadable: "it was not read"}
	_ = c.store.View(func(tx *store.Tx) error { // without the journal there is no grant
		grant, _ := c.openChores(tx).GrantFor(s.ID, command.Verb, c.moment())
		facts.Grant = grant.ID()
		return nil
	})
	if command.Reading.Kind == "" || verb.Decide(command, facts).Source != verb.ByReading {
		return facts
	}
	v := c.look(ctx)
	if !v.serving() {
		facts.Unreadable = v.unready()
	} else if reading := c.read(ctx, v.process(), command.Reading); reading.OK() {
		facts.Before, facts.Unreadable = reading.Value, ""
	} else {
		facts.Unreadable = string(reading.ReasonCode)
	}
	return facts
}

// denial returns the refusal of a command, with all of its trace.
func denial(t verb.Trace) error {
	return fault.New(t.Code, "%s (decision: %s; source: %s; verb: %s)", t.Reason, t.Decision, t.Source, cmp.Or(t.Verb, "none")).WithHint("%s", t.Next)
}

func (c *core) runCommand(ctx context.Context, s session.Session, in tool.Command) (tool.Ran, error) {
	if in.DryRun {
		return c.dryRun(ctx, s, in.Command), nil
	}
	r, err := c.runAsked(ctx, s, chore.Ask{ClientRequestID: in.ClientRequestID, Rationale: in.Rationale, Command: in.Command})
	return tool.Ran{Trace: r.Trace, Line: r.Frozen.Line, Request: new(tool.RequestOf(r))}, err
}

func (c *core) dryRun(ctx context.Context, s session.Session, typed string) tool.Ran {
	command, err := c.verbs().Match(typed)
	if err != nil {
		return tool.Ran{Trace: verb.Refused(err)}
	}
	_, unready := c.serves(ctx)
	return tool.Ran{
		Trace: verb.Decide(command, c.facts(ctx, s, command)), Line: command.Line,
		Obstacle: fault.From(cmp.Or(c.store.View(c.brokering), unready)),
	}
}

// runAsked answers a retry from the journal, whatever has become of the server and the catalogue.
func (c *core) runAsked(ctx context.Context, s session.Session, a chore.Ask) (r chore.Request, err error) {
	if err := a.Validate(); err != nil {
		return r, err
	}
	var again bool
	if err := c.store.View(func(tx *store.Tx) (err error) {
		r, again, err = c.repeated(tx, s.ID, a)
		return err
	}); again || err != nil {
		return r, err
	}
	command, err := c.verbs().Match(a.Command)
	if err != nil {
		return r, denial(verb.Refused(err))
	}
	if trace := verb.Decide(command, verb.Facts{Scope: s.Scope}); trace.Decision == verb.Deny {
		return r, denial(trace)
	}
	if err := c.store.View(c.brokering); err != nil {
		return r, err
	}
	return c.broker(ctx, func() (r chore.Request, send bool, _ error) {
		facts := c.facts(ctx, s, command)
		err := c.commit(func(tx *change) (err error) {
			if r, again, err = c.repeated(tx.Tx, s.ID, a); again || err != nil {
				return err
			}
			r, err = c.admitCommand(tx, s.ID, a, command, facts)
			return cmp.Or(err, ctx.Err())
		})
		return r, !again && r.Status == chore.Sending, err
	})
}

// admitCommand stores a new command, as held or as about to be sent. The use of
// a grant and the undo are in the same transaction, so neither can be lost.
func (c *core) admitCommand(tx *change, principal string, a chore.Ask, command verb.Command, facts verb.Facts) (chore.Request, error) {
	now, open := c.moment(), c.openChores(tx.Tx)
	grant, _ := open.GrantFor(principal, command.Verb, now)
	facts.Grant = grant.ID() // it may have been revoked since
	trace := verb.Decide(command, facts)
	r, err := chore.Freeze(chore.Frozen{
		ID: tx.NextChoreID(chore.CommandPrefix), Principal: principal, Ask: a, Verbs: []chore.Shown{chore.Show(command.Verb)},
		Line: command.Line, Sets: valueSetBy(command), Generation: tx.State().Deployment.Generation,
	}, trace, now)
	if err := cmp.Or(err, trace.Err(), c.brokering(tx.Tx)); err != nil {
		return r, err
	}

	if trace.Source == verb.ByGrant {
		tx.putChore(principal, "spend", grant.Spend(now))
	}
	if trace.Decision == verb.Provisional {
		line, err := command.Undo(facts.Before)
		if err != nil {
			return r, err
		}
		undo := chore.Undo{Before: facts.Before, Line: line, Check: chore.Value{Of: command.Check.Reading, Is: command.Check.Want}}
		earlier := open.UnsettledOn(r.Frozen.Sets)
		if r = r.Provisionally(undo, command.Verb.Deadline.Duration, earlier, now); earlier != nil {
			tx.putChore(itself, "supersede", earlier.Become(chore.Superseded, "a later command on the same value has taken its place", now))
		}
	}
	if trace.Decision != verb.Hold {
		r = r.Send(now)
	}
	if err := c.roomForChore(tx, r); err != nil {
		return r, err
	}
	tx.putChore(principal, string(trace.Decision)+" by "+string(trace.Source), r)
	return r, nil
}

func valueSetBy(command verb.Command) chore.Value {
	return chore.Value{Of: command.Reading, Is: command.Expect}
}

func (c *core) requestAccess(_ context.Context, s session.Session, in tool.AccessWish) (tool.Request, error) {
	a := chore.Ask{ClientRequestID: in.ClientRequestID, Rationale: in.Rationale, Verbs: in.Verbs}
	if err := a.Validate(); err != nil {
		return tool.Request{}, err
	}
	verbs, refusal := chore.Grantable(a, s.Scope, c.verbs())
	var r chore.Request
	err := c.commit(func(tx *change) (err error) {
		var again bool
		if r, again, err = c.repeated(tx.Tx, s.ID, a); again {
			return err
		} else if refusal != nil {
			return refusal
		}
		r, err = chore.Freeze(chore.Frozen{ID: tx.NextChoreID(chore.AccessPrefix), Principal: s.ID, Ask: a, Verbs: verbs}, chore.AccessTrace(), c.moment())
		if err := cmp.Or(err, c.roomForChore(tx, r)); err != nil {
			return err
		}
		tx.putChore(s.ID, "request", r)
		return nil
	})
	return tool.RequestOf(r), err
}

func (c *core) getRequest(ctx context.Context, s session.Session, in tool.RequestWait) (tool.Request, error) {
	limit, err := in.Limit()
	if err != nil {
		return tool.Request{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var r chore.Request
	err = c.awaitChange(ctx, func(tx *store.Tx) (bool, error) {
		stored, found := tx.Chore(in.Reference)
		if !found || stored.Frozen.Principal != s.ID {
			stored, found = tx.ChoreFor(s.ID, in.Reference)
		}
		if !found {
			return false, fault.New(fault.NotFound, "this session has no command or request for access %q", inert.Clip(in.Reference, 128)).
				WithHint("give the id from run_command or request_access, or your client_request_id")
		}
		r = c.standing(tx, stored)
		return r.Status.Ended() || r.Status == chore.Granted, nil
	})
	return tool.RequestOf(r), err
}
