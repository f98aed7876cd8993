package tool

import (
	"strings"
	"testing"

	"gar/internal/session"
)

func TestModeCapsTheToolsAndTheInstructions(t *testing.T) {
	for mode, want := range map[session.Mode]int{"": 10, session.Safe: 10, session.ReadOnly: 9, session.Paranoid: 1} {
		if got := len(For(session.Scope{Mode: mode})); got != want {
			t.Errorf("mode %q has %d tools", mode, got)
		}
		scope := session.Scope{Mode: mode, Capabilities: session.Capabilities()}
		for _, d := range All() {
			if d.Allow(scope) != nil && strings.Contains(Instructions(scope), d.Name) {
				t.Errorf("mode %q is told of %s", mode, d.Name)
			}
		}
	}
}
