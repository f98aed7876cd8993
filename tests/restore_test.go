//go:build container

package tests

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/point"
	"gar/internal/settings"
	"gar/internal/tool"
)

func (b *box) points() []api.Point {
	b.t.Helper()
	return owner[api.Copies](b, "backup", "list").Points
}

func (b *box) pointsOf(origin point.Origin) (names []string) {
	b.t.Helper()
	for _, p := range b.points() {
		if p.Origin == origin {
			names = append(names, p.Name)
		}
	}
	return names
}

// declined returns the card of a change to which the owner says no.
func (b *box) declined(args ...string) string {
	b.t.Helper()
	card, status := b.ctl("no\n", args...)
	equal(b.t, card, status, 1)
	return card
}

func (b *box) block(at string) string {
	b.t.Helper()
	p := b.join(lab.ApplianceIPv4)
	defer p.ask("quit", "end")
	return p.ask("block "+at, "block")
}

func (b *box) dig(at string) {
	b.t.Helper()
	p := b.join(lab.ApplianceIPv4)
	p.ask("dig "+at, "dug")
	p.ask("quit", "end")
}

func (b *box) greeter() (version, note string) {
	b.t.Helper()
	plugins := call(b, tool.ListPlugins, tool.Cursor{}).Plugins
	for _, p := range plugins {
		if p.ID == "greeter" && p.Enabled {
			version = p.Version
		}
	}
	return version, b.sh("cat /srv/gar/server/plugins/greeter/note")
}

func (b *box) greeterIs(version, note string) {
	b.t.Helper()
	gotVersion, gotNote := b.greeter()
	equal(b.t, "greeter and its note", gotVersion+" "+gotNote, version+" "+note)
}

func TestRestoreAndUndo(t *testing.T) {
	b := boot(t, setup{})
	const early, late = "2 63 0", "0 63 2"
	b.asServer(`echo first >plugins/greeter/note; mkdir -p world/region; echo r | tee world/region/r.0.0.mca >world/region/r.1.0.mca; touch world/entry; ln -s /etc world/link; mkfifo world/fifo
		echo "[{\"uuid\":\"1\",\"name\":\"Griefer\"}]" >ops.json`)
	b.dig(early)
	update := b.change("greeter", "1.1.0", operation.Succeeded).ID
	then := b.sh("cd /srv/gar/points/" + update + "; find world -printf '%p %y %u %m %l\\n' | grep -v fifo | sort; stat -c %y world/region/*; cat world/region/*")
	b.dig(late)
	b.asServer(`echo second >plugins/greeter/note; touch world/new; mv ops.json banned-players.json
		rm world/fifo world/entry; mkdir world/entry; cd world/region; echo x >r.1.0.mca; touch -r r.0.0.mca r.1.0.mca`)

	b.run("TheCardSaysWhatIsLost", func(t *testing.T, b *box) {
		pid := b.pid()
		contains(t, b.declined("backup", "restore", update), "of play is lost", "the list of operators gains Griefer",
			"the list of banned players loses Griefer", "update greeter 1.1.0 to 1.0.0")
		contains(t, b.declined("backup", "restore", update, "--world", "nether"), "it has: world")
		b.refused(fault.NotFound, "backup", "restore", update, "--plugin", "homes", "--yes")
		b.refused(fault.NotFound, "backup", "restore", "../server", "--yes")
		contains(t, b.declined("operation", "undo", update, "--choice", "jars"), "the data stays")
		equal(t, "the server's pid", b.pid(), pid)
	})
	b.run("OneWorld", func(t *testing.T, b *box) {
		op := owner[tool.Operation](b, "backup", "restore", update, "--world", "world", "--yes")
		equal(t, "the world", b.sh("cd /srv/gar/server; find world -printf '%p %y %u %m %l\\n' | sort; stat -c %y world/region/*; cat world/region/*"), then)
		equal(t, "the two holes", b.block(early)+" "+b.block(late), "air stone")
		b.greeterIs("1.1.0", "second")

		b.do("operation", "undo", op.ID, "--choice", "data", "--yes")
		equal(t, "the later hole", b.block(late), "air")
	})
	b.run("OnlyTheJars", func(t *testing.T, b *box) {
		out, status := b.ctl("j\nyes\n", "operation", "undo", update)
		equal(t, out, status, 0)
		contains(t, out, "jars/data/everything")
		b.greeterIs("1.0.0", "second")
		b.change("greeter", "1.1.0", operation.Succeeded)
	})
	b.run("OnePluginWithItsData", func(_ *testing.T, b *box) {
		b.do("backup", "restore", update, "--plugin", "Greeter", "--yes")
		b.greeterIs("1.0.0", "first")
		b.sh("test -e /srv/gar/server/world/new")
	})
	b.run("AFolderThatWasRemoved", func(t *testing.T, b *box) {
		b.refused(fault.TargetBusy, "files", "rm", "-r", "world/region")
		b.refused(fault.ScopeDenied, "files", "rm", "-r", "plugins")
		kept := owner[api.FileOutcome](b, "files", "rm", "-r", "plugins/greeter").Point
		equal(t, "what is left", b.sh("ls /srv/gar/server/plugins"), "greeter.jar")
		b.do("backup", "restore", kept, "--plugin", "greeter", "--yes")
		b.greeterIs("1.0.0", "first")
	})
	b.run("OneThatFailsIsRolledBack", func(t *testing.T, b *box) {
		b.asServer("echo schema=9 >plugins/greeter/data.txt")
		b.do("server", "stop")
		spoilt := owner[tool.Operation](b, "plugin", "remove", "greeter", "--yes").ID
		b.asServer("echo schema=1 >plugins/greeter/data.txt")
		b.do("plugin", "install", "greeter@1.1.0", "--yes")
		b.do("gate", "open")
		before := b.tree()
		out, status := b.ctl("", "backup", "restore", spoilt, "--yes")
		equal(t, out, status, 3)
		contains(t, out, "ROLLED_BACK", "greeter was enabled before")
		equal(t, "files", b.tree(), before)
		equal(t, "the later hole", b.block(late), "air")
	})
	b.run("Everything", func(t *testing.T, b *box) {
		b.do("operation", "undo", update, "--choice", "everything", "--yes")
		b.greeterIs("1.0.0", "first")
		equal(t, "the two holes", b.block(early)+" "+b.block(late), "air stone")
		equal(t, "the bans", b.sh("cd /srv/gar/server; test -e ops.json; cat banned-players.json"), "[]")
		b.eventually("no waste", func() bool { return !strings.Contains(b.sh("ls /srv/gar/points"), operation.SwapSuffix) })
		b.change("greeter", "1.1.0", operation.Succeeded)
		b.evidence()
	})
}

