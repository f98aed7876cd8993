//go:build container

package tests

import (
	"fmt"
	"net/http"
	"testing"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/tool"
	"gar/tests/mockcatalog"
)

func TestUpdateComesFromACatalogue(t *testing.T) {
	b := boot(t, setup{})
	services := b.mockCatalogs()
	plain := b
	b = b.as("--capability", "catalog")
	stored := func() string { return b.sh("ls /srv/gar/artifacts /srv/gar/downloads") }
	update := catalog.Wish{Project: greeterProject, Version: "g190"}
	proposing := func(id string, s tool.Staged) tool.Proposal {
		return tool.Proposal{ClientRequestID: id, Rationale: "it is newer", Plugin: s.Artifact.Plugin, Artifact: s.Artifact.ID}
	}

	b.run("no service is told anything until it is asked for", func(t *testing.T, b *box) {
		b.prints(0, "catalog list", "not known", "garctl catalog match")
		if _, err := demo.Call(b.ctx, plain.agent, tool.ListUpdates, tool.Page{}); err == nil {
			t.Error("a session without the capability listed updates")
		}
		equal(t, "requests", len(services.Requests()), 0)
	})

	b.run("updates are listed, and asked for once", func(t *testing.T, b *box) {
		call(b, tool.ListUpdates, tool.Page{})
		asked := len(services.Requests())
		got := call(b, tool.ListUpdates, tool.Page{})
		equal(t, "requests", len(services.Requests()), asked)
		u := got.Plugins[0]
		if !got.OK() || u.Match != tool.Matched || u.Trusted || len(u.Versions) != 2 || u.Versions[0].ID != "g190" || u.Versions[0].Notes != "What is new in 1.9.0" {
			t.Fatalf("got %+v", got)
		}
	})

	b.run("a jar waits for the owner, and follows the trust in its project", func(t *testing.T, b *box) {
		s, err := b.stage(update)
		must(t, err)
		equal(t, "state", s.State, tool.AwaitingTrust)
		_, err = demo.Call(b.ctx, b.agent, tool.ProposePluginChange, proposing("early", s))
		hasCode(t, err, fault.ApprovalRequired)
		b.prints(0, "status", "greeter 1.9.0 was staged", "garctl artifact trust "+s.Artifact.ID)

		b.prints(0, "catalog trust --all --yes", "https://modrinth.com/plugin/greeter")
		i := call(b, tool.ProposePluginChange, proposing("first", s))
		b.refused(fault.TargetBusy, "artifact", "remove", s.Artifact.ID)
		b.prints(0, "catalog untrust greeter", "Rejected with it: "+i.ID)
		b.do("catalog", "trust", "greeter", "--yes")

		again, err := b.stage(update)
		must(t, err)
		equal(t, "state", again.State, tool.Ready)
		equal(t, "downloads", len(services.Requests(mockcatalog.ModrinthCDN)), 1)
	})

	b.run("the jar is believed over the catalogue", func(t *testing.T, b *box) {
		before := stored()
		services.Publish(b.greeterOnModrinth(
			b.published("future", "3.0", 4, b.fixture("greeter-1.1.0", `"1.21"`, `"27.1"`)),
			b.published("usurper", "3.1", 5, b.fixture("farewell-1.0.0")),
			b.published("page", "3.2", 6, []byte("<!DOCTYPE html><html></html>")),
		))
		for id, want := range map[string]string{"future": "27.1", "usurper": "not a version of greeter", "page": "no plugin for Paper"} {
			_, err := b.stage(catalog.Wish{Project: "modrinth:greeter", Version: id})
			hasCode(t, err, fault.UnsupportedPluginTransition)
			contains(t, fmt.Sprint(err), want)
		}
		_, err := b.as("--capability", "catalog", "--plugin", "greeter").stage(catalog.Wish{Project: farewellProject})
		hasCode(t, err, fault.ScopeDenied)
		equal(t, "the stored jars", stored(), before)
		b.prints(0, "catalog updates --notes", "modrinth:Greeter1@g190", "3.0: whatever the catalogue says", "| What is new in 1.0.9")
	})

	b.run("a new plugin is trusted by itself, and approved", func(t *testing.T, b *box) {
		before := stored()
		b.prints(0, "catalog stage hangar:farewell", "garctl artifact trust")
		b.do("artifact", "remove", "farewell")
		equal(t, "the stored jars", stored(), before)

		added, err := b.stage(catalog.Wish{Project: "hangar:farewell"})
		must(t, err)
		b.refused(fault.ApprovalRequired, "artifact", "trust", "farewell")
		b.prints(0, "artifact trust farewell --yes", "https://hangar.papermc.io/makers/Farewell", "the owner trusts no project for farewell")
		i := call(b, tool.ProposePluginChange, proposing("second", added))
		b.prints(0, "intent show --id "+i.ID, `Hangar project 31 "Farewell", version 310 "1.0.0"`)
		b.approve(i)
		b.ends(i, operation.Succeeded)
	})

	b.run("the owner upgrades to the newest version that can load", func(t *testing.T, b *box) {
		b.prints(0, "catalog upgrade --yes", "Passed over greeter 3.0", "update greeter 1.0.0 to 1.9.0", `Modrinth project Greeter1 "greeter", version g190 "1.9.0"`)
		equal(t, "installed", owner[api.Catalog](b, "catalog", "list").Plugins[1].Version, "1.9.0")
	})

	b.run("a catalogue that is down affects nothing else", func(t *testing.T, b *box) {
		pid := b.pid()
		services.Override(mockcatalog.HangarAPI, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		services.Override(mockcatalog.ModrinthAPI, mockcatalog.Down)
		got := owner[tool.Updates](b, "catalog", "updates")
		equal(t, "availability", got.Availability, observe.Stale)
		contains(t, fmt.Sprint(got.Plugins[1].Problem), "503")
		asked := len(services.Requests())
		_, err := b.stage(catalog.Wish{Project: greeterProject, Version: "g109"})
		hasCode(t, err, fault.PreconditionUnavailable)
		equal(t, "requests", len(services.Requests()), asked)
		equal(t, "ready", b.health().Ready, true)
		equal(t, "the server's process", b.pid(), pid)
		equal(t, "throttled requests", services.Throttled(), 0)
	})
}
