//go:build container

package tests

import (
	"archive/zip"
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/tool"
)

// addon uploads farewell's code under another descriptor, as NAME-VERSION.jar,
// and returns the jar.
func (b *box) addon(name, version, rest string) []byte {
	b.t.Helper()
	path, err := lab.Built("build/java/fixtures/farewell-1.0.0.jar")
	must(b.t, err)
	original, err := zip.OpenReader(path)
	must(b.t, err)
	defer original.Close()

	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	for _, file := range original.File {
		if file.Name != "plugin.yml" {
			must(b.t, w.Copy(file))
		}
	}
	descriptor, err := w.Create("plugin.yml")
	must(b.t, err)
	fmt.Fprintf(descriptor, "name: %s\nversion: %s\nmain: gar.fixture.farewell.Farewell\napi-version: '1.21'\ndepend: [greeter]\n%s\n", name, version, rest)
	must(b.t, w.Close())
	b.upload(name+"-"+version+".jar", jar.Bytes())
	return jar.Bytes()
}

func (b *box) enabledPlugins() string {
	var names []string
	for _, p := range call(b, tool.ListPlugins, tool.Cursor{}).Plugins {
		if p.Enabled && p.Name != "GARGuard" {
			names = append(names, p.Name+" "+p.Version)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func TestChangeSetsAreCheckedFirstAndShareOneRestart(t *testing.T) {
	b := boot(t, setup{})
	homes := b.addon("homes", "1", "")
	b.addon("homes", "2", "libraries: [org.example:maps:1.0]")
	b.addon("shop", "1", "")
	b.addon("sky", "1", "")
	b.addon("future", "1", "api-version: '99.1'")
	b.upload("page.jar", []byte("<html>"))
	b.do("plugin", "install", "homes-1.jar", "shop-1.jar", "--yes")
	b.do("artifact", "add", "homes-2.jar", "sky-1.jar", "future-1.jar")

	wish := func(action plugin.Action, id, version string) intent.Wish {
		w := intent.Wish{Action: action, Plugin: plugin.ID(id)}
		if action != plugin.Remove {
			w.Artifact = b.proposal(id, version).Artifact
		}
		return w
	}
	refused := func(why string, wishes ...intent.Wish) {
		t.Helper()
		_, err := demo.Call(b.ctx, b.agent, tool.ProposePluginChange, tool.Proposal{ClientRequestID: "refused", Rationale: "why", Changes: wishes})
		hasCode(t, err, fault.UnsupportedPluginTransition)
		contains(t, err.Error(), why)
	}

	// Inspection takes a name in the inbox, and refusals cost no downtime.
	before := b.state() + b.sh("ls /srv/gar/artifacts")
	b.prints(0, "artifact inspect homes-1.jar --json", `"name": "homes"`, `"softdepend": []`, sum(homes))
	b.prints(1, "artifact inspect page.jar", "a web page")
	b.prints(1, "artifact inspect /usr/share/gar/canary/a.jar", "INVALID_REQUEST")
	refused("homes 1 and shop 1 need greeter, which this change would take away", wish(plugin.Remove, "greeter", ""))
	refused("needs Minecraft 99.1", wish(plugin.Update, "greeter", "1.1.0"), wish(plugin.Install, "future", "1"))
	equal(t, "state", b.state()+b.sh("ls /srv/gar/artifacts"), before)

	// A core plugin and its add-on move together, with an install and a removal.
	i := call(b, tool.ProposePluginChange, tool.Proposal{ClientRequestID: "set", Rationale: "why", Changes: []intent.Wish{
		wish(plugin.Update, "homes", "2"), wish(plugin.Update, "greeter", "1.1.0"), wish(plugin.Install, "sky", "1"), wish(plugin.Remove, "shop", ""),
	}})
	contains(t, strings.Join(i.Preflight.Warnings, "\n"), "org.example:maps:1.0")
	b.prints(0, "intent show --id "+i.ID, "org.example:maps:1.0")
	b.approve(i)
	starts := 0
	for _, step := range b.ends(i, operation.Succeeded).Steps {
		if step.Kind == operation.Start {
			starts++
		}
	}
	equal(t, "starts", starts, 1)
	equal(t, "plugins", b.enabledPlugins(), "greeter 1.1.0, homes 2, sky 1")

	// The owner mixes them too, and cannot take a world's generator away either.
	b.sh(`printf 'worlds: {islands: {generator: "Sky:flat"}}\n' >> /srv/gar/server/bukkit.yml; chown 909:909 /srv/gar/server/bukkit.yml`)
	refused(`sky 1 generates the world "islands"`, wish(plugin.Remove, "sky", ""))
	b.prints(1, "plugin remove sky --yes", `the world "islands"`)
	b.do("plugin", "change", "--install", "shop", "--update", "greeter@1.0.0", "--remove", "homes", "--yes")
	equal(t, "plugins", b.enabledPlugins(), "greeter 1.0.0, shop 1, sky 1")
}
