package rehearsal

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"gar/internal/fault"
	"gar/internal/session"
)

// Limits on asking for runs. None of them binds the owner.
const (
	// MaxActive bounds the runs that wait or run, and MaxActivePerSession those of one session.
	MaxActive           = 16
	MaxActivePerSession = 3
	// MaxPerHour bounds the runs that one session asks for, whatever comes of them.
	MaxPerHour = 20
	// MaxPerIntent bounds those that it asks for of one intent.
	MaxPerIntent = 5
)

// A Queue is the active runs, in the order in which they were asked for.
type Queue []Run

// Usage is how many runs a principal has asked for.
type Usage struct{ LastHour, OfIntent int }

// UsageBefore counts those of the earlier runs that are held against r.
func UsageBefore(r Run, earlier iter.Seq[Run]) (used Usage) {
	for other := range earlier {
		if other.Principal != r.Principal {
			continue
		}
		if r.AskedAt.Sub(other.AskedAt).Abs() <= time.Hour {
			used.LastHour++
		}
		if other.IntentID == r.IntentID {
			used.OfIntent++
		}
	}
	return used
}

// Admit returns the round in which a new run of the principal's takes its turn,
// or why it can have none.
//
// A principal has one run in each round, and nobody joins the round that is being
// served. So a session with many runs delays another by one of them at a time, and
// no newcomer can keep a run waiting.
func (q Queue) Admit(principal string, used Usage) (round uint64, _ error) {
	own := 0
	if len(q) > 0 {
		round = slices.MinFunc(q, byRound).Round
	}
	for _, r := range q {
		if r.Principal == principal {
			own, round = own+1, max(round, r.Round)
		}
	}
	switch {
	case principal == session.Owner:
	case own >= MaxActivePerSession:
		return 0, fault.New(fault.RateLimited, "this session already has %d rehearsals that wait or run", own).
			WithHint("wait for one with get_rehearsal, or end one with cancel_rehearsal")
	case len(q) >= MaxActive:
		return 0, fault.New(fault.RateLimited, "the queue of rehearsals is full, at %d", MaxActive).WithHint("ask again in a few minutes")
	case used.LastHour >= MaxPerHour:
		return 0, fault.New(fault.RateLimited, "a session may ask for %d rehearsals in an hour", MaxPerHour).WithHint("ask again later")
	case used.OfIntent >= MaxPerIntent:
		return 0, fault.New(fault.RateLimited, "a session may ask for %d rehearsals of one intent", MaxPerIntent).
			WithHint("the owner can still rehearse it: garctl intent rehearse")
	}
	return round + 1, nil
}

func byRound(a, b Run) int { return cmp.Compare(a.Round, b.Round) }

// Waiting returns the runs that have no slot, in the order in which they get one.
func (q Queue) Waiting() []Run {
	waiting := slices.DeleteFunc(slices.Clone(q), func(r Run) bool { return r.Status != Queued })
	slices.SortStableFunc(waiting, byRound)
	return waiting
}

// Position returns 1 for the run that gets the next slot, and so on, or 0 for
// one that does not wait.
func (q Queue) Position(id string) int {
	return 1 + slices.IndexFunc(q.Waiting(), func(r Run) bool { return r.ID == id })
}
