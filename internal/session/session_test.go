package session

import (
	"strings"
	"testing"
	"time"

	"gar/internal/fault"
	"gar/internal/plugin"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func TestSessionEndsByTimeOrRevocation(t *testing.T) {
	s, err := New("agent-1", "assistant", Scope{}, noon, time.Hour)
	if err != nil || s.Live(noon.Add(time.Hour-1)) != nil {
		t.Fatalf("%+v is not live: %v", s, err)
	}
	expired := s.Live(noon.Add(time.Hour))
	s.Revoked = true
	if revoked := s.Live(noon); !fault.Is(expired, fault.Unauthenticated) || !fault.Is(revoked, fault.Unauthenticated) {
		t.Errorf("expired: %v; revoked: %v", expired, revoked)
	}
}

func TestMalformedSessionsAreNotIssued(t *testing.T) {
	for _, c := range []struct {
		name     string
		scope    Scope
		lifetime time.Duration
	}{
		{"", Scope{}, time.Hour},
		{"a\x1b[2J", Scope{}, time.Hour},
		{strings.Repeat("a", 65), Scope{}, time.Hour},
		{"a", Scope{}, 0},
		{"a", Scope{Actions: []plugin.Action{"approve"}}, time.Hour},
		{"a", Scope{Plugins: []plugin.ID{"*"}}, time.Hour},
	} {
		if _, err := New("agent-1", c.name, c.scope, noon, c.lifetime); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("%q, %v, %v: %v", c.name, c.scope, c.lifetime, err)
		}
	}
}

func TestScopeAllowsOnlyWhatItLists(t *testing.T) {
	update := []plugin.Action{plugin.Update}
	for _, c := range []struct {
		scope   Scope
		allowed bool
	}{
		{Scope{}, false},
		{Scope{AllPlugins: true}, false},
		{Scope{Actions: update}, false},
		{Scope{Plugins: []plugin.ID{"shop"}, Actions: update}, false},
		{Scope{AllPlugins: true, Actions: []plugin.Action{plugin.Install}}, false},
		{Scope{Plugins: []plugin.ID{"homes"}, Actions: update}, true},
		{Scope{AllPlugins: true, Actions: update}, true},
	} {
		if err := c.scope.Allow(plugin.Update, "homes"); fault.Is(err, fault.ScopeDenied) == c.allowed {
			t.Errorf("%v: %v", c.scope, err)
		}
	}
}

func TestBearersAreRandomAndStoredAsSHA256(t *testing.T) {
	if a, b := NewBearer(), NewBearer(); a == b || len(a) != 64 {
		t.Errorf("%s, %s", a, b)
	}
	if got := HashBearer("abc"); got != "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" {
		t.Error(got)
	}
}
