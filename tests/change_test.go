//go:build container

package tests

import (
	"crypto/ed25519"
	"encoding/base64"
	"slices"
	"strings"
	"testing"
	"time"

	"gar/internal/demo"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
	"gar/internal/tool"
	"gar/internal/verdict"
)

func TestGuardedChange(t *testing.T) {
	for server, attribution := range map[string]verdict.Attribution{
		demo.StandIn26: verdict.Correlated, demo.StandIn121: verdict.Remapped,
	} {
		t.Run(server, func(t *testing.T) {
			b := boot(t, setup{server: server, tune: slowToSettle})
			b.goodUpdate(attribution)
			b.brokenUpdate(attribution)
			b.rebootsClosed(attribution)

			var story []string
			for _, r := range b.evidence() {
				if r.Event.TraceID == "intent-3" && (r.EventName == "intent" || r.EventName == "operation") {
					story = append(story, r.Event.AgentID+" "+r.Event.Action+" "+r.Event.Decision)
				}
			}
			equal(t, "evidence", strings.Join(story, ", "),
				"agent-1 propose AWAITING_APPROVAL, owner approve APPROVED, appliance outcome ROLLED_BACK")
		})
	}
}

// evidence returns the records of the log, which must verify.
func (b *box) evidence() (records []evidence.Record) {
	b.t.Helper()
	key, err := base64.StdEncoding.DecodeString(b.sh("cat /var/lib/gar/core/evidence/key.pub"))
	must(b.t, err)
	log := b.sh("cat /var/lib/gar/core/evidence/*.jsonl") + "\n"
	result, err := evidence.Verify(strings.NewReader(log), ed25519.PublicKey(key))
	must(b.t, err)
	if !result.Intact || result.SignedThrough == 0 {
		b.t.Fatalf("the evidence does not verify: %+v", result)
	}
	for r, err := range evidence.Read(strings.NewReader(log)) {
		must(b.t, err)
		records = append(records, r)
	}
	return records
}

// Field case 7.
func TestUpdateThatBreaksAnotherPluginNamesTheVictim(t *testing.T) {
	b := boot(t, setup{})
	must(t, b.AddFixtures(b.ctx, "farewell-1.0.0", "greeter-1.2.0"))
	b.change("farewell", "1.0.0", operation.Succeeded)
	before := b.tree()

	i := b.propose("greeter", "1.2.0")
	equal(t, "dependents", strings.Join(i.Preflight.Dependents, ","), "farewell")
	b.approve(i)
	op := b.ends(i, operation.RolledBack)
	equal(t, "failure", op.Failure.Message, "farewell was enabled before and no longer is")
	equal(t, "files", b.tree(), before)
	equal(t, "open", b.health().Admission.Open, true)

	b.refused(fault.UnsupportedPluginTransition, "plugin", "remove", "greeter", "--yes")
	b.do("plugin", "remove", "greeter", "farewell", "--yes")
	equal(t, "plugins", len(call(b, tool.ListPlugins, tool.Cursor{}).Plugins), 0)
}

// Field case 24.
func TestPluginCanLoadNativeLibraryFromTmp(t *testing.T) {
	b := boot(t, setup{})
	must(t, b.AddFixtures(b.ctx, "native-1.0.0"))
	b.change("native", "1.0.0", operation.Succeeded)
	contains(t, b.sh(`grep -o ' /tmp/.*' /proc/`+b.pid()+`/maps`), ".so")
}

// Field case 8.
func TestDoubtKeepsTheGateClosedAndAsksTheOwner(t *testing.T) {
	b := boot(t, setup{})
	must(t, b.AddFixtures(b.ctx, "greeter-1.3.0"))
	before := b.tree()
	i, other := b.propose("greeter", "1.3.0"), b.propose("greeter", "1.1.0")
	b.approve(i)

	op := b.ends(i, operation.NeedsIntervention)
	equal(t, "verification", op.Verification.Status, verdict.Inconclusive)
	equal(t, "the server still runs", b.health().Ready, true)
	b.turnedAway(lab.ApplianceIPv4)
	b.refused(fault.TargetBlockedUnknown, approving(other)...)
	b.refused(fault.TargetBlockedUnknown, "gate", "open")
	b.refused(fault.RecoveryUnsafe, "operation", "resolve", "--choice", "force-stop")
	b.refused(fault.RecoveryUnsafe, "backup", "delete", op.ID, "--yes")

	out, status := b.ctl("roll\n", "operation", "resolve")
	contains(t, out, "R03 exchange folders", "ROLLED_BACK")
	equal(t, "status", status, 3)
	equal(t, "files", b.tree(), before)
	equal(t, "open", b.health().Admission.Open, true)

	again := b.proposal("greeter", "1.3.0")
	again.ClientRequestID = "again"
	i = call(b, tool.ProposePluginChange, again)
	b.approve(i, "--roll-back-in-doubt")
	b.ends(i, operation.RolledBack)
}

