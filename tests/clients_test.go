//go:build container

package tests

import (
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"regexp"
	"testing"

	"gar/internal/appliance"
	"gar/internal/catalog"
	"gar/internal/chore"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/operation"
	"gar/internal/rehearsal"
	"gar/internal/tool"
)

// conforms runs the scenarios of the official suite that need no tools of its own.
func (b *box) conforms(token string) {
	target, err := url.Parse(b.MCPURL())
	must(b.t, err)
	// The proxy adds a bearer, which the suite cannot send, and stands for the
	// appliance's own origin. Any other origin passes as it is.
	var proxy *httptest.Server
	proxy = httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = target.Scheme, target.Host
		r.Out.Header.Set("Authorization", "Bearer "+token)
		if r.In.Header.Get("Origin") == proxy.URL {
			r.Out.Header.Set("Origin", "http://"+appliance.MCPAddress)
		}
	}})
	defer proxy.Close()
	for _, scenario := range []string{"server-initialize", "ping", "tools-list", "dns-rebinding-protection", "caching", "http-header-validation"} {
		out, err := exec.CommandContext(b.ctx, node22, "clients/node_modules/.bin/conformance",
			"server", "--url", proxy.URL+target.Path, "--scenario", scenario).CombinedOutput()
		if err != nil || !regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`).Match(out) {
			b.t.Errorf("%s: %v\n%s", scenario, err, out)
		}
	}
}

// updatesGreeter is the whole flow. It knows only what the tools tell it, and calls every one.
func (b *box) updatesGreeter() {
	b.t.Helper()
	listed, err := b.agent.ListTools(b.ctx, nil)
	must(b.t, err)
	equal(b.t, "tools", len(listed.Tools), len(tool.All()))
	equal(b.t, "may change", call(b, tool.InspectServerIdentity, tool.None{}).MutationEnabled, true)
	equal(b.t, "ready", b.health().Ready, true)
	equal(b.t, "players", b.players(), 0)
	equal(b.t, "performance", call(b, tool.GetPerformance, tool.None{}).Game.OK(), true)
	equal(b.t, "errors", call(b, tool.GetRecentErrors, tool.Page{}).OK(), true)
	equal(b.t, "has verbs", len(call(b, tool.ListVerbs, tool.Cursor{}).Verbs) > 0, true)
	b.commands("announce", "say an update is coming", chore.Sent)
	asked := call(b, tool.RequestAccess, tool.AccessWish{ClientRequestID: "access", Rationale: "to empty the server", Verbs: []string{"kick"}})
	b.becomes(asked, chore.Waiting)

	update := call(b, tool.ListUpdates, tool.Page{}).Plugins[0].Versions[0]
	staged, err := b.stage(catalog.Wish{Project: update.Project, Version: update.ID})
	must(b.t, err)
	equal(b.t, "staged", staged.State, tool.Ready)
	proposal := tool.Proposal{ClientRequestID: "update", Rationale: "it is newer", Plugin: "greeter", Artifact: staged.Artifact.ID}
	_, err = demo.Call(b.ctx, b.agent, tool.GetOperation, tool.Reference{Reference: proposal.ClientRequestID})
	equal(b.t, "a change that is not yet proposed", fault.Is(err, fault.NotFound), true)
	i := call(b, tool.ProposePluginChange, proposal)

	tried := b.rehearsalEnds(b.rehearse(i), rehearsal.Finished)
	equal(b.t, "verdict", tried.Result.Verdict, rehearsal.Pass)
	equal(b.t, "cancelled too late", call(b, tool.CancelRehearsal, tool.RehearsalID{ID: tried.ID}).Status, rehearsal.Finished)
	b.approve(i)
	b.ends(i, operation.Succeeded)
	equal(b.t, "installed", call(b, tool.ListPlugins, tool.Cursor{}).Plugins[0].SHA256, staged.Artifact.SHA256)
	equal(b.t, "own changes", len(call(b, tool.GetRecentChanges, tool.Page{}).Intents), 1)
	equal(b.t, "has a restore point", len(call(b, tool.GetBackupStatus, tool.None{}).RestorePoints) > 0, true)
	b.do("--yes", "plugin", "update", "greeter@1.0.0")
}

func TestOfficialMCPClients(t *testing.T) {
	b := boot(t, setup{})
	b.mockCatalogs()
	b.do("--yes", "catalog", "trust", "--all")
	laptop := sshOn(b)
	everything := []string{"--capability", "catalog,rehearse,operate"}

	b.run("conformance", func(_ *testing.T, b *box) { b.conforms(b.issue(everything...)) })
	b.run("Go over HTTP", func(_ *testing.T, b *box) { b.as(everything...).updatesGreeter() })
	b.run("Go over stdio", func(_ *testing.T, b *box) { b.over(laptop.issue("go", everything...).connect()).updatesGreeter() })
	for language, program := range map[string][]string{"TypeScript": {node22, "clients/client.js"}, "Python": {python, "clients/client.py"}} {
		b.run(language+" over HTTP", func(_ *testing.T, b *box) {
			b.over(demo.Agent{Client: b.drive(program, b.issue(everything...), b.MCPURL())}).updatesGreeter()
		})
		b.run(language+" over stdio", func(_ *testing.T, b *box) {
			a := laptop.issue(language, everything...)
			b.over(demo.Agent{Client: b.drive(program, "", a.command(b.ctx, "ssh", a.args...).Args...)}).updatesGreeter()
		})
	}
}
