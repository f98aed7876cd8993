package chore

import (
	"slices"
	"time"

	"gar/internal/fault"
)

// Limits on what sessions can leave behind.
const (
	// MaxVerbs bounds one request for access.
	MaxVerbs = 16
	// MaxPerSession and MaxInAll bound the requests that wait for the owner
	// and, apart from those, the provisional commands.
	MaxPerSession = 16
	MaxInAll      = 64
	// MaxHistory bounds the requests that are remembered of a session.
	MaxHistory = 1000
	// RetryWindow is how long a request that has ended is remembered at least,
	// so that a retry finds it, and Memory how long at most.
	RetryWindow = 24 * time.Hour
	Memory      = 30 * 24 * time.Hour
)

// Requests are several, oldest first.
type Requests []Request

// Where returns those that are wanted.
func (rs Requests) Where(wanted func(Request) bool) Requests {
	return slices.DeleteFunc(slices.Clone(rs), func(r Request) bool { return !wanted(r) })
}

// Waiting returns those that wait for a decision.
func (rs Requests) Waiting() Requests {
	return rs.Where(func(r Request) bool { return r.Status == Waiting })
}

// Unsettled returns the provisional commands that are neither kept nor undone.
func (rs Requests) Unsettled() Requests {
	return rs.Where(func(r Request) bool { return r.Status.Unsettled() })
}

// RoomFor returns nil if r, which is new, may join the open requests.
func (rs Requests) RoomFor(r Request) error {
	var (
		alike      Requests
		what, hint string
	)
	switch {
	case r.Status == Waiting:
		alike, what, hint = rs.Waiting(), "commands and requests for access wait for a decision", "garctl review"
	case r.Undo != nil:
		alike, what, hint = rs.Unsettled(), "commands are provisional", "garctl provisional list"
	}
	own := alike.Where(func(other Request) bool { return other.Frozen.Principal == r.Frozen.Principal })
	if len(own) >= MaxPerSession || len(alike) >= MaxInAll {
		return fault.New(fault.RateLimited, "too many %s: at most %d a session, and %d in all", what, MaxPerSession, MaxInAll).
			WithHint("ask the owner to decide on some: %s", hint)
	}
	return nil
}

// Older reports whether r has been over for longer than age.
func (r Request) Older(age time.Duration, now Moment) bool {
	return !r.Open() && now.Wall.Sub(r.EndedAt) > age
}
