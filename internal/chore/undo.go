package chore

import (
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/point"
)

const (
	// maxAttempts is how often an undo is sent before the owner is asked.
	maxAttempts = 3
	// attemptLasts is how long each is given to show.
	attemptLasts = 10 * time.Second
	// lateAfter is how far past its deadline an undo is worth a warning.
	lateAfter = time.Minute
	// savedWithin is twice the time between the game's own saves.
	savedWithin = 10 * time.Minute
)

// An Undo is all that taking a command back needs, so no catalogue can change it.
type Undo struct {
	// Before is the value that was observed, and Line sets it again.
	Before string `json:"before"`
	Line   string `json:"line"`
	// Ours are the values that provisional commands have set since then. Any
	// other is someone else's, and is left alone.
	Ours  []string  `json:"provisional_values"`
	Since time.Time `json:"since"`
	// Check keeps the command if it holds at the deadline.
	Check Value `json:"check,omitzero"`

	Attempts int `json:"attempts,omitzero"`
	// Next is when the latest attempt has had its time or, once the command is
	// undone, when the game will have saved that.
	Next Deadline `json:"next,omitzero"`
	// UnsavedIn is the run that may hold the restored value in memory alone.
	UnsavedIn string `json:"unsaved_in,omitzero"`
	// Restore is the latest operation after which the value was looked at again.
	Restore string `json:"restore,omitzero"`
}

// edit returns r with a changed copy of its undo.
func (r Request) edit(f func(*Undo)) Request {
	r.Undo = new(*r.Undo)
	f(r.Undo)
	return r
}

// Provisionally returns a command that is to be undone after a time. One that
// changes nothing needs no undo, unless it follows an earlier one.
//
// If earlier is unsettled on the same value, r takes its place: it goes back to
// what was there before both, and by the earlier deadline, so that repeating a
// command neither prolongs it nor makes it the value to go back to.
func (r Request) Provisionally(u Undo, lasts time.Duration, earlier *Request, now Moment) Request {
	u.Ours, u.Since, r.Deadline = []string{r.Frozen.Sets.Is}, now.Wall, now.Plus(lasts)
	switch {
	case earlier != nil && (u.Before == earlier.Undo.Before || slices.Contains(earlier.Undo.Ours, u.Before)):
		u.Before, u.Line, u.Since = earlier.Undo.Before, earlier.Undo.Line, earlier.Undo.Since
		u.Ours = slices.Compact(slices.Sorted(slices.Values(append(u.Ours, earlier.Undo.Ours...))))
		if earlier.Status != Provisional || earlier.Undo.Check == (Value{}) {
			u.Check = Value{} // what no check could keep cannot be saved by asking again
		}
		if earlier.Deadline.Left(now) < lasts {
			r.Deadline = earlier.Deadline
		}
	case u.Before == r.Frozen.Sets.Is:
		r.Trace.Next = "the value was so already, so there is nothing to undo"
		return r
	}
	r.Undo = &u
	return r
}

// UnsettledOn returns the provisional command on the thing that v is a value of, or nil.
// One that a crash has left SENDING counts.
func (rs Requests) UnsettledOn(v Value) *Request {
	if i := slices.IndexFunc(rs, func(r Request) bool { return r.Undo != nil && !r.Status.Ended() && r.Frozen.Sets.SameThing(v) }); i >= 0 {
		return &rs[i]
	}
	return nil
}

// Overruled returns r after a command with the owner's authority has set v. If
// that is the value which r set, it must no longer be undone. Any other value
// is found when the undo is due, if it did take effect.
func (r Request) Overruled(v Value, now Moment) Request {
	if r.Undo == nil || !r.Open() || !r.Frozen.Sets.SameThing(v) || !slices.Contains(r.Undo.Ours, v.Is) {
		return r
	}
	return r.Become(Superseded, "the same value was set with the owner's authority", now)
}

func (r Request) unsettled() error {
	if !r.Status.Unsettled() {
		return fault.New(fault.InvalidRequest, "%s is %s, and not provisional", r.ID(), r.Status).WithHint("garctl provisional list")
	}
	return nil
}

// Confirm returns r as the owner has chosen to leave it.
func (r Request) Confirm(now Moment) (Request, error) {
	if r.Status == Undoing && r.Undo.Attempts > 0 {
		return r, fault.New(fault.InvalidRequest, "the undo of %s has been sent", r.ID()).WithHint("to set it yourself: garctl server command")
	}
	return r.Become(Kept, "the owner confirmed it", now), r.unsettled()
}

// Revert returns r with its undo due now, also if that has failed before.
func (r Request) Revert(now Moment) (Request, error) {
	if err := r.unsettled(); err != nil {
		return r, err
	}
	return r.owe("the owner reverted it", now), nil
}

