//go:build container

package tests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/rehearsal"
	"gar/internal/settings"
	"gar/internal/tool"
)

// rehearser returns a new session that may change any plugin, and rehearse.
func (b *box) rehearser() *box {
	b.t.Helper()
	return b.as("--capability", "rehearse")
}

func (b *box) rehearse(i tool.Intent) tool.Rehearsal {
	b.t.Helper()
	return call(b, tool.RehearseChange, tool.Rehearse{IntentID: i.ID})
}

// rehearsalEnds waits for a rehearsal to end with a status.
func (b *box) rehearsalEnds(r tool.Rehearsal, want rehearsal.Status) tool.Rehearsal {
	b.t.Helper()
	b.eventually(r.ID+" to end", func() bool {
		now, err := demo.Call(b.ctx, b.agent, tool.GetRehearsal, tool.RehearsalWait{ID: r.ID, WaitSeconds: 20})
		if err == nil { // gar-core may be restarting
			r = now
		}
		return !r.Status.Active()
	})
	if r.Status != want {
		b.t.Fatalf("want %s, got %s", want, asJSON(r))
	}
	return r
}

// verdictOn rehearses an intent, which must get a verdict, and returns what the agent is told.
func (b *box) verdictOn(i tool.Intent, want rehearsal.Verdict) string {
	b.t.Helper()
	r := b.rehearsalEnds(b.rehearse(i), rehearsal.Finished)
	equal(b.t, "the verdict of "+asJSON(r), r.Result.Verdict, want)
	return asJSON(r)
}

func asJSON(v any) string {
	encoded, _ := json.Marshal(v) // a failure shows as a mismatch
	return string(encoded)
}

// The first slot's copy of greeter's folder. Greeter 1.5.0 holds the slot until it has a file "finish".
const clonedGreeter = "/srv/gar/rehearsal1/server/plugins/greeter/"

// awaitMigration waits until greeter 1.5.0 holds the first slot for r.
func (b *box) awaitMigration(r tool.Rehearsal) {
	b.t.Helper()
	b.eventually(r.ID+" to reach the migration", func() bool {
		_, there := b.try("test -e /srv/gar/rehearsal1/points/op-" + r.ID + " -a -e " + clonedGreeter + "migrating")
		return there
	})
}

// leftovers lists all that a clone could leave behind.
func (b *box) leftovers() string {
	b.t.Helper()
	out, _ := b.try(`find /srv/gar/rehearsal? -maxdepth 2 | sort; ls /var/lib/gar/core/*.db
		ctr -n gar container ls -q; ctr -n gar snapshot ls | grep -c Active
		cat /proc/1/mountinfo | grep -c rehearsal
		cat /proc/[0-9]*/comm 2>/dev/null | grep -E '^(java|containerd-shim)' | sort
		ls -d /sys/fs/cgroup/clones.slice/rehearsal? 2>/dev/null || true
		ls -l /proc/[0-9]*/fd 2>/dev/null | grep -c 'latest.log' || true`)
	return out
}

func (b *box) nothingLeftBut(before string) {
	b.t.Helper()
	var now string
	defer func() { equal(b.t, "what is left", now, before) }()
	b.eventually("the clone to be reclaimed", func() bool {
		now = b.leftovers()
		return now == before
	})
}

