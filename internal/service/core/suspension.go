package core

import (
	"context"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/operation"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

// suspend is the kill switch. It only removes access, so it takes effect before
// the evidence and the journal are written, and even if neither can be.
func (c *core) suspend(which api.Selection, automatic bool) (api.Switched, error) {
	c.switches.throwing.Lock()
	defer c.switches.throwing.Unlock()
	before, err := c.selected(which)
	if err != nil {
		return before, err
	}
	for _, s := range before.Sessions {
		if s.Suspension != nil {
			continue
		}
		e := evidence.Entry{Name: "owner", Event: ownerEvent("agent.suspend", s.ID)}
		if automatic {
			e.Name, e.Event.AgentID = "session", itself
		}
		s.Suspension = &session.Suspension{At: time.Now().UTC(), Automatic: automatic}
		c.cutOff(s, s.Suspended())
		c.switches.unsaved, c.switches.unrecorded = append(c.switches.unsaved, s.ID), append(c.switches.unrecorded, begun(e))
	}
	unsaved := c.saveThrown()
	after, err := c.selected(which)
	after.Unsaved = fault.From(unsaved)
	return after, err
}

// cutOff ends the calls of a session, and then the downloads that they began.
func (c *core) cutOff(s session.Session, why error) {
	c.switches.cut(s, why)
	c.catalog.stagings.endAllOf(s.ID)
	c.catalog.refreshes.endAllOf(s.ID)
}

// saveSuspensions gives the journal those that it could not take before.
func (c *core) saveSuspensions() {
	c.switches.throwing.Lock()
	defer c.switches.throwing.Unlock()
	_ = c.saveThrown() // it warns
}

// saveThrown is saveSuspensions for a caller that holds the switch.
func (c *core) saveThrown() (err error) {
	if len(c.switches.unsaved) > 0 {
		err = c.commitAnyway(func(tx *change) error {
			tx.entries = slices.Clone(c.switches.unrecorded)
			for _, id := range c.switches.unsaved {
				s := c.sessionIn(tx.Tx, id)
				tx.Sessions().Put(id, s)
				tx.endRehearsalsOf(id, s.Suspended())
			}
			c.lapseChores(tx)
			return nil
		})
	}
	if err == nil {
		c.switches.unsaved, c.switches.unrecorded = nil, nil
	} else {
		// It is in force all the same, so the log gets it without a commit.
		c.switches.unrecorded = slices.DeleteFunc(c.switches.unrecorded, func(e evidence.Entry) bool { return c.record(e.Name, e.Event) == nil })
		err = fault.New(fault.JournalUnavailable, "a suspension is in force but not saved yet, so a restart would lift it: %v", err).WithHint("garctl doctor")
	}
	c.warnings.set("suspension", err)
	return err
}

// resume gives access, so it needs both the evidence and the journal.
func (c *core) resume(_ context.Context, which api.Selection) (api.Switched, error) {
	c.switches.throwing.Lock()
	defer c.switches.throwing.Unlock()
	before, err := c.selected(which)
	if err != nil {
		return before, err
	}
	resumed := slices.DeleteFunc(before.Sessions, func(s session.Session) bool { return s.Suspension == nil })
	if err := c.saveThrown(); err != nil {
		return api.Switched{}, err
	}
	err = c.commit(func(tx *change) error {
		for _, s := range resumed {
			s, _ = tx.Sessions().Get(s.ID)
			s.Suspension = nil
			tx.Sessions().Put(s.ID, s)
			tx.recordOwner("agent.resume", s.ID)
		}
		return nil
	})
	if err != nil {
		return api.Switched{}, err
	}
	for _, s := range resumed {
		c.quotas.edit(s.ID, func(q *quota) { q.strikes = nil })
		c.switches.mend(s.ID)
	}
	return c.selected(which)
}

// selected returns the sessions that the owner names, with their approved work.
func (c *core) selected(which api.Selection) (found api.Switched, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		if !which.All {
			if s, err := findSession(tx, which.ID); err != nil {
				return err
			} else if s.Revoked {
				return fault.New(fault.InvalidRequest, "session %s was revoked, which is final", s.ID).WithHint("garctl agent list")
			}
		}
		found.Sessions = slices.DeleteFunc(c.sessions(tx), func(s session.Session) bool { return s.Revoked || !which.All && s.ID != which.ID })
		for _, id := range []string{tx.State().Writer, tx.State().Scheduled} {
			op, _ := tx.Operations().Get(id)
			author := c.authorOf(tx, op).ID
			if slices.ContainsFunc(found.Sessions, func(s session.Session) bool { return s.ID == author }) {
				found.Operations = append(found.Operations, c.viewOf(tx, op))
			}
		}
		return nil
	})
	return found, err
}

// blame counts a refusal against a session if that is its own doing, and
// suspends the session once it has had too many.
func (c *core) blame(id string, refusal error) {
	if refusal != nil && session.Blames(fault.From(refusal).Code) && c.quotas.strike(id, c.settings.Limits.SuspendAfter, time.Now()) {
		_, _ = c.suspend(api.Selection{ID: id}, true) // it fails for a session that has just been revoked
	}
}

func (c *core) suspended(tx *store.Tx) []session.Session {
	return slices.DeleteFunc(c.sessions(tx), func(s session.Session) bool { return s.Suspended() == nil })
}

// withdrawn returns nil unless a principal has been revoked or suspended since
// its call was let in. Each transaction that acts for a session asks.
func (c *core) withdrawn(tx *store.Tx, principal string) error {
	s := c.sessionIn(tx, principal)
	if s.Revoked {
		return s.Live(time.Now())
	}
	return s.Suspended()
}

// authorOf returns the session that proposed op, or zero for the owner.
func (c *core) authorOf(tx *store.Tx, op operation.Operation) session.Session {
	i, _ := tx.Intent(op.IntentID)
	return c.sessionIn(tx, i.Frozen.Principal)
}

// holdOn returns nil unless op has not begun, and may not until its session is resumed.
func (c *core) holdOn(tx *store.Tx, op operation.Operation) error {
	if op.Status != operation.Queued || op.Failure != nil {
		return nil
	}
	return c.authorOf(tx, op).Suspended()
}

// viewOf returns what the owner is told of op.
func (c *core) viewOf(tx *store.Tx, op operation.Operation) tool.Operation {
	view := tool.OperationOf(op)
	if c.holdOn(tx, op) != nil {
		view.HeldFor = c.authorOf(tx, op).ID
	}
	return view
}