// Field case 16.
func TestNothingIsSwappedWhileTheServerLives(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Timeouts.Stop.Duration = 8 * time.Second }})
	must(t, b.AddFixtures(b.ctx, "greeter-1.4.0"))
	b.change("greeter", "1.4.0", operation.Succeeded)
	before := b.tree()

	op := b.change("greeter", "1.1.0", operation.NeedsIntervention)
	equal(t, "steps", steps(op), "S00 S01 S02 S03")
	equal(t, "files", b.tree(), before)

	out, _ := b.ctl("", "operation", "resolve", "--choice", "force-stop")
	contains(t, out, "ABORTED")
	b.runs("1.4.0", verdict.Correlated)
	equal(t, "open", b.health().Admission.Open, true)
}

func TestRevokingDuringTheCountdownDisturbsNobody(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Countdown.Duration = 5 * time.Minute }})
	p, pid := b.join(lab.ApplianceIPv4), b.pid()
	b.eventually("one player", func() bool { return b.players() == 1 })
	i := b.propose("greeter", "1.1.0")
	b.approve(i)
	p.hears("restarts for maintenance")

	b.do("intent", "revoke", "--id", i.ID)
	equal(t, "failure", b.ends(i, operation.Aborted).Failure.Code, fault.ApprovalRevoked)
	equal(t, "intent", call(b, tool.GetOperation, tool.Reference{Reference: i.ID}).Intent.Status, intent.Revoked)
	equal(t, "the server's pid", b.pid(), pid)
	equal(t, "the player's view", p.ask("block 2 63 0", "block"), "stone")
}

func TestInterruptedChange(t *testing.T) {
	t.Run("GoesOnAfterCoreIsKilled", func(t *testing.T) {
		b := boot(t, setup{tune: func(s *settings.Settings) { s.Settle.Duration = 3 * time.Second }})
		i := b.propose("greeter", "1.1.0")
		b.approve(i)
		b.reaches(i, operation.Verify)
		b.sh("systemctl kill --signal=KILL gar-core gar-exec")
		equal(t, "steps", steps(b.ends(i, operation.Succeeded)), "S00 S01 S02 S03 S04 S05 S06 S07 S08 S09 S10")
		equal(t, "open", b.health().Admission.Open, true)
	})
	t.Run("GoesBackAfterReboot", func(t *testing.T) {
		b := boot(t, setup{tune: slowToSettle})
		before := b.tree()
		i := b.propose("greeter", "1.1.0")
		b.approve(i)
		b.reaches(i, operation.Verify)
		must(t, b.Reboot(b.ctx))
		equal(t, "failure", b.ends(i, operation.RolledBack).Failure.Code, fault.RecoveryUnsafe)
		status, _ := b.ctl("", "status")
		contains(t, status, "ROLLED_BACK: the appliance restarted during the change")
		equal(t, "files", b.tree(), before)
		equal(t, "open", b.health().Admission.Open, false)
	})
}

func TestServerThatIsDownCanBeMended(t *testing.T) {
	b := boot(t, setup{})
	b.do("server", "stop")
	players := call(b, tool.GetPlayers, tool.None{})
	if players.OK() || players.Count != nil || players.ReasonCode == "" {
		t.Errorf("a stopped server's players are %+v", players)
	}

	b.sh("echo x >>/srv/gar/server/plugins/greeter.jar")
	i := b.propose("greeter", "1.1.0")
	b.refused(fault.ExternalIntervention, approving(i)...)
	b.refused(fault.ExternalIntervention, "server", "start")
	b.do("server", "start", "--repair")
	b.do("server", "stop")

	b.approve(i)
	b.ends(i, operation.Succeeded)
	b.runs("1.1.0", verdict.Correlated)
	equal(t, "open", b.health().Admission.Open, false)
	points := call(b, tool.GetBackupStatus, tool.None{}).RestorePoints
	if !slices.ContainsFunc(points, func(c tool.Copy) bool { return c.ID == operation.IDFor(i.ID) && c.Kind == "unclean" }) {
		t.Errorf("no unclean restore point in %+v", points)
	}
}
