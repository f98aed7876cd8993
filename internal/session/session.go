// Package session says who an agent is and what it may ask for.
package session

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"gar/internal/fault"
	"gar/internal/plugin"
)

// Owner is the principal of the owner's own intents. No session has this ID.
const Owner = "owner"

// Lifetime is how long a session lasts unless the owner says otherwise.
const Lifetime = 30 * 24 * time.Hour

// A Session is an agent's standing. Only Revoked changes after it is issued.
type Session struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Scope     Scope     `json:"scope"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Revoked   bool      `json:"revoked"`
}

// Live returns nil if s may be used at now.
func (s Session) Live(now time.Time) error {
	const hint = "the owner issues a new one with: garctl agent issue"
	switch {
	case s.Revoked:
		return fault.New(fault.Unauthenticated, "session %s was revoked", s.ID).WithHint(hint)
	case !now.Before(s.ExpiresAt):
		return fault.New(fault.Unauthenticated, "session %s has expired", s.ID).WithHint(hint)
	}
	return nil
}

// HashBearer returns the only form in which a bearer is stored.
func HashBearer(bearer string) string {
	sum := sha256.Sum256([]byte(bearer))
	return hex.EncodeToString(sum[:])
}

// A Scope bounds the changes that a session may propose. The zero value
// allows none.
type Scope struct {
	AllPlugins bool            `json:"all_plugins"`
	Plugins    []plugin.ID     `json:"plugins"`
	Actions    []plugin.Action `json:"actions"`
}

// Covers reports whether the scope includes a plugin.
func (s Scope) Covers(id plugin.ID) bool { return s.AllPlugins || slices.Contains(s.Plugins, id) }

// Allow returns nil if the scope includes doing action to a plugin.
func (s Scope) Allow(action plugin.Action, id plugin.ID) error {
	const hint = "a scope cannot be widened; only the owner can issue a session with another one"
	switch {
	case !s.Covers(id):
		return fault.New(fault.ScopeDenied, "%s is outside this session's scope", id).WithHint(hint)
	case !slices.Contains(s.Actions, action):
		return fault.New(fault.ScopeDenied, "this session may not %s plugins", action).WithHint(hint)
	}
	return nil
}
