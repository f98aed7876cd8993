//go:build container || vm

package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/finding"
	"gar/internal/intent"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
	"gar/internal/tool"
	"gar/internal/verdict"
)

// slowToSettle leaves time for a player to try the gate during a change.
func slowToSettle(s *settings.Settings) { s.Settle.Duration = 10 * time.Second }

func (b *box) fixtureHash(fixture string) string {
	b.t.Helper()
	path, err := lab.Built("build/java/fixtures/" + fixture + ".jar")
	must(b.t, err)
	jar, err := os.ReadFile(path)
	must(b.t, err)
	return fmt.Sprintf("%x", sha256.Sum256(jar))
}

// runs checks that greeter is enabled, and tied to the jar of one version.
func (b *box) runs(version string, attribution verdict.Attribution) {
	b.t.Helper()
	want := verdict.Plugin{
		ID: "greeter", Name: "greeter", Version: version, Enabled: true,
		SHA256: b.fixtureHash("greeter-" + version), Attribution: attribution,
	}
	var got verdict.Plugin
	for _, p := range call(b, tool.ListPlugins, tool.Cursor{}).Plugins {
		if p.ID == want.ID {
			got = p
		}
	}
	equal(b.t, "greeter", got, want)
	contains(b.t, b.tree(), want.SHA256+"  plugins/greeter.jar")
}

func steps(op tool.Operation) string {
	var kinds []string
	for _, step := range op.Steps {
		kinds = append(kinds, string(step.Kind))
	}
	return strings.Join(kinds, " ")
}

// goodUpdate takes greeter to 1.1.0 while a player digs a hole.
func (b *box) goodUpdate(attribution verdict.Attribution) {
	t := b.t
	b.runs("1.0.0", attribution)
	p := b.join(lab.ApplianceIPv4)
	p.ask("dig 2 63 0", "dug")
	b.eventually("one player", func() bool { return b.players() == 1 })

	i := b.propose("greeter", "1.1.0")
	equal(t, "status", i.Status, intent.AwaitingApproval)
	if op := call(b, tool.GetOperation, tool.Reference{Reference: i.ClientRequestID}).Operation; op != nil {
		t.Fatalf("a proposal alone started %s", op.ID)
	}
	card, status := b.ctl("yes\n", "review", "--no-wait")
	equal(t, "review's status", status, 0)
	contains(t, card, "update greeter 1.0.0 to 1.1.0", b.fixtureHash("greeter-1.1.0"), i.Digest)

	p.hears("restarts for maintenance")
	contains(t, p.await("kicked"), "maintenance")
	b.reaches(i, operation.Verify)
	b.turnedAway(lab.ApplianceIPv4)

	op := b.ends(i, operation.Succeeded)
	equal(t, "steps", steps(op), "S00 S01 S02 S03 S04 S05 S06 S07 S08 S09 S10")
	equal(t, "verification", op.Verification.Status, verdict.Pass)
	b.runs("1.1.0", attribution)
	p = b.join(lab.ApplianceIPv6)
	equal(t, "the hole", p.ask("block 2 63 0", "block"), "air")
	p.ask("quit", "end")
}

// brokenUpdate has greeter 2.0.0 migrate its data and fail: field case 9.
func (b *box) brokenUpdate(attribution verdict.Attribution) {
	t := b.t
	before := b.tree()
	contains(t, before, "world/blocks.txt", "plugins/greeter/data.txt")

	op := b.change("greeter", "2.0.0", operation.RolledBack)
	equal(t, "steps", steps(op), "S00 S01 S02 S03 S04 S05 S06 S07 S08 R01 R02 R03 R04 R05 R06 S10")
	equal(t, "failure", *op.Failure, fault.Error{Code: fault.VerificationFailed, Message: "greeter 2.0.0 did not enable"})
	if errs := op.Verification.NewErrors; len(errs) != 1 || errs[0].Kind != finding.EnableFailed || !strings.Contains(errs[0].Cause, "migrated the data") {
		t.Errorf("the operation does not give the plugin's own error: %+v", errs)
	}

	equal(t, "files", b.tree(), before)
	b.runs("1.1.0", attribution)
	// The damage was real, and is kept.
	equal(t, "displaced data", b.sh("cd /srv/gar/points/"+op.ID+".displaced; ls plugins/greeter/migrated.txt world/greeter-2.dat >/dev/null; cat plugins/greeter/data.txt"), "schema=2")
	p := b.join(lab.ApplianceIPv4)
	equal(t, "the hole", p.ask("block 2 63 0", "block"), "air")
	p.ask("quit", "end")
}

// rebootsClosed checks that a reboot saves the world, and leaves the gate closed.
func (b *box) rebootsClosed(attribution verdict.Attribution) {
	t := b.t
	before := b.health()
	equal(t, "open before", before.Admission.Open, true)
	b.join(lab.ApplianceIPv4).ask("dig 3 63 0", "dug")

	must(t, b.Reboot(b.ctx))
	b.awaitReady()
	after := b.health()
	equal(t, "same boot", after.BootID == before.BootID, false)
	equal(t, "admission is known", after.Admission.OK(), true)
	equal(t, "open after", after.Admission.Open, false)
	b.turnedAway(lab.ApplianceIPv4)
	b.turnedAway(lab.ApplianceIPv6)
	b.runs("1.1.0", attribution)

	b.do("gate", "open")
	equal(t, "the hole dug just before", b.join(lab.ApplianceIPv4).ask("block 3 63 0", "block"), "air")
}