func TestRestorePointsComeAndGoByThemselves(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) {
		s.Points.Every.Duration, s.Points.Keep, s.Points.KeepDays = time.Second, 3, 0
	}})

	// Field cases 17 and 19.
	b.run("TheOldestOfThreeIsRestored", func(t *testing.T, b *box) {
		b.join(lab.ApplianceIPv4).ask("dig 2 63 0", "dug")
		earlier := b.pointsOf(point.Scheduled)
		var names []string
		b.eventually("three later points", func() bool {
			names = b.pointsOf(point.Scheduled)
			return len(names) == 3 && !slices.ContainsFunc(earlier, func(name string) bool { return slices.Contains(names, name) })
		})
		oldest := names[0]
		waiting := owner[tool.Operation](b, "backup", "restore", oldest, "--yes", "--when-empty")
		b.eventually("its successor to be pruned", func() bool { return !slices.Contains(b.pointsOf(point.Scheduled), names[1]) })
		b.refused(fault.RecoveryUnsafe, "backup", "delete", oldest, "--yes")
		points := b.points()
		equal(t, "the newest", points[len(points)-1].Kind, "live")

		b.asServer("echo later >world/later")
		b.sh("echo 'minecraft:kick @a' >/run/gar/console.in")
		b.do("operation", "show", waiting.ID, "--follow")
		b.holeIsThere()
		b.sh("test ! -e /srv/gar/server/world/later; test -e /srv/gar/points/" + waiting.ID + "/world/later")
	})
	b.run("AnExportCostsNone", func(_ *testing.T, b *box) {
		b.asServer("head -c 300M /dev/urandom >bulk")
		b.fill("/srv/gar", 1200)
		b.refused(fault.PreconditionUnavailable, "server", "export", "all.tar.zst")
	})
	b.run("AFillingDiskSparesThePinnedAndTheLastGood", func(t *testing.T, b *box) {
		var points []api.Point
		b.eventually("a point since the restore", func() bool {
			points = b.points()
			return points[len(points)-1].Origin == point.Scheduled
		})
		b.do("server", "stop")
		pinned, newest := b.pointsOf(point.Change)[0], points[len(points)-1]
		b.do("backup", "pin", pinned)
		b.refused(fault.RecoveryUnsafe, "backup", "delete", pinned, "--yes")
		b.fill("/srv/gar", 900)
		b.eventually("all others to go", func() bool {
			points = b.points()
			return len(points) <= 2
		})
		if len(points) != 2 || points[0].Name != pinned || !points[1].Good || points[1].TakenAt.Before(newest.TakenAt) {
			t.Errorf("left %+v, with %s pinned and %s the last good", points, pinned, newest.Name)
		}
		contains(t, b.status(), "restore points are deleted early")
	})
}

func TestRestart(t *testing.T) {
	b := boot(t, setup{})
	waiting := b.propose("greeter", "1.1.0")
	b.run("WarnsAndReopens", func(t *testing.T, b *box) {
		pid, p := b.pid(), b.join(lab.ApplianceIPv4)
		p.ask("dig 2 63 0", "dug")
		b.eventually("the player to be counted", func() bool { return b.players() == 1 })
		b.do("server", "restart")
		p.hears("restarts for maintenance")
		equal(t, "a new process", b.pid() != pid, true)
		b.holeIsThere()
	})
	b.run("ComesOnceOnSchedule", func(t *testing.T, b *box) {
		pid := b.pid()
		b.sh(`sed -i "s/^at = .*/at = ['$(date -d '2 seconds' +%T)']/" /var/lib/gar/core/settings.toml; systemctl restart gar-core`)
		b.eventually("a second restart", func() bool { return len(b.pointsOf(point.Scheduled)) == 2 })
		b.do("operation", "show", "--follow")
		equal(t, "a new process", b.pid() != pid, true)
		b.holeIsThere()
	})
	equal(t, "the agent's proposal", call(b, tool.GetOperation, tool.Reference{Reference: waiting.ID}).Intent.Status, intent.AwaitingApproval)

	// Field case 12.
	b.run("ExcusesNoFailedPlugin", func(t *testing.T, b *box) {
		b.do("server", "stop")
		b.asServer("echo schema=9 >plugins/greeter/data.txt")
		b.do("server", "start")
		out, status := b.ctl("", "server", "restart")
		equal(t, out, status, 3)
		contains(t, out, "greeter was enabled before")
		points := slices.DeleteFunc(b.points(), func(p api.Point) bool { return p.Origin != point.Scheduled })
		equal(t, "its restore point being good", points[len(points)-1].Good, false)
	})
}
