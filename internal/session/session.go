// Package session says who an agent is and what it may ask for.
package session

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/sshkey"
)

// Owner is the principal of the owner's own intents. No session has this ID.
const Owner = "owner"

const maxName = 64

// notice is how long before a session's end the owner is warned, and how long after.
const notice = 7 * 24 * time.Hour

// A Session is an agent's standing. Its scope, and its key or bearer, never change.
type Session struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Scope     Scope     `json:"scope"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Revoked   bool      `json:"revoked"`
	// Suspension is set until the owner resumes the session.
	Suspension *Suspension `json:"suspension,omitzero"`
	// Key is set for a session that is reached over SSH. It then has no bearer.
	Key *sshkey.Key `json:"ssh_key,omitzero"`
}

// New returns a session that lasts from now for lifetime.
func New(id, name string, scope Scope, now time.Time, lifetime time.Duration) (Session, error) {
	if name == "" || name != inert.Clip(name, maxName) {
		return Session{}, fault.New(fault.InvalidRequest, "a session's name must be plain text of 1 to %d bytes", maxName)
	}
	if err := scope.check(); err != nil {
		return Session{}, err
	}
	scope.Capabilities = slices.Compact(slices.Sorted(slices.Values(scope.Capabilities)))
	return Session{ID: id, Name: name, Scope: scope}.lasting(now, lifetime)
}

// Reissue returns s lasting from now for lifetime or, if that is zero, for as
// long as it last did. An expired session can be reissued, and a revoked one cannot.
func (s Session) Reissue(now time.Time, lifetime time.Duration) (Session, error) {
	if s.Revoked {
		return Session{}, fault.New(fault.InvalidRequest, "session %s was revoked, which is final", s.ID).WithHint("garctl agent issue")
	}
	return s.lasting(now, cmp.Or(lifetime, s.ExpiresAt.Sub(s.IssuedAt)))
}

func (s Session) lasting(now time.Time, lifetime time.Duration) (Session, error) {
	if lifetime < time.Second {
		return Session{}, fault.New(fault.InvalidRequest, "a session must last at least a second")
	}
	s.IssuedAt = now.UTC().Truncate(time.Second)
	s.ExpiresAt = s.IssuedAt.Add(lifetime)
	return s, nil
}

// Warning returns nil unless s ends within a week of now, either way, by expiry.
func (s Session) Warning(now time.Time) error {
	left := s.ExpiresAt.Sub(now)
	if s.Revoked || left.Abs() > notice {
		return nil
	}
	ends := "has ended"
	switch day := 24 * time.Hour; {
	case left >= 36*time.Hour:
		ends = fmt.Sprintf("ends in %d days", left.Round(day)/day)
	case left >= 90*time.Minute:
		ends = fmt.Sprintf("ends in %d hours", left.Round(time.Hour)/time.Hour)
	case left > 0:
		ends = "is about to end"
	}
	return fault.New(fault.Unauthenticated, "session %s (%s) %s", s.ID, s.Name, ends).
		WithHint("garctl agent reissue %s, or garctl agent revoke %[1]s", s.ID)
}

// Live returns nil if s has not ended by now. It may be [Session.Suspended].
func (s Session) Live(now time.Time) error {
	switch {
	case s.Revoked:
		return fault.New(fault.Unauthenticated, "session %s was revoked", s.ID).WithHint("the owner issues a new one with: garctl agent issue")
	case !now.Before(s.ExpiresAt):
		return fault.New(fault.Unauthenticated, "session %s has expired", s.ID).WithHint("the owner renews it with: garctl agent reissue %s", s.ID)
	}
	return nil
}

// NewBearer returns 32 random bytes as a token.
func NewBearer() string {
	var secret [32]byte
	_, _ = rand.Read(secret[:]) // it cannot fail
	return hex.EncodeToString(secret[:])
}

// HashBearer returns the only form in which a bearer is stored.
func HashBearer(bearer string) string {
	sum := sha256.Sum256([]byte(bearer))
	return hex.EncodeToString(sum[:])
}