func (r Request) owe(why string, now Moment) Request {
	r.Deadline = now.Plus(0)
	return r.edit(func(u *Undo) { u.Attempts, u.UnsavedIn = 0, "" }).Become(Undoing, why, now)
}

// Due reports whether r needs its value read, for [Request.Settle].
func (r Request) Due(now Moment) bool {
	switch r.Status {
	case Provisional:
		return r.Deadline.Passed(now)
	case UndoFailed:
		return r.Undo.Next.Passed(now)
	default:
		return r.Status == Undoing
	}
}

// Seen is what one run of the server showed of a command that is due.
type Seen struct {
	Run          string
	Value, Check observe.Reading
}

// Settle returns a command that is due as it must be stored, and whether its
// undo is then to be sent. Only a reading ends it. An undo sets a value, so
// sending it again after a crash does no harm.
func (r Request) Settle(seen Seen, now Moment) (_ Request, send bool) {
	u := r.Undo
	if r.Status == Provisional {
		switch checked := u.Check != (Value{}); {
		case checked && seen.Check.Is(u.Check.Is):
			return r.Become(Kept, "its check passed", now), false
		case !seen.Value.OK():
			return r, false
		case checked:
			r = r.Become(Undoing, "its check did not pass", now)
		default:
			r = r.Become(Undoing, "the owner did not confirm it in time", now)
		}
	}
	switch restored := seen.Value.Is(u.Before); {
	case !seen.Value.OK():
		return r, false
	// A command that was never seen to work may still wait in the console, so its undo follows it there.
	case restored && (r.TookEffect || u.Attempts > 0):
		if inWorld(r.Frozen.Sets.Of.Kind) {
			r = r.edit(func(u *Undo) { u.UnsavedIn, u.Next = seen.Run, now.Plus(savedWithin) })
		}
		return r.Become(Undone, r.Why, now), false
	case !restored && !slices.Contains(u.Ours, seen.Value.Value):
		return r.Become(Superseded, "someone else has changed the value since, and it is left so", now), false
	case r.Status == UndoFailed:
		return r.edit(func(u *Undo) { u.Next = now.Plus(lateAfter) }), false
	case u.Attempts > 0 && !u.Next.Passed(now):
		return r, false
	case u.Attempts == maxAttempts:
		return r.Become(UndoFailed, "its undo was sent, and the value did not go back", now), false
	}
	return r.edit(func(u *Undo) { u.Attempts, u.Next = u.Attempts+1, now.Plus(attemptLasts) }), true
}

// inWorld reports whether such a value is kept with the world, which is saved only now and then.
func inWorld(kind observe.ReadingKind) bool {
	return kind == observe.GameRule || kind == observe.Difficulty
}

// During returns r as it stands while a run serves. If the run that undid it
// ended before it must have saved, the value is looked at again.
func (r Request) During(run string, now Moment) Request {
	switch {
	case r.Status != Undone || r.Undo.UnsavedIn == "":
		return r
	case r.Undo.UnsavedIn != run:
		return r.owe("the server may have stopped before it saved the undo", now)
	case r.Undo.Next.Passed(now):
		return r.edit(func(u *Undo) { u.UnsavedIn = "" })
	}
	return r
}

// AfterRestore returns r after an operation has restored from a point. If that
// was taken while r was in force, and r was undone before the operation ended, its undo is owed again.
func (r Request) AfterRestore(operationID string, ended time.Time, from *point.Restore, now Moment) Request {
	if r.Status != Undone || r.Undo.Restore == operationID || r.EndedAt.After(ended) ||
		from.TakenAt.Before(r.Undo.Since.Truncate(time.Second)) || from.TakenAt.After(r.EndedAt) || !brings(from, r.Frozen.Sets.Of) {
		return r
	}
	return r.edit(func(u *Undo) { u.Restore = operationID }).owe("a restore may have brought it back", now)
}

// brings reports whether a restore replaces the file that holds a value.
func brings(from *point.Restore, name observe.ReadingName) bool {
	if file, _ := name.Setting(); name.Kind == observe.Setting {
		return from.Covers(file)
	}
	return from.Whole() || inWorld(name.Kind) && slices.ContainsFunc(from.Paths, func(path string) bool { return !strings.HasPrefix(path, "plugins/") })
}

// Overdue returns nil unless the owner should know that an undo is late or has failed.
func (rs Requests) Overdue(now Moment) error {
	var ids []string
	for _, r := range rs.Unsettled() {
		if r.Status == UndoFailed || r.Deadline.Left(now) < -lateAfter {
			ids = append(ids, r.ID()+" ("+r.VerbNames()[0]+")")
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return fault.New(fault.VerificationInconclusive, "not undone yet, though the time is up: %s", strings.Join(ids, ", ")).
		WithHint("an undo needs a ready server, no operation under way, and a value that can be read: garctl provisional list")
}
