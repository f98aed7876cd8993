package ctl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"gar/internal/session"
)

func TestExplainNeedsNoAppliance(t *testing.T) {
	a, file := &fakeAppliance{coreDown: true}, filepath.Join(t.TempDir(), "verbs.toml")
	write := func(text string) {
		if err := os.WriteFile(file, []byte("format = 1\n[[verb]]\nname = 'fly'\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("command = 'fly'")
	for args, want := range map[string]string{
		"say hello, all": "run", "/whitelist add Steve": "provisional", "kick Steve": "hold", "op Steve": "deny", "fly": "deny", "fly --verbs " + file: "hold",
	} {
		got := a.garctl(t, "policy explain "+args+" --json", "")
		var fields map[string]string
		if err := json.Unmarshal([]byte(got.out), &fields); err != nil || got.code != exitOK || fields["decision"] != want || fields["next_step"] == "" {
			t.Errorf("%s: %+v, %v", args, got, err)
		}
	}
	if diff := cmp.Diff(`Decision  hold
Source    class
Verb      kick
Line      minecraft:kick Steve be nice, please
Why       kick is irreversible
Next      it waits until the owner approves it, once, with: garctl review
`, a.garctl(t, "policy explain KICK Steve be nice, please", "").out); diff != "" {
		t.Error(diff)
	}

	write("command = 'stop'")
	for args, want := range map[string]string{"list --verbs " + file: "line 4: ", "explain fly --agent agent-1": "not one"} {
		if got := a.garctl(t, "policy "+args, ""); got.code != exitError || !strings.Contains(got.err, want) {
			t.Errorf("%s: %+v", args, got)
		}
	}
}

func TestIssueGivesNoMoreThanItsFlagsSay(t *testing.T) {
	operate := []session.Capability{session.Operate}
	for want, c := range map[string]agentIssueCmd{
		"install, update, remove any plugin":                         {Mode: session.Safe},
		"install, update, remove any plugin; with operate; any verb": {Mode: session.Safe, Capabilities: operate},
		"read only; with operate":                                    {Mode: session.Safe, Capabilities: operate, ReadOnly: true},
		"change no plugin; with operate; only the verbs say":         {Mode: session.Safe, Capabilities: operate, ReadOnly: true, Verbs: []string{"say"}},
		"read only; mode readonly":                                   {Mode: session.ReadOnly},
		"health only":                                                {Mode: session.Paranoid},
	} {
		if got := c.scope().String(); got != want {
			t.Errorf("%q; want %q", got, want)
		}
	}
}