func TestRehearsalJudgesAChangeWhilePlayersPlayOn(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Timeouts.Stop.Duration = 6 * time.Second }}).rehearser()
	p, pid, clean := b.join(lab.ApplianceIPv4), b.pid(), b.leftovers()
	// An unapproved greeter waits in both places from which Paper would take it.
	must(t, b.PushFixture(b.ctx, "greeter-2.0.0"))
	b.sh(`cd /srv/gar/server/plugins; install -d -o 909 update
		for to in dropped.jar update/greeter.jar; do install -o 909 /srv/gar/inbox/greeter-2.0.0.jar $to; done`)
	const owners = `cd /srv/gar; ls points; find server -path server/logs -prune -o -type f -printf '%p %s %C@\n' | grep -v world/ | sort
		ls server/world/greeter* 2>/dev/null || true`
	before := b.sh(owners)

	broken := b.propose("greeter", "2.0.0")
	b.prints(0, "intent show --id "+broken.ID, "none; to try it on a clone")
	told := b.verdictOn(broken, rehearsal.Fail)
	contains(t, told, broken.Digest, "greeter 2.0.0 did not enable", "the greeting table is missing", "start_before_ms", "start_after_ms",
		`"plugin_files_changed":[{"plugin_id":"greeter","added":1,"modified":1,"removed":0}]`)
	equal(t, "an agent is told a file's name", strings.Contains(told, "migrated.txt"), false)
	equal(t, "a second request", b.rehearse(broken).ID, "rehearsal-1")
	b.prints(0, "intent show --id "+broken.ID, "FAIL: it failed on a clone", "greeter 2.0.0 did not enable", "s with the change",
		"the greeting table is missing", "modified greeter/data.txt", "added greeter/migrated.txt")
	b.prints(0, "intent rehearsal log rehearsal-1", "Enabling greeter v2.0.0")
	b.prints(0, "intent rehearsal log --unchanged rehearsal-1", "Enabling greeter v1.0.0")
	b.prints(1, "intent approve --rehearse --id "+broken.ID+" --digest "+broken.Digest, "rehearsal-1 ended FAIL, so nothing was changed")
	var recorded []string
	for _, r := range b.evidence() {
		if r.Event.ResourceType == "rehearsal" && r.Event.DecisionID == broken.Digest {
			recorded = append(recorded, r.Event.Decision)
		}
	}
	equal(t, "the evidence", fmt.Sprint(recorded), "[QUEUED RUNNING FAIL]")

	good := b.propose("greeter", "1.1.0")
	b.prints(0, "intent rehearse --id "+good.ID, string(rehearsal.Changing), "PASS: it verified on a clone", "0 changed in plugins/")

	p.says("still here")
	equal(t, "the server's pid", b.pid(), pid)
	equal(t, "the owner's files", b.sh(owners), before)
	b.nothingLeftBut(clean)

	b.run("the owner rehearses from a card", func(t *testing.T, b *box) {
		out, _ := b.ctl("try\nreject\n", "review", "--id", good.ID)
		contains(t, out, "rehearsal-3: "+string(rehearsal.Comparing), "rehearsal-2: PASS", "is REJECTED")
	})

	b.run("a plugin that does not stop is in doubt", func(t *testing.T, b *box) {
		must(t, b.AddFixtures(b.ctx, "greeter-1.4.0"))
		b.prints(1, "plugin update greeter@1.4.0 --rehearse --yes", "INCONCLUSIVE", "did not stop when it was asked", "nothing was changed")
	})

	b.run("a plugin that needs the network is not checked", func(t *testing.T, b *box) {
		b.mockInternet()
		b.do("egress", "allow", "libraries.test")
		must(t, b.AddFixtures(b.ctx, "fetcher-1.0.0"))
		// The server may reach that host, and the clone does not even find it.
		install := b.propose("fetcher", "1.0.0")
		contains(t, b.verdictOn(install, rehearsal.NotChecked), `"plugin_id":"fetcher","reason":"it tried to use the network`, "UnknownHostException")
		equal(t, "refused destinations", len(owner[api.Egress](b, "egress", "list").Refused), 0)
		b.approve(install)
		b.ends(install, operation.Succeeded)
		b = b.rehearser() // the first one's proposal of this version is stale
		contains(t, b.verdictOn(b.propose("greeter", "1.1.0"), rehearsal.Partial), `"plugin_id":"fetcher","reason":"it runs on the server but not`)
	})
}

