package core

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gar/internal/chore"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/store"
)

func (c *core) moment() chore.Moment {
	return chore.Moment{Wall: time.Now().UTC(), UptimeMS: clock.Monotonic().Milliseconds(), Boot: c.bootID}
}

// standing returns a stored request as it stands now, whether or not the journal has caught up.
func (c *core) standing(tx *store.Tx, r chore.Request) chore.Request {
	now := c.moment()
	if s := c.sessionIn(tx, r.Frozen.Principal); cmp.Or(s.Live(now.Wall), s.Suspended()) != nil {
		r = r.Withdraw("its session has ended or is suspended", now)
	}
	return r.At(now, tx.State().Deployment.Generation)
}

// openChores returns so those that are stored as open.
func (c *core) openChores(tx *store.Tx) chore.Requests {
	open := tx.OpenChores()
	for i, r := range open {
		open[i] = c.standing(tx, r)
	}
	return open
}

// putChore stores r with its evidence, which names its verbs and none of its arguments.
func (c *change) putChore(by, action string, r chore.Request) {
	c.PutChore(r)
	name, words := chore.AccessPrefix, strings.Join(r.VerbNames(), ", ")
	if r.IsCommand() {
		name = chore.CommandPrefix
	}
	if why := cmp.Or(r.Why, r.Terms()); why != "" {
		words += ": " + why
	}
	c.record(name, evidence.Event{
		AgentID: by, Action: action, Decision: string(r.Status), DecisionID: r.Digest,
		ResourceType: name, ResourceID: r.ID(), Risk: words,
	})
	if r.Status == chore.Kept {
		c.overrule(r.Frozen.Sets, chore.Moment{Wall: r.EndedAt})
	}
}

// reviseChores stores and records each of some requests to which f gives another status.
func (c *change) reviseChores(requests chore.Requests, action string, f func(chore.Request) chore.Request) {
	for _, r := range requests {
		if next := f(r); next.Status != r.Status {
			c.putChore(itself, action, next)
		}
	}
}

// lapseChores stores the end of all that has expired, gone stale or lost its session.
func (c *core) lapseChores(tx *change) {
	tx.reviseChores(tx.OpenChores(), "lapse", func(r chore.Request) chore.Request { return c.standing(tx.Tx, r) })
}

// roomForChore returns nil if a new request may be stored, for which it may forget an old one.
func (c *core) roomForChore(tx *change, r chore.Request) error {
	if err := cmp.Or(c.withdrawn(tx.Tx, r.Frozen.Principal), c.openChores(tx.Tx).RoomFor(r)); err != nil {
		return err
	}
	ids := tx.ChoreIDsOf(r.Frozen.Principal)
	if len(ids) < chore.MaxHistory {
		return nil
	}
	for _, id := range ids {
		if old, _ := tx.Chore(id); old.Older(chore.RetryWindow, c.moment()) {
			tx.DeleteChore(old)
			return nil
		}
	}
	return fault.New(fault.RateLimited, "a session may make %d commands and requests for access in a day", chore.MaxHistory).WithHint("try again tomorrow")
}

// repeated returns the request that a principal has already made of a, if any.
func (c *core) repeated(tx *store.Tx, principal string, a chore.Ask) (_ chore.Request, found bool, _ error) {
	earlier, found := tx.ChoreFor(principal, a.ClientRequestID)
	if !found {
		return earlier, false, nil
	}
	return c.standing(tx, earlier), true, a.Repeats(earlier)
}

// anyChore reports whether an open request is stored so that wanted holds. It spares the disk a commit that would change nothing.
func (c *core) anyChore(wanted func(*store.Tx, chore.Request) bool) (found bool) {
	_ = c.store.View(func(tx *store.Tx) error { // work finds any damage
		found = slices.ContainsFunc(tx.OpenChores(), func(r chore.Request) bool { return wanted(tx, r) })
		return nil
	})
	return found
}
