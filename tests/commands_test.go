//go:build container

package tests

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/chore"
	"gar/internal/clock"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/tool"
	"gar/internal/verb"
)

// ownVerbs puts a catalogue in force whose verb proclaim has a template.
func (b *box) ownVerbs(deadline, template string) {
	b.t.Helper()
	b.upload("verbs.toml", fmt.Appendf(nil, `format = 1
deadline = %q
disable = ["say"]
[[verb]]
name = "proclaim"
command = %q
args.what = { type = "word" }
`, deadline, template))
	b.do("--yes", "policy", "put", "verbs.toml")
}

func (b *box) commands(id, typed string, want chore.Status) tool.Request {
	b.t.Helper()
	r := *call(b, tool.RunCommand, tool.Command{ClientRequestID: id, Command: typed}).Request
	equal(b.t, typed, r.Status, want)
	return r
}

func (b *box) becomes(r tool.Request, want chore.Status) {
	b.t.Helper()
	b.eventually(r.ID+" "+string(want), func() bool {
		now, err := demo.Call(b.ctx, b.agent, tool.GetRequest, tool.RequestWait{Reference: r.ID, WaitSeconds: 1})
		return err == nil && now.Status == want
	})
}

// logged counts the lines of the server's log that have some text.
func (b *box) logged(text string) int {
	b.t.Helper()
	return strings.Count(b.sh("cat /srv/gar/server/logs/latest.log"), text)
}

func (b *box) whitelists(name string) bool {
	b.t.Helper()
	return strings.Contains(b.sh("cat /srv/gar/server/whitelist.json"), name)
}

// storm makes 50 calls at once, each repeated until gar-core answers it, and
// restarts gar-core once one has run. It returns how many were let through.
func (b *box) storm() int32 {
	var (
		admitted atomic.Int32
		calls    sync.WaitGroup
	)
	for n := range 50 {
		calls.Go(func() {
			for b.ctx.Err() == nil {
				ran, err := demo.Call(b.ctx, b.agent, tool.RunCommand, tool.Command{ClientRequestID: fmt.Sprint("storm-", n), Command: fmt.Sprint("say hear storm", n)})
				if err == nil && ran.Trace.Decision == verb.Run {
					admitted.Add(1)
				}
				if err == nil || fault.Is(err, fault.RateLimited) {
					return
				}
				_ = clock.Sleep(b.ctx, 200*time.Millisecond) // the loop ends with the context
			}
		})
	}
	b.eventually("a first command", func() bool { return b.logged("hear storm") > 0 })
	b.sh("systemctl restart gar-core")
	calls.Wait()
	return admitted.Load()
}

func TestBrokeredCommands(t *testing.T) {
	b := boot(t, setup{}).as("--capability", "operate")
	b.ownVerbs("3s", "say hear {what}")

	b.run("AHeldCommandRunsOnceAsShown", func(t *testing.T, b *box) {
		held := b.commands("held", "/SAY  hear ye", chore.Waiting)
		b.prints(0, "status", "1 waiting: garctl review")
		b.ownVerbs("3s", "say harken {what}")
		b.refused(fault.InvalidIntentDigest, "access", "approve", held.ID, "--digest", strings.Repeat("0", 64))
		equal(t, "lines before the approval", b.logged("hear ye"), 0)
		b.prints(0, "--yes review "+held.ID, "| say hear ye", held.Digest, "is SENT")
		b.refused(fault.InvalidRequest, "access", "approve", held.ID)
		contains(t, strings.Join(b.commands("held", "/SAY  hear ye", chore.Sent).Verbs, ""), "proclaim")
		equal(t, "lines", b.logged("hear ye"), 1)
		equal(t, "lines of the new verb", b.logged("harken"), 0)
		b.ownVerbs("3s", "say hear {what}")
	})
	b.run("AGrantOfThreeAdmitsThreeOfFifty", func(t *testing.T, b *box) {
		b = b.as("--capability", "operate")
		asked := call(b, tool.RequestAccess, tool.AccessWish{ClientRequestID: "access", Rationale: "three times", Verbs: []string{"proclaim"}})
		b.do("access", "approve", asked.ID, "--uses", "3")
		equal(t, "admitted", b.storm(), 3)
		equal(t, "lines", b.logged("hear storm"), 3)
		b.becomes(asked, chore.Spent)
		b.do("agent", "revoke", b.sessionID())
		equal(t, "left open", len(owner[[]api.Chore](b, "access", "list")), 0)
	})
	b.run("AProvisionalCommandIsUndoneUnlessKept", func(t *testing.T, b *box) {
		checked := b.commands("checked", "difficulty hard", chore.Provisional)
		entry := b.commands("entry", "whitelist add Visitor", chore.Provisional)
		equal(t, "took effect", entry.TookEffect, true)
		b.becomes(entry, chore.Undone)
		equal(t, "undone early", owner[api.Chore](b, "access", "show", entry.ID).EndedAt.Before(entry.Deadline), false)
		equal(t, "on the whitelist", b.whitelists("Visitor"), false)
		b.becomes(checked, chore.Kept)

		b.ownVerbs("1h", "say hear {what}")
		b.prints(0, "provisional confirm "+b.commands("friend", "whitelist add Friend", chore.Provisional).ID, "is KEPT")
		b.prints(0, "provisional revert "+b.commands("unfriend", "whitelist remove Friend", chore.Provisional).ID, "is UNDONE")
		equal(t, "the friend is on the whitelist", b.whitelists("Friend"), true)
	})
	b.run("AnUndoOutlastsAReboot", func(t *testing.T, b *box) {
		b.ownVerbs("8s", "say hear {what}")
		entry := b.commands("reboot", "whitelist add Sleeper", chore.Provisional)
		equal(t, "on the whitelist before", b.whitelists("Sleeper"), true)
		must(t, b.Reboot(b.ctx))
		b.becomes(entry, chore.Undone)
		equal(t, "on the whitelist after", b.whitelists("Sleeper"), false)
		equal(t, "undos in this boot", b.logged("Removed Sleeper"), 1)
		if evidence := b.sh("cat /var/lib/gar/core/evidence/*.jsonl"); strings.Contains(evidence, "Sleeper") || !strings.Contains(evidence, entry.Digest) {
			t.Error("the evidence must have a command's digest, and no player's name")
		}
	})
}