func TestSessionsShareOneSlotAndNothingLeaks(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Rehearsals.Slots, s.Rehearsals.DiskMiB = 1, 64 }})
	must(t, b.AddFixtures(b.ctx, "greeter-1.5.0"))
	clean, pid := b.leftovers(), b.pid()
	first, second, third := b.rehearser(), b.rehearser(), b.rehearser()
	one := first.rehearse(first.propose("greeter", "1.5.0"))
	b.awaitMigration(one)
	slow := second.propose("greeter", "1.5.0")
	two, three := second.rehearse(slow), third.rehearse(third.propose("greeter", "1.5.0"))
	equal(t, "places in the queue", fmt.Sprint(two.Position, three.Position), "1 2")
	b.prints(0, "intent rehearsal list", "RUNNING "+string(rehearsal.Changing), "QUEUED number 2 in the queue")
	equal(t, "the clone's score, cgroup and links", b.sh(`p=$(ctr -n gar task ls | awk '$1 == "rehearsal1" {print $2}')
		cat /proc/$p/oom_score_adj; grep -o 'clones.slice.*' /proc/$p/cgroup | sort -u; ip -n gar-rehearsal1 -brief link show up | cut -d' ' -f1`),
		"1000\nclones.slice/rehearsal1\nlo")

	_, err := demo.Call(b.ctx, third.agent, tool.GetRehearsal, tool.RehearsalWait{ID: one.ID})
	hasCode(t, err, fault.NotFound)
	_, err = demo.Call(b.ctx, third.agent, tool.CancelRehearsal, tool.RehearsalID{ID: one.ID})
	hasCode(t, err, fault.NotFound)

	// The first session ends, and the second is next.
	b.do("agent", "revoke", owner[api.Rehearsal](b, "intent", "rehearsal", "show", one.ID).Principal)
	b.awaitMigration(two)
	b.prints(0, "intent rehearsal show "+one.ID, "CANCELLED", "was revoked")
	equal(t, "the third's place", call(third, tool.GetRehearsal, tool.RehearsalWait{ID: three.ID}).Position, 1)

	// Its clone is killed, and the third is next.
	b.sh("ctr -n gar task kill --signal KILL rehearsal1")
	contains(t, second.rehearsalEnds(two, rehearsal.Aborted).Failure.Message, "the clone was killed")
	b.awaitMigration(three)

	b.sh("systemctl kill --signal=KILL gar-core")
	contains(t, third.rehearsalEnds(three, rehearsal.Aborted).Failure.Message, "was interrupted")
	b.nothingLeftBut(clean)

	hungry := second.rehearse(slow)
	b.awaitMigration(hungry)
	b.try("head -c 100M /dev/urandom >" + clonedGreeter + "hoard") // the clone may go meanwhile
	contains(t, second.rehearsalEnds(hungry, rehearsal.Aborted).Failure.Message, "used up its 64 MiB of disk")
	equal(t, "the server's pid", b.pid(), pid)

	// A real operation does not wait. The run gives way, and begins anew afterwards.
	patient := second.rehearse(slow)
	b.awaitMigration(patient)
	began := call(second, tool.GetRehearsal, tool.RehearsalWait{ID: patient.ID}).StartedAt
	b.do("server", "restart", "--yes")
	b.eventually("the run to begin anew", func() bool {
		return call(second, tool.GetRehearsal, tool.RehearsalWait{ID: patient.ID}).StartedAt.After(began)
	})
	b.awaitMigration(patient)
	b.sh("touch " + clonedGreeter + "finish")
	equal(t, "the verdict", second.rehearsalEnds(patient, rehearsal.Finished).Result.Verdict, rehearsal.Pass)
	b.nothingLeftBut(clean)

	cut := third.rehearse(third.propose("greeter", "1.5.0"))
	b.awaitMigration(cut)
	must(t, b.Reboot(b.ctx))
	b.prints(3, "intent rehearsal show --follow "+cut.ID, "ABORTED", "was interrupted")
	b.nothingLeftBut(clean)
}
