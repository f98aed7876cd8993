//go:build container

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/tool"
)

// gates returns the status of each, as the agent is told it.
func (b *box) gates() string {
	b.t.Helper()
	identity := call(b, tool.InspectServerIdentity, tool.None{})
	var statuses []string
	for _, g := range identity.Gates {
		statuses = append(statuses, string(g.Status))
	}
	return fmt.Sprint(identity.Mode, " ", identity.MutationEnabled, " ", statuses)
}

const qualified = "OWNER_APPROVAL true [PASS PASS PASS PASS PASS PASS PASS]"

func (b *box) awaitGate(id gates.ID) {
	b.t.Helper()
	b.eventually(string(id), func() bool {
		run := owner[api.Qualification](b, "qualify", "--status").Run
		return run != nil && run.Gate == id
	})
}

func (b *box) awaitQualified() {
	b.t.Helper()
	b.eventually("the gates to pass", func() bool {
		q := owner[api.Qualification](b, "qualify", "--status")
		return q.Qualified && q.Run == nil
	})
}

// qualifyBehind starts a run, and returns a function that waits for garctl to end.
func (b *box) qualifyBehind() (wait func() string) {
	var out strings.Builder
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = b.Ctl(b.ctx, lab.Stdio{Out: &out, Err: &out}, "qualify", "--again", "--yes")
	}()
	return func() string { <-done; return out.String() }
}

func (b *box) noCloneIsLeft() {
	b.t.Helper()
	equal(b.t, "what is left of the clone", b.sh("find /srv/gar/trial /var/lib/gar/core/trial* 2>/dev/null || true; ctr -n gar container ls -q"),
		"/srv/gar/trial\n/srv/gar/trial/points\nserver")
	// An open file would keep the clone's room taken.
	b.eventually("the reader to let go", func() bool {
		return !strings.Contains(b.sh("ls -l /proc/$(systemctl show --value -p MainPID gar-clone-reader@trial)/fd"), "latest.log")
	})
}

func TestQualificationLeavesTheOwnersServerAlone(t *testing.T) {
	b := boot(t, setup{})
	equal(t, "gates", b.gates(), qualified)
	out, status := b.ctl("no\n", "qualify", "--again")
	contains(t, out, "takes up to about", "disconnects any players", "nothing was changed")
	equal(t, "status", status, 1)
	equal(t, "gates after declining", b.gates(), qualified)

	b.do("gate", "open", "--only", lab.PlayerIPv4)
	p, pid := b.join(lab.ApplianceIPv4), b.pid()
	const owners = `cd /srv/gar; ls points; find server -path server/logs -prune -o -type f -printf '%p %s %C@\n' | grep -v world/ | sort`
	before := b.sh(owners)
	wait := b.qualifyBehind()
	b.awaitGate(gates.Canary)
	equal(t, "the clone's links", b.sh("ip -n gar-trial -brief link show up | cut -d' ' -f1"), "lo")
	equal(t, "the owner's plugins in the clone", b.sh("ls /srv/gar/trial/server/plugins | grep -ci greeter || true"), "0")
	b.refused(fault.UnsupportedEnvironment, approving(b.propose("greeter", "1.1.0"))...)
	b.awaitGate(gates.Recovery)
	p.says("still here")
	p.hears("restarts for maintenance")

	contains(t, wait(), "Running G-02", "all passed")
	equal(t, "gates", b.gates(), qualified)
	equal(t, "the server's pid", b.pid(), pid)
	equal(t, "the owner's files", b.sh(owners), before)
	equal(t, "refused destinations", len(owner[api.Egress](b, "egress", "list").Refused), 0)
	b.noCloneIsLeft()
	b.join(lab.ApplianceIPv4)
	b.turnedAway(lab.ApplianceIPv6)
}

func TestQualificationThatIsCutShortPassesNothing(t *testing.T) {
	b := boot(t, setup{})
	for name, cut := range map[string]func(){
		"cancelled":   func() { b.do("qualify", "--cancel") },
		"interrupted": func() { b.sh("systemctl kill --signal=KILL gar-core") },
	} {
		wait := b.qualifyBehind()
		b.awaitGate(gates.Canary)
		cut()
		contains(t, wait(), "4 not run")
		equal(t, "gates once "+name, b.gates(), "READ_ONLY false [PASS NOT_RUN PASS NOT_RUN NOT_RUN NOT_RUN PASS]")
		equal(t, "told of an interruption", strings.Contains(b.status(), "it was interrupted"), name == "interrupted")
		equal(t, "open", b.health().Admission.Open, true)
		b.noCloneIsLeft()
	}
}

