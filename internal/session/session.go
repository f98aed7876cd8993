// Package session says who an agent is and what it may ask for.
package session

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/plugin"
)

// Owner is the principal of the owner's own intents. No session has this ID.
const Owner = "owner"

const maxName = 64

// A Session is an agent's standing. Only Revoked changes after it is issued.
type Session struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Scope     Scope     `json:"scope"`
	IssuedAt  time.Time `json:"issued_at"`
	ExpiresAt time.Time `json:"expires_at"`
	Revoked   bool      `json:"revoked"`
}

// New returns a session that lasts from now for lifetime.
func New(id, name string, scope Scope, now time.Time, lifetime time.Duration) (Session, error) {
	switch {
	case name == "" || name != inert.Clip(name, maxName):
		return Session{}, fault.New(fault.InvalidRequest, "a session's name must be plain text of 1 to %d bytes", maxName)
	case lifetime < time.Second:
		return Session{}, fault.New(fault.InvalidRequest, "a session must last at least a second")
	}
	for _, action := range scope.Actions {
		if !slices.Contains(plugin.Actions(), action) {
			return Session{}, fault.New(fault.InvalidRequest, "%q is not install, update or remove", action)
		}
	}
	for _, id := range scope.Plugins {
		if !id.Valid() {
			return Session{}, fault.New(fault.InvalidRequest, "%q is not the name of a plugin", id)
		}
	}
	now = now.UTC().Truncate(time.Second)
	return Session{ID: id, Name: name, Scope: scope, IssuedAt: now, ExpiresAt: now.Add(lifetime)}, nil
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

// A Scope bounds the changes that a session may propose. The zero value
// allows none.
type Scope struct {
	AllPlugins bool            `json:"all_plugins"`
	Plugins    []plugin.ID     `json:"plugins"`
	Actions    []plugin.Action `json:"actions"`
}

func (s Scope) String() string {
	switch {
	case len(s.Actions) == 0:
		return "read only"
	case s.AllPlugins:
		return fmt.Sprintf("%s any plugin", list(s.Actions))
	}
	return fmt.Sprintf("%s only %s", list(s.Actions), list(s.Plugins))
}

func list[T ~string](words []T) string {
	parts := make([]string, len(words))
	for i, word := range words {
		parts[i] = string(word)
	}
	return strings.Join(parts, ", ")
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
