// Package intent freezes a proposed change, and says when it may be approved.
package intent

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/plugin"
	"gar/internal/point"
)

// Format is the version of the frozen form.
const Format = 1

// Limits on intents that wait for a decision.
const (
	Patience             = 24 * time.Hour
	MaxPendingPerSession = 32
	MaxPending           = 256
)

// clockSlack is how far time sync may set the clock back without comment.
const clockSlack = 5 * time.Minute

// A Status is where an intent stands.
type Status string

// The statuses.
const (
	AwaitingApproval Status = "AWAITING_APPROVAL"
	Approved         Status = "APPROVED"
	Consumed         Status = "CONSUMED"
	Rejected         Status = "REJECTED"
	Revoked          Status = "REVOKED"
	Expired          Status = "EXPIRED"
	Stale            Status = "STALE"
	Cancelled        Status = "CANCELLED"
)

// A Target is the appliance, and the state of it, that an intent is built on.
type Target struct {
	Enrollment string      `json:"enrollment_id"`
	Generation uint64      `json:"deployment_generation,string"`
	Tuple      gates.Tuple `json:"server_tuple"`
}

// Frozen is all that the owner approves. It never changes.
type Frozen struct {
	Format    int             `json:"format"`
	ID        string          `json:"intent_id"`
	Principal string          `json:"principal"`
	Request   Request         `json:"request"`
	Target    Target          `json:"target"`
	Changes   []plugin.Change `json:"changes"`
	// Server is the new server jar. Only the owner can propose one.
	Server *plugin.Server `json:"server,omitzero"`
	// Restore is what comes back from a restore point, likewise. An intent
	// that changes nothing is a restart.
	Restore   *point.Restore   `json:"restore,omitzero"`
	Preflight plugin.Preflight `json:"preflight"`
	CreatedAt time.Time        `json:"created_at"`
	ExpiresAt time.Time        `json:"expires_at"`
}

// Digest returns the SHA-256 of the RFC 8785 form of f.
func (f Frozen) Digest() (string, error) { return DigestOf(f) }

// DigestOf is that for anything that the owner approves or the evidence cites.
func DigestOf(frozen any) (string, error) {
	encoded, err := json.Marshal(frozen)
	if err != nil {
		return "", err
	}
	canonical := jsontext.Value(encoded)
	if err := canonical.Canonicalize(); err != nil {
		return "", err
	}
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:]), nil
}

// An Intent is a frozen change and the decision on it.
type Intent struct {
	Frozen Frozen `json:"frozen"`
	Digest string `json:"intent_digest"`
	Status Status `json:"status"`
}

// Freeze returns the intent that waits for a decision on f.
func Freeze(f Frozen, now time.Time) (Intent, error) {
	f.Format = Format
	f.CreatedAt = now.UTC().Truncate(time.Second)
	f.ExpiresAt = f.CreatedAt.Add(Patience)
	digest, err := f.Digest()
	return Intent{Frozen: f, Digest: digest, Status: AwaitingApproval}, err
}

// At returns i as it stands at now, on an appliance that is now target.
func (i Intent) At(now time.Time, target Target) Intent {
	switch {
	case i.Status != AwaitingApproval:
	case i.Frozen.Target != target:
		i.Status = Stale
	case !now.Before(i.Frozen.ExpiresAt):
		i.Status = Expired
	}
	return i
}

// Named returns nil if digest is that of the frozen content as it is stored
// now. It is computed afresh, so damage to the record cannot be approved.
func (i Intent) Named(digest string) error {
	actual, err := i.Frozen.Digest()
	if err != nil {
		return err
	}
	if !strings.EqualFold(digest, actual) {
		return fault.New(fault.InvalidIntentDigest, "that is not the digest of %s", i.Frozen.ID).
			WithHint("read it again, and give all 64 digits: garctl intent show --id %s", i.Frozen.ID)
	}
	return nil
}

// ProposeAgain is the way on from an intent that can no longer run.
const ProposeAgain = "the change must be proposed again"

// Waiting returns nil if i, as At returned it, still waits for a decision.
func (i Intent) Waiting() error {
	id := i.Frozen.ID
	switch i.Status {
	case AwaitingApproval:
		return nil
	case Stale:
		return fault.New(fault.IntentStale, "the server has changed since %s was proposed", id).WithHint(ProposeAgain)
	case Expired:
		return fault.New(fault.ApprovalExpired, "%s has expired", id).WithHint(ProposeAgain)
	case Approved, Consumed:
		return fault.New(fault.InvalidRequest, "%s is already approved", id).
			WithHint("to stop it before any jar is replaced: garctl intent revoke --id %s", id)
	default:
		return fault.New(fault.ApprovalRevoked, "%s was %s", id, strings.ToLower(string(i.Status))).WithHint(ProposeAgain)
	}
}

// Approvable is Waiting, for a clock that can be trusted to say so.
func (i Intent) Approvable(now time.Time) error {
	if i.Status == AwaitingApproval && now.Add(clockSlack).Before(i.Frozen.CreatedAt) {
		return fault.New(fault.ClockUnsafe, "%s was made at %s, which the clock has not reached",
			i.Frozen.ID, i.Frozen.CreatedAt.Format(time.RFC3339)).WithHint(ProposeAgain)
	}
	return i.Waiting()
}

// RoomFor returns nil if a principal may add to the intents that are waiting.
func RoomFor(principal string, waiting []Intent) error {
	own := 0
	for _, i := range waiting {
		if i.Frozen.Principal == principal {
			own++
		}
	}
	if own >= MaxPendingPerSession || len(waiting) >= MaxPending {
		return fault.New(fault.RateLimited, "too many intents wait for a decision: at most %d a session, and %d in all",
			MaxPendingPerSession, MaxPending).WithHint("ask the owner to decide on some: garctl review")
	}
	return nil
}
