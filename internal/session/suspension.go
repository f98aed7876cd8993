package session

import (
	"slices"
	"time"

	"gar/internal/fault"
)

// A Suspension keeps a session from every tool, and loses nothing of it.
type Suspension struct {
	At time.Time `json:"at"`
	// Automatic says that the session's own [Strikes] caused it, and not the owner.
	Automatic bool `json:"automatic"`
}

// Suspended returns nil unless s is suspended.
func (s Session) Suspended() error {
	if s.Suspension == nil || s.Revoked {
		return nil
	}
	why := "by the owner"
	if s.Suspension.Automatic {
		why = "because it kept being refused"
	}
	return fault.New(fault.SessionSuspended, "session %s (%s) is suspended %s", s.ID, s.Name, why).
		WithHint("the owner lifts that with: garctl agent resume %s", s.ID)
}

// StrikesLast is how long a refusal counts against a session.
const StrikesLast = 10 * time.Minute

// Blames reports whether a refusal is the caller's own doing. A limit on its
// rate, a busy server or a jar that fails the preflight is not.
func Blames(code fault.Code) bool {
	return code == fault.ScopeDenied || code == fault.NotFound || code == fault.InvalidRequest || code == fault.IdempotencyConflict
}

// Strikes are the times of the refusals that count against a session, oldest first.
type Strikes []time.Time

// Add returns the strikes that count after one more.
func (s Strikes) Add(now time.Time) Strikes {
	s = append(s, now)
	return s[slices.IndexFunc(s, func(at time.Time) bool { return now.Sub(at) < StrikesLast }):]
}
