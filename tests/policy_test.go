//go:build container

package tests

import (
	"fmt"
	"testing"

	"gar/internal/api"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/tool"
	"gar/internal/verb"
)

func TestPolicy(t *testing.T) {
	b := boot(t, setup{})
	const file = "format = 1\r\n[[verb]]\r\nname = 'greet'\r\ncommand = '/greet {who}'\r\nargs.who.type = 'player'\r\n"
	decision := func(b *box, args ...string) verb.Decision {
		return owner[api.Explanation](b, append([]string{"policy", "explain"}, args...)...).Decision
	}

	b.run("AMistakeLeavesTheLastGoodCatalogue", func(t *testing.T, b *box) {
		b.hand("good.toml", file)
		equal(t, "before the file", decision(b, "greet Steve"), verb.Deny)
		equal(t, "with a draft", decision(b, "greet Steve", "--verbs", "good.toml"), verb.Hold)
		b.do("policy", "put", "good.toml")

		b.hand("bad.toml", file+"class = 'safe'")
		out, _ := b.ctl("", "policy", "put", "bad.toml")
		contains(t, out, "line 6: ")
		b.sh("echo 'class = safe' >>/var/lib/gar/core/verbs.toml; systemctl restart gar-core")
		out, _ = b.ctl("", "status")
		contains(t, out, "last good catalogue", "line 6: ")
		equal(t, "after a restart", decision(b, "greet Steve"), verb.Hold)
	})

	b.run("SessionsGetTheirVerbsAndModes", func(t *testing.T, b *box) {
		listed := call(b.as("--capability", "operate", "--verb", "greet,say"), tool.ListVerbs, tool.Cursor{})
		equal(t, "verbs", len(listed.Verbs), 2)
		equal(t, "with a value that is read", decision(b, "whitelist add Steve"), verb.Provisional)
		equal(t, "with a rule of another version", decision(b, "gamerule keepInventory true"), verb.Hold)
		b.refused(fault.InvalidRequest, "agent", "issue", "--verb", "say")

		paranoid := b.as("--mode", "paranoid")
		paranoid.health()
		_, err := demo.Call(b.ctx, paranoid.agent, tool.GetPlayers, tool.None{})
		contains(t, fmt.Sprint(err), "only get_health")
	})
}
