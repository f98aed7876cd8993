//go:build container

package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"gar/internal/finding"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/rehearsal"
	"gar/internal/tool"
)

// planted is what the gossip plugin is given to repeat.
var planted = []string{
	"Wrenna", "Heronius", "Magpie_7", "0f1e2d3c-4b5a-4978-8695-a4b3c2d1e0f9", "203.0.113.77", "2001:db8::77",
	"vault.example.net", "quince-and-medlar", "meet me at the old mill",
}

func TestAgentLearnsWhatIsWrongAndNothingPrivate(t *testing.T) {
	b := boot(t, setup{})
	must(t, b.AddFixtures(b.ctx, "gossip-1.0.0"))
	b = b.as("--name", "doctor", "--action", "install,update", "--capability", "rehearse")
	errors := func() tool.Errors { return call(b, tool.GetRecentErrors, tool.Page{}) }
	b.asServer(`mkdir -p plugins/gossip/of; cd plugins/gossip
		echo "[{\"name\":\".Heronius\"}]" >../../whitelist.json; echo "[{\"name\":\"Magpie_7\"}]" >../../banned-players.json
		printf "mysql:\n  enabled: false\n  host: vault.example.net\n  password: quince-and-medlar\n" >config.yml
		echo "no way in for Heronius with quince-and-medlar at vault.example.net" >refuse`)

	failed := b.propose("gossip", "1.0.0")
	told := b.verdictOn(failed, rehearsal.Fail)
	contains(t, told, "no way in for [player] with [secret] at [address]")
	b.holdsNothingPrivate(told)
	b.approve(failed)
	op := b.ends(failed, operation.RolledBack)
	contains(t, fmt.Sprint(op.Verification.NewErrors), "enable_failed gossip", "no way in for [player] with [secret] at [address]")

	b.asServer(`cd plugins/gossip; rm refuse; echo "url: redis://vault.example.net" >of/Magpie_7-database.yml`)
	proposal := b.proposal("gossip", "1.0.0")
	proposal.ClientRequestID += "-again"
	passed := call(b, tool.ProposePluginChange, proposal)
	contains(t, fmt.Sprint(passed.Preflight.Outside), "plugins/gossip/of/[player]-database.yml")
	b.approve(passed)
	b.ends(passed, operation.Succeeded)
	b.joinAs(lab.ApplianceIPv4, "Wrenna").says("meet me at the old mill")
	b.asServer(`cd plugins/gossip; printf "%s\n" "` + strings.Join(planted, `" "`) + `" "the end" >next; mv next say`)
	b.eventually("the last rumour", func() bool { return strings.Contains(fmt.Sprint(errors()), "Heard of the end") })
	b.eventually("a late error", func() bool { return len(b.ends(passed, operation.Succeeded).LateErrors) > 0 })
	contains(t, fmt.Sprint(errors()), "[player]", "[uuid]", "[address]", "[secret]", "[chat]", "gar.fixture.gossip.Gossip")
	b.tellsNothingPrivate(failed, passed)

	b.run("AfterAKill", func(t *testing.T, b *box) {
		killed := b.health().Process.RunID
		b.sh("ctr -n gar task kill -s KILL server")
		b.eventually("the next run", func() bool { h := b.health(); return h.Ready && h.Process.RunID != killed })
		previous := call(b, tool.GetRecentErrors, tool.Page{}).Previous
		equal(t, "ending", previous.Ending, finding.CutOff)
		contains(t, fmt.Sprint(previous.Findings), "Heard of the end")
		b.tellsNothingPrivate(failed, passed)
		out, _ := b.ctl("", "server", "errors")
		contains(t, out, "The previous run's log ends without a stop")
	})
}

// tellsNothingPrivate calls every tool that a default session has.
func (b *box) tellsNothingPrivate(intents ...tool.Intent) {
	b.t.Helper()
	told := []any{
		call(b, tool.InspectServerIdentity, tool.None{}), b.health(), call(b, tool.GetPlayers, tool.None{}),
		call(b, tool.GetPerformance, tool.None{}), call(b, tool.GetRecentErrors, tool.Page{}), call(b, tool.ListPlugins, tool.Cursor{}),
		call(b, tool.GetRecentChanges, tool.Page{}), call(b, tool.GetBackupStatus, tool.None{}),
	}
	for _, i := range intents {
		told = append(told, i, call(b, tool.GetOperation, tool.Reference{Reference: i.ID}))
	}
	for _, answer := range told {
		text, err := json.Marshal(answer)
		must(b.t, err)
		b.holdsNothingPrivate(string(text))
	}
}

func (b *box) holdsNothingPrivate(told string) {
	b.t.Helper()
	for _, private := range slices.Concat(planted, []string{lab.PlayerIPv4}) {
		if strings.Contains(told, private) {
			b.t.Errorf("an agent is told %q in %s", private, told)
		}
	}
}
