// Package chore follows what a session asks of the console, a command or
// access to verbs, from its asking to its end.
package chore

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/observe"
	"gar/internal/verb"
)

// Format is the version of the stored form.
const Format = 1

// The prefixes of IDs.
const (
	CommandPrefix = "command"
	AccessPrefix  = "access"
)

// A Status is where a request stands.
type Status string

// The statuses of both kinds of request.
const (
	Waiting  Status = "AWAITING_APPROVAL"
	Rejected Status = "REJECTED"
	Revoked  Status = "REVOKED"
	Expired  Status = "EXPIRED"
)

// The statuses of a command.
const (
	Stale       Status = "STALE"
	Sending     Status = "SENDING"
	Sent        Status = "SENT"
	Unknown     Status = "UNKNOWN"
	Provisional Status = "PROVISIONAL"
	Kept        Status = "KEPT"
	Undoing     Status = "UNDOING"
	Undone      Status = "UNDONE"
	UndoFailed  Status = "UNDO_FAILED"
	Superseded  Status = "SUPERSEDED"
)

// The statuses of a request for access.
const (
	Granted Status = "GRANTED"
	Spent   Status = "SPENT"
)

// Unsettled reports whether a provisional command is neither kept nor undone.
func (s Status) Unsettled() bool { return s == Provisional || s == Undoing || s == UndoFailed }

// Ended reports whether nothing more is owed or allowed.
func (s Status) Ended() bool { return s != Waiting && s != Sending && s != Granted && !s.Unsettled() }

// An Ask is a session's own words: a command, or the names of verbs.
type Ask struct {
	ClientRequestID string   `json:"client_request_id"`
	Rationale       string   `json:"rationale"`
	Command         string   `json:"command,omitzero"`
	Verbs           []string `json:"verbs,omitzero"`
}

// Validate returns nil if a has an ID, and no more words than the owner should have to read.
func (a Ask) Validate() error {
	return cmp.Or(intent.CheckRequestID(a.ClientRequestID), intent.CheckRationale(a.Rationale))
}

// Repeats returns nil if a, which has the client_request_id of earlier, asks for the same.
func (a Ask) Repeats(earlier Request) error {
	if b := earlier.Frozen.Ask; a.Rationale != b.Rationale || a.Command != b.Command || !slices.Equal(a.Verbs, b.Verbs) {
		return fault.New(fault.IdempotencyConflict, "this client_request_id already names %s, which asks for something else", earlier.ID()).
			WithHint("use a new client_request_id")
	}
	return nil
}

// A Shown is a verb as the owner reads of it.
type Shown struct {
	Name   string     `json:"name"`
	Usage  string     `json:"usage"`
	About  string     `json:"about"`
	Class  verb.Class `json:"class"`
	Digest string     `json:"digest"`
}

// Show returns v as it is defined now.
func Show(v verb.Verb) Shown { return Shown{v.Name, v.Usage(), v.About, v.Class, v.Digest()} }

// A Value is what a reading gives.
type Value struct {
	Of observe.ReadingName `json:"reading"`
	Is string              `json:"value"`
}

// SameThing reports whether v and other are values of one thing.
func (v Value) SameThing(other Value) bool {
	return v.Of.Kind != "" && v.Of.Kind == other.Of.Kind && strings.EqualFold(v.Of.Key, other.Of.Key)
}

// Frozen is all that the owner approves. It never changes.
type Frozen struct {
	Format    int    `json:"format"`
	ID        string `json:"id"`
	Principal string `json:"principal"`
	Ask       Ask    `json:"asked"`
	// Verbs are the one that a command matched, or those that access is asked to.
	Verbs []Shown `json:"verbs"`
	// Line is what a command sends, and Sets the value that it leaves, if that can be read.
	Line string `json:"line,omitzero"`
	Sets Value  `json:"sets,omitzero"`
	// Generation is that of the plugins which would read the line.
	Generation uint64    `json:"deployment_generation,string"`
	CreatedAt  time.Time `json:"created_at"`
	// Salt keeps the digest, which is evidence, from confirming a guess at a player's name.
	Salt string `json:"salt"`
}

