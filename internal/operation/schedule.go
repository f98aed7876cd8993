package operation

import (
	"time"

	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/plugin"
)

const (
	// MaxWait is the longest that an approval waits for its turn.
	MaxWait = 7 * 24 * time.Hour
	// MaxLate is how long after its time an operation may still begin. Any
	// later, it would restart the server at an hour that the owner did not choose.
	MaxLate = time.Hour
)

// A Schedule says when an approved operation begins. The zero value is now.
type Schedule struct {
	WhenEmpty bool      `json:"when_empty,omitzero"`
	At        time.Time `json:"at,omitzero"`
}

// Now reports whether s is no wait at all.
func (s Schedule) Now() bool { return !s.WhenEmpty && s.At.IsZero() }

// Validate returns nil if an approval given now can wait for s.
func (s Schedule) Validate(now time.Time) error {
	switch {
	case s.At.IsZero():
	case s.WhenEmpty:
		return fault.New(fault.InvalidRequest, "a change waits for a time or for an empty server, not for both")
	case s.At.Before(now):
		return fault.New(fault.InvalidRequest, "%s has passed", s.At.Format(time.RFC3339))
	case s.At.Sub(now) > MaxWait:
		return fault.New(fault.InvalidRequest, "%s is more than %.0f days away", s.At.Format(time.RFC3339), MaxWait.Hours()/24)
	}
	return nil
}

// Conditions are how things stand for an operation that waits for its turn.
type Conditions struct {
	BootID  string
	Now     time.Time
	Revoked bool
	// Suspended reports that the session which proposed it is.
	Suspended  bool
	Deployment plugin.Deployment
	// Steady reports that the server is ready or down, and Empty that it is
	// known to have no players.
	Steady, Empty bool
}

// A Lock lets one operation act, and one more wait for its turn.
type Lock struct {
	// Writer is the operation that may act, if any.
	Writer string `json:"writer"`
	// Scheduled is the operation that waits, if any. It holds nothing up.
	Scheduled string `json:"scheduled"`
	// Latest is the operation that was the writer last.
	Latest string `json:"latest"`
}

// Admit takes an operation that has just been approved.
func (l *Lock) Admit(op *Operation) error {
	switch {
	case op.Schedule.Now() && l.Writer != "":
		return fault.New(fault.TargetBusy, "%s is changing the server", l.Writer)
	case op.Schedule.Now():
		l.Writer, l.Latest = op.ID, op.ID
	case l.Scheduled != "":
		return fault.New(fault.TargetBusy, "%s already waits for its turn, and would make this change stale", l.Scheduled).
			WithHint("to take it back: garctl intent revoke --id %s", IntentFor(l.Scheduled))
	default:
		l.Scheduled = op.ID
	}
	return nil
}

// Wake makes the scheduled operation the writer if its turn has come, or never
// will; in that case it has a Failure, and goes straight to its end. Wake
// reports whether it did.
func (l *Lock) Wake(op *Operation, c Conditions) bool {
	if l.Writer != "" || l.Scheduled != op.ID {
		return false
	}
	failure := op.lapse(c)
	if due := c.Steady && !c.Suspended && (c.Empty || !op.Schedule.WhenEmpty) && !c.Now.Before(op.Schedule.At); !due && failure == nil {
		return false
	}
	// A rollback meanwhile has left the same jars in another subvolume.
	op.Before, op.Failure = c.Deployment, failure
	l.Writer, l.Latest, l.Scheduled = op.ID, op.ID, ""
	return true
}

// Defer has the writer, which has not begun, wait for another turn, so that it
// holds nothing up. If another operation waits already, op gets why as its
// Failure instead, and goes straight to its end. Defer reports whether op waits.
func (l *Lock) Defer(op *Operation, why *fault.Error) bool {
	if l.Scheduled != "" {
		op.Failure = why
		return false
	}
	l.Writer, l.Scheduled = "", op.ID
	return true
}

// Free lets go of the lock, if op has it.
func (l *Lock) Free(op *Operation) {
	if l.Writer == op.ID {
		l.Writer = ""
	}
}

// lapse returns why op, which has not begun, never can.
func (op *Operation) lapse(c Conditions) *fault.Error {
	switch at := op.Schedule.At; {
	case c.Revoked:
		return ErrRevoked
	case c.BootID != op.BootID:
		return errExpired
	case c.Deployment.Generation != op.Before.Generation:
		return fault.New(fault.IntentStale, "the server has changed since the approval").WithHint(intent.ProposeAgain)
	case !at.IsZero() && c.Now.Sub(at) > MaxLate:
		return fault.New(fault.ApprovalExpired, "it could not begin within an hour of its time").WithHint(intent.ProposeAgain)
	case at.IsZero() && c.Now.Sub(op.ApprovedAt) > MaxWait && (c.Suspended || op.Schedule.Now()):
		return fault.New(fault.ApprovalExpired, "it was held for more than a week").WithHint(intent.ProposeAgain)
	case at.IsZero() && c.Now.Sub(op.ApprovedAt) > MaxWait:
		return fault.New(fault.ApprovalExpired, "the server was never seen empty").WithHint(intent.ProposeAgain)
	}
	return nil
}
