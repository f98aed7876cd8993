//go:build container

package tests

import (
	"slices"
	"strings"
	"testing"

	"gar/internal/demo"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
	"gar/internal/tool"
)

func (b *box) toolsRefused(code fault.Code) {
	b.t.Helper()
	if _, err := demo.Call(b.ctx, b.agent, tool.GetPlayers, tool.None{}); !fault.Is(err, code) {
		b.t.Errorf("want %s, got %v", code, err)
	}
}

func (b *box) sessionID() string { return call(b, tool.InspectServerIdentity, tool.None{}).Session }

// awaitRecord waits for the log to have a record that is wanted.
func (b *box) awaitRecord(what string, wanted func(evidence.Event) bool) {
	b.t.Helper()
	b.eventually("a record of "+what, func() bool {
		for r, err := range evidence.Read(strings.NewReader(b.sh("cat /var/lib/gar/core/evidence/*.jsonl") + "\n")) {
			if err == nil && wanted(r.Event) {
				return true
			}
		}
		return false
	})
}

func TestKillSwitch(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Limits.SuspendAfter = 5 }})
	id, keyed := b.sessionID(), sshOn(b).issue("remote")
	remote := b.over(keyed.connect())
	keyed.withNewKey("stranger").fails("Permission denied", "ssh", "agent@"+lab.ApplianceIPv4)

	b.run("ByItself", func(_ *testing.T, b *box) {
		clumsy := b.as("--name", "clumsy")
		for range 5 {
			_, _ = demo.Call(b.ctx, clumsy.agent, tool.GetOperation, tool.Reference{Reference: "op-99"})
		}
		clumsy.toolsRefused(fault.SessionSuspended)
		b.prints(0, "status", "(clumsy) is suspended because it kept being refused")
	})
	b.run("WithTheJournalUnwritable", func(_ *testing.T, b *box) {
		const limit = "prlimit --pid $(systemctl show --value -p MainPID gar-core) --fsize="
		b.sh(asUser("gar-core") + limit + "0:")
		b.prints(0, "agent suspend "+keyed.id, "is suspended", "not saved yet")
		remote.toolsRefused(fault.SessionSuspended)
		b.sh(asUser("gar-core") + limit + "unlimited:; systemctl restart gar-core")
		b.prints(0, "status", keyed.id+" (remote) since")
		remote.toolsRefused(fault.SessionSuspended)
		b.do("agent", "resume", keyed.id)
		remote.health()
	})
	b.run("WithTheStatePartitionFull", func(_ *testing.T, b *box) {
		b.sh(`cd /var/lib/gar; for size in 64M 1M 4K; do while fallocate -l $size "$(mktemp last.XXXXXX)"; do :; done; done; true`)
		b.do("agent", "suspend", keyed.id)
		remote.toolsRefused(fault.SessionSuspended)
		b.sh("rm /var/lib/gar/last.*; systemctl restart gar-core")
		remote.toolsRefused(fault.SessionSuspended)
		b.do("agent", "resume", keyed.id)
	})
	b.run("HoldsApprovedWork", func(t *testing.T, b *box) {
		p := b.join(lab.ApplianceIPv4)
		b.eventually("a player", func() bool { return b.players() == 1 })
		i, before := b.propose("greeter", "1.1.0"), b.pid()
		b.approve(i, "--when-empty")
		b.prints(0, "agent suspend --all", "is held until "+id+" is resumed")
		p.ask("quit", "end")
		b.toolsRefused(fault.SessionSuspended)
		remote.toolsRefused(fault.SessionSuspended)
		later := b.as()
		b.eventually("an empty server", func() bool { return later.players() == 0 })
		b.prints(0, "agent list", "suspended")
		b.prints(0, "status", "is held until "+id+" is resumed")
		equal(t, "the server's pid", later.pid(), before)
		b.do("agent", "resume", "--all")
		b.ends(i, operation.Succeeded)
	})
	b.run("WithTheLogUnwritable", func(t *testing.T, b *box) {
		const newest = " $(ls /var/lib/gar/core/evidence/*.jsonl | tail -1)"
		i, head := remote.propose("greeter", "1.0.0"), len(b.evidence())
		b.sh("chattr +i" + newest)
		b.toolsRefused(fault.JournalUnavailable)
		b.refused(fault.JournalUnavailable, approving(i)...)
		equal(t, "leased before the close", b.leased(), true)
		b.do("gate", "close")
		equal(t, "leased", b.leased(), false)
		b.do("agent", "suspend", id)
		b.toolsRefused(fault.SessionSuspended)
		b.refused(fault.JournalUnavailable, "agent", "resume", id)
		b.sh("chattr -i" + newest + "; systemctl restart gar-core")
		b.toolsRefused(fault.SessionSuspended)
		since := b.evidence()[head:]
		for what, wanted := range map[string]func(evidence.Record) bool{
			"the close":      func(r evidence.Record) bool { return r.EventName == "gate" && r.Event.AgentID == "owner" },
			"the suspension": func(r evidence.Record) bool { return r.Event.Action == "agent.suspend" && r.Event.ResourceID == id },
			"the refused call": func(r evidence.Record) bool {
				return r.Event.AgentID == id && r.Event.ReasonCode == string(fault.JournalUnavailable)
			},
		} {
			equal(t, what+" is recorded", slices.ContainsFunc(since, wanted), true)
		}
	})
	b.awaitRecord("the stranger", func(e evidence.Event) bool { return e.Action == "ssh" && e.ResourceID == "1" })
}