// A Request is a frozen command or request for access, and what has become of it.
type Request struct {
	Frozen Frozen `json:"frozen"`
	Digest string `json:"digest"`
	Status Status `json:"status"`
	// Why explains the status, in GAR's own words and without any argument.
	Why string `json:"why,omitzero"`
	// Deadline ends the wait for a decision, the grant, or the provisional time.
	Deadline Deadline  `json:"deadline,omitzero"`
	EndedAt  time.Time `json:"ended_at,omitzero"`

	Trace  verb.Trace `json:"trace"`
	SentAt time.Time  `json:"sent_at,omitzero"`
	// TookEffect says that the value which the command sets was seen.
	TookEffect bool    `json:"took_effect,omitzero"`
	Output     *Output `json:"output,omitzero"`
	Undo       *Undo   `json:"undo,omitzero"`

	// Uses is how many commands a grant admits, or zero for any number.
	Uses int `json:"uses,omitzero"`
	Used int `json:"used,omitzero"`
}

// Output is what the console printed just after a command. It proves nothing.
type Output struct {
	Lines     []string `json:"lines"`
	Withheld  int      `json:"withheld,omitzero"`
	Truncated bool     `json:"truncated,omitzero"`
}

// Freeze returns the request that waits for a decision on f.
func Freeze(f Frozen, trace verb.Trace, now Moment) (Request, error) {
	f.Format, f.CreatedAt, f.Salt = Format, now.Wall, rand.Text()
	digest, err := intent.DigestOf(f)
	return Request{Frozen: f, Digest: digest, Status: Waiting, Trace: trace, Deadline: now.Plus(intent.Patience)}, err
}

// ID returns the name of r.
func (r Request) ID() string { return r.Frozen.ID }

// IsCommand reports whether r is a command, and not a request for access.
func (r Request) IsCommand() bool { return r.Frozen.Line != "" }

// VerbNames lists the verbs of r. Unlike its line, they may be recorded.
func (r Request) VerbNames() []string {
	names := make([]string, len(r.Frozen.Verbs))
	for i, v := range r.Frozen.Verbs {
		names[i] = v.Name
	}
	return names
}

// Open reports whether r still needs looking after.
func (r Request) Open() bool {
	return !r.Status.Ended() || r.Status == Undone && r.Undo.UnsavedIn != ""
}

// Become returns r with a new status.
func (r Request) Become(status Status, why string, now Moment) Request {
	r.Status, r.Why, r.EndedAt = status, why, time.Time{}
	if status.Ended() {
		r.EndedAt = now.Wall
	}
	return r
}

// Withdraw returns r without the authority that it has or waits for. An undo
// that is owed stays so.
func (r Request) Withdraw(why string, now Moment) Request {
	if r.Status != Waiting && r.Status != Granted {
		return r
	}
	return r.Become(Revoked, why, now)
}

// At returns r as it stands at now, with the plugins of a generation.
func (r Request) At(now Moment, generation uint64) Request {
	switch {
	case r.Status == Waiting && r.IsCommand() && r.Frozen.Generation != generation:
		return r.Become(Stale, "the server has changed since it was asked for", now)
	case r.Status == Waiting && r.Deadline.Passed(now):
		return r.Become(Expired, "the owner did not decide in time", now)
	case r.Status == Granted && r.Deadline.Passed(now):
		return r.Become(Expired, "its time is up", now)
	}
	return r
}

// Named returns nil if digest is that of the frozen content as it is stored now.
func (r Request) Named(digest string) error {
	actual, err := intent.DigestOf(r.Frozen)
	if err == nil && !strings.EqualFold(digest, actual) {
		return fault.New(fault.InvalidIntentDigest, "that is not the digest of %s", r.ID()).WithHint("read it again: garctl review %s", r.ID())
	}
	return err
}

// Undecided returns nil if r, as At returned it, still waits for a decision.
func (r Request) Undecided() error {
	code := fault.InvalidRequest
	switch r.Status {
	case Waiting:
		return nil
	case Stale:
		code = fault.IntentStale
	case Expired:
		code = fault.ApprovalExpired
	case Rejected, Revoked:
		code = fault.ApprovalRevoked
	default:
	}
	return fault.New(code, "%s is %s, and waits for no decision", r.ID(), r.Status).WithHint("garctl access list --all")
}

// Send returns a command as it must be stored before its line is sent.
func (r Request) Send(now Moment) Request {
	r.SentAt = now.Wall
	if r.Undo == nil {
		r.Deadline = Deadline{}
	}
	return r.Become(Sending, "", now)
}

// Delivered returns a command after the one attempt to send it, which is known
// to have worked or is not. A provisional one is owed its undo either way.
func (r Request) Delivered(known bool, now Moment) Request {
	const doubt = "it is not known whether the console got it, and it is not sent again"
	switch {
	case r.Undo != nil && known:
		return r.Become(Provisional, "", now)
	case r.Undo != nil:
		return r.Become(Provisional, doubt, now)
	case known:
		return r.Become(Sent, "", now)
	}
	return r.Become(Unknown, doubt, now)
}
