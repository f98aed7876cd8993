package tool

import (
	"strings"
	"testing"

	"gar/internal/session"
)

func TestSessionIsToldOnlyOfItsOwnTools(t *testing.T) {
	for _, has := range [][]session.Capability{nil, {session.Catalog}, {session.Rehearse}} {
		scope := session.Scope{Capabilities: has}
		told := Instructions(scope)
		for _, d := range For(scope) {
			told += d.Name + d.Text
		}
		for _, d := range All() {
			if own := scope.Has(d.Needs) == nil; strings.Contains(told, d.Name) != own {
				t.Errorf("with %v: %s is its own: %v", has, d.Name, own)
			}
		}
	}
}
