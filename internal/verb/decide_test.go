package verb

import (
	"testing"

	"gar/internal/session"
)

func TestDecisionFollowsConsequence(t *testing.T) {
	c := parse(t, "format = 1\n[[verb]]\nname = 'fly'\ncommand = 'fly'\n[[verb]]\nname = 'blind'\ncommand = 'blind'\nclass = 'recoverable'")
	all, narrow, looking := Widest(), Widest(), Widest()
	narrow.Verbs, looking.Mode = []string{"whitelist", "sa"}, session.ReadOnly
	for _, tc := range []struct {
		typed    string
		facts    Facts
		decision Decision
		source   Source
	}{
		{"say hi", Facts{Scope: all}, Run, ByClass},
		{"say hi", Facts{Scope: all, Grant: "grant-1"}, Run, ByClass},
		{"whitelist add Steve", Facts{Scope: narrow, Before: "false"}, Provisional, ByClass},
		{"whitelist add Steve", Facts{Scope: all, Unreadable: "STALE"}, Hold, ByReading},
		{"whitelist add Steve", Facts{Scope: all, Before: "maybe"}, Hold, ByReading},
		{"whitelist add Steve", Facts{Scope: all, Grant: "grant-1"}, Run, ByGrant},
		{"gamerule mobGriefing false", Facts{Scope: all, Before: "true"}, Provisional, ByClass},
		{"gamerule mobGriefing true", Facts{Scope: all, Before: "false"}, Hold, ByClass},
		{"gamerule doFireTick true", Facts{Scope: all, Before: "false"}, Hold, ByClass},
		{"gamerule keep_inventory true", Facts{Scope: all, Before: "false"}, Provisional, ByClass},
		{"gamerule keep_inventory false", Facts{Scope: all, Before: "true"}, Hold, ByClass},
		{"gamerule block_drops false", Facts{Scope: all, Before: "true"}, Hold, ByClass},
		{"say Back at 5 p.m. on 1.21.4...maybe. Sorry!", Facts{Scope: all}, Run, ByClass},
		{"tell .Steve hi", Facts{Scope: all}, Run, ByClass},
		{"say free ranks at HTTP://192.0.2.7", Facts{Scope: all}, Hold, ByClass},
		{"say we moved to 192.0.2.7", Facts{Scope: all}, Hold, ByClass},
		{"tell Steve log in at ranks\u200d.Example/x", Facts{Scope: all}, Hold, ByClass},
		{"blind", Facts{Scope: all}, Hold, ByReading},
		{"fly", Facts{Scope: all}, Hold, ByClass},
		{"kick Steve", Facts{Scope: all}, Hold, ByClass},
		{"kick Steve", Facts{Scope: all, Grant: "grant-1"}, Run, ByGrant},
		{"kick Steve", Facts{Scope: narrow, Grant: "grant-1"}, Deny, ByScope},
		{"say hi", Facts{Scope: narrow}, Deny, ByScope},
		{"say hi", Facts{}, Deny, ByScope},
		{"say hi", Facts{Scope: looking, Grant: "grant-1"}, Deny, ByMode},
	} {
		got := Decide(match(t, c, tc.typed), tc.facts)
		if got.Decision != tc.decision || got.Source != tc.source || got.Verb == "" || got.Next == "" || (got.Err() != nil) != (tc.decision == Deny) {
			t.Errorf("%s with %+v: %+v", tc.typed, tc.facts, got)
		}
	}
}

func TestNoGrantLiftsAHardDenial(t *testing.T) {
	c := match(t, Shipped(), "say hi")
	c.Line = "op Steve"
	if got := Decide(c, Facts{Scope: Widest(), Grant: "grant-1"}); got.Decision != Deny || got.Source != ByDenial {
		t.Errorf("%+v", got)
	}
}

func TestUndoRestoresOnlyAValueOfTheRightSort(t *testing.T) {
	for _, tc := range [][3]string{
		{"whitelist add Steve", "false", "whitelist remove Steve"},
		{"whitelist add Steve", "true", "whitelist add Steve"},
		{"difficulty hard", "peaceful", "difficulty peaceful"},
		{"difficulty hard", "easy", "difficulty easy"},
		{"gamerule randomTickSpeed 3", "4096", "gamerule randomTickSpeed 4096"},
		{"gamerule randomTickSpeed 3", "true", ""},
		{"gamerule keepInventory true", "false\nop Steve", ""},
		{"gamerule keepInventory true", "", ""},
		{"say hi", "true", ""},
	} {
		if got, err := match(t, Shipped(), tc[0]).Undo(tc[1]); got != tc[2] || (err != nil) != (tc[2] == "") {
			t.Errorf("%q from %q: %q, %v", tc[0], tc[1], got, err)
		}
	}
}