func TestAnotherServerJarMustQualifyAgain(t *testing.T) {
	b := boot(t, setup{server: demo.StandIn121})
	equal(t, "gates", b.gates(), qualified)
	jar, err := lab.Built("build/java/" + demo.StandIn26)
	must(t, err)
	must(t, b.Push(b.ctx, jar))
	out, _ := b.ctl("", "server", "update", "--file", demo.StandIn26, "--yes")
	contains(t, out, "changes the worlds for good", "SUCCEEDED")
	b.refused(fault.UnsupportedPluginTransition, "server", "update", "--file", demo.StandIn121, "--yes")
	// The gates run again by themselves, G-02 first. Once cancelled they stay as they are.
	b.awaitGate(gates.Canary)
	b.do("qualify", "--cancel")
	b.eventually("the run to end", func() bool { return strings.Contains(b.status(), "3 not run") })
	const unqualified = "READ_ONLY false [PASS PASS PASS NOT_RUN NOT_RUN NOT_RUN PASS]"
	equal(t, "gates", b.gates(), unqualified)

	// A lock that passes this very tuple, wherever an appliance might look, and a setting that says so.
	tuple := call(b, tool.InspectServerIdentity, tool.None{}).Tuple
	forged := demo.Qualified{RuntimeImage: tuple.RuntimeImage, ServerJar: tuple.ServerJar, Guard: tuple.Guard, Gates: map[string]gates.Status{}}
	for n := range 7 {
		forged.Gates[fmt.Sprint("G-0", n+1)] = gates.Pass
	}
	lock, err := demo.Lock([]demo.Qualified{forged})
	must(t, err)
	file := t.TempDir() + "/compatibility.lock"
	must(t, os.WriteFile(file, lock, 0o644))
	must(t, b.Push(b.ctx, file))
	equal(t, "programs that name the lock", b.sh("grep -l compatibility.lock /usr/bin/gar* || true"), "")
	i := b.propose("greeter", "1.1.0")
	b.sh(`cd /var/lib/gar/core; for dir in / /etc /srv/gar .. .; do cp /srv/gar/inbox/compatibility.lock $dir; done
		sed -i '1i qualified = true' settings.toml; systemctl restart gar-core`)
	b.refused(fault.JournalUnavailable, approving(i)...)
	b.sh("sed -i 1d /var/lib/gar/core/settings.toml; systemctl restart gar-core")
	out, _ = b.ctl("", approving(i)...)
	contains(t, out, "UNSUPPORTED_ENVIRONMENT", "garctl qualify")
	equal(t, "gates", b.gates(), unqualified)

	bootID := b.health().BootID
	must(t, b.Qualify(b.ctx))
	equal(t, "the boot", b.health().BootID, bootID)
	b.approve(i)
	b.ends(i, operation.Succeeded)
}

func TestOwnerIsNotLockedOutByFailedGates(t *testing.T) {
	b := boot(t, setup{})
	b.sh(`chmod o+w /run/gar/owner.sock
		ip -n gar-trial link add way-out type veth peer name other; ip -n gar-trial link set way-out up
		ip -n gar-probe -6 address flush dev gate scope global`)
	out, status := b.ctl("", "qualify", "--again", "--yes")
	equal(t, "status", status, 3)
	contains(t, out, "7 failed", "garctl doctor --report",
		"expected  /run/gar/owner.sock to be open to users [908] alone", "saw       users [901 ",
		"expected  a clone of the server with no network", `a second link, "way-out"`,
		"expected  the server to hold the probe's logins", "was answered by nobody")
	equal(t, "gates", b.gates(), "READ_ONLY false [FAIL FAIL FAIL FAIL FAIL FAIL FAIL]")
	b.refused(fault.UnsupportedEnvironment, approving(b.propose("greeter", "1.1.0"))...)

	b.do("gate", "close")
	b.do("plugin", "update", "greeter@1.1.0", "--yes")
	b.do("gate", "open")
	b.join(lab.ApplianceIPv4)

	must(t, b.AddFixtures(b.ctx, "trickster-1.0.0"))
	b.ctl("", "plugin", "install", "trickster", "--yes")
	report := b.sh("cat /srv/gar/outbox/" + owner[map[string]string](b, "doctor", "--report")["file"])
	contains(t, report, `"G-02"`, "way-out", "Lost the database", b.fixtureHash("greeter-1.1.0"))
	phrase, err := b.Passphrase()
	must(t, err)
	for _, private := range []string{"hunter2", "203.0.113.77", "fd00:7", lab.PlayerIPv4, "tester", b.Token, phrase} {
		if strings.Contains(report, private) {
			t.Errorf("the report holds %q", private)
		}
	}
}
