package core

import (
	"os"
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/point"
	"gar/internal/session"
	"gar/internal/tool"
	"gar/internal/verb"
)

const flyVerb = "format = 1\ndisable = ['ban']\n[[verb]]\nname = 'fly'\ncommand = 'fly'\n"

func TestLastGoodCatalogueStaysInForce(t *testing.T) {
	r := newRig(t)
	write := func(file string) (api.Policy, error) {
		return r.writeVerbs(t.Context(), api.SettingsChange{Before: r.shownVerbs().File, After: []byte(file)})
	}
	inForce := func(when string) {
		t.Helper()
		if c := r.verbs(); !c.Has("fly") || c.Has("ban") {
			t.Errorf("%s, the owner's verbs are not in force", when)
		}
	}
	_, err := write(flyVerb)
	r.must(err)
	refused(t, fault.InvalidRequest)(write(flyVerb + "class = 'safe'"))
	refused(t, fault.ExternalIntervention)(r.writeVerbs(t.Context(), api.SettingsChange{Before: "stale", After: []byte("format = 1")}))
	inForce("after two refusals")

	r.must(os.WriteFile(r.stateFile(appliance.VerbsFile), []byte(flyVerb+"class = 'safe'"), 0o600))
	inForce("with a mistake on disk")
	r.verbsFile = verbsFile{}
	inForce("after a restart")
	if p := r.shownVerbs(); !strings.HasPrefix(p.Mistake, "line 6: ") || !r.warnings.has("verbs") {
		t.Errorf("the mistake is %q", p.Mistake)
	}
	m, err := r.manifest(point.Point{Deployment: deployed})
	if err != nil || string(m.GoodVerbs) != flyVerb || len(m.Verbs) <= len(flyVerb) {
		t.Errorf("a backup has %q and %q: %v", m.Verbs, m.GoodVerbs, err)
	}

	r.must(os.WriteFile(r.stateFile(appliance.GoodVerbsFile), []byte("\xff"), 0o600))
	if r.verbsFile = (verbsFile{}); len(r.verbs().Verbs()) > 0 {
		t.Error("with no good file, verbs that the owner disabled are back")
	}
	if _, err := write(flyVerb); err != nil || r.warnings.has("verbs") {
		t.Errorf("it is not mended: %v", err)
	}
}

func TestSessionSeesAndIsExplainedOnlyItsOwnVerbs(t *testing.T) {
	r, ctx, scope := newRig(t), t.Context(), verb.Widest()
	issue := func(verbs ...string) (api.Issued, error) {
		scope.Verbs = verbs
		return r.issueSession(ctx, api.Issue{Name: "a", Scope: scope, LifetimeMS: 60000})
	}
	refused(t, fault.InvalidRequest)(issue("whitelsit"))
	issued, err := issue("weather", "kick")
	r.must(err)
	s := issued.Session
	if page, err := r.listVerbs(ctx, s, tool.Cursor{}); err != nil || len(page.Verbs) != 3 || page.Verbs[0].Usage != "kick <player> [<reason>]" {
		t.Errorf("%+v, %v", page, err)
	}
	explains := func(command, agent string, want verb.Source) {
		t.Helper()
		if e, err := r.explainCommand(ctx, api.PolicyQuery{Command: command, Agent: agent}); err != nil || e.Source != want {
			t.Errorf("%s: %+v, %v", command, e, err)
		}
	}
	explains("say hi", "", verb.ByClass)
	explains("say hi", s.ID, verb.ByScope)
	explains("op Steve", s.ID, verb.ByDenial)
	_, err = r.revokeSession(ctx, s.ID)
	r.must(err)
	explains("kick Steve", s.ID, verb.BySession)
	refused(t, fault.NotFound)(r.explainCommand(ctx, api.PolicyQuery{Command: "say hi", Agent: "agent-9"}))
}

func TestModeIsEnforcedWhateverTheClientWasShown(t *testing.T) {
	r, tools := newRig(t), toolbox{}
	offer(tools, tool.GetHealth, r.getHealth)
	offer(tools, tool.GetPlayers, r.getPlayers)
	offer(tools, tool.ProposePluginChange, r.proposeChange)
	for mode, want := range map[session.Mode]int{session.Paranoid: 1, session.ReadOnly: 2, session.Safe: 3, "": 3, "later": 1} {
		admitted := 0
		for name := range tools {
			if _, _, err := tools.admit(session.Session{Scope: session.Scope{Mode: mode}}, api.ToolCall{Name: name}); !fault.Is(err, fault.ScopeDenied) {
				admitted++
			}
		}
		if admitted != want {
			t.Errorf("mode %q admits %d tools", mode, admitted)
		}
	}
}
