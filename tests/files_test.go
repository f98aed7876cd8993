//go:build container

package tests

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
)

// Keys of nano's.
const (
	ctrlC, ctrlO, ctrlR, ctrlS, ctrlT, ctrlX, ctrlZ = "\x03", "\x0f", "\x12", "\x13", "\x14", "\x18", "\x1a"

	spellCheck   = "\x1b[24~" // F12
	cutLine      = "\x0b"
	saveAndLeave = ctrlS + ctrlX
	editorIsOpen = "Write Out"
)

const greeterConfig = "plugins/Greeter/config.yml"

// hand puts a file in the inbox.
func (b *box) hand(name, content string) {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), name)
	must(b.t, os.WriteFile(file, []byte(content), 0o600))
	must(b.t, b.Push(b.ctx, file))
}

// configIs compares by way of coreutils and not of GAR.
func (b *box) configIs(want string) {
	b.t.Helper()
	if got := b.sh("sha256sum </srv/gar/server/" + greeterConfig); !strings.HasPrefix(got, hexSum(want)) {
		b.t.Errorf("want %q, got:\n%s", want, b.sh("cat -A /srv/gar/server/"+greeterConfig))
	}
}

func hexSum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// presses waits for something to be drawn, wherever the cursor is left.
func (p *prompt) presses(keys, drawn string) {
	p.t.Helper()
	before := len(p.String())
	_, err := p.terminal.WriteString(keys)
	must(p.t, err)
	p.eventually(drawn, func() bool { return strings.Contains(p.String()[before:], drawn) })
}

func (p *prompt) showOnFailure() *prompt {
	p.t.Cleanup(func() {
		if seen := p.String(); p.t.Failed() {
			p.t.Logf("the terminal ended with %q", seen[max(len(seen)-1500, 0):])
		}
	})
	return p
}

// screenUnit runs the console's own unit on a terminal that, like a serial line, has no size.
func (b *box) screenUnit(idle time.Duration) *prompt {
	b.t.Helper()
	// The terminal is script's, so the unit must take it and leave it connected.
	b.sh(fmt.Sprintf(`mkdir -p /run/systemd/system/gar-screen@.service.d
		printf '[Service]\nStandardInput=tty-force\nTTYVHangup=no\nExecStart=\nExecStart=/usr/bin/garctl screen --idle=%v\n' >/run/systemd/system/gar-screen@.service.d/test.conf
		systemctl daemon-reload`, idle))
	typed, keys, err := os.Pipe()
	must(b.t, err)
	p := &prompt{box: b, terminal: keys}
	b.t.Cleanup(func() { _ = keys.Close() })
	go func() {
		start := `systemctl start "gar-screen@pts-$(basename "$(tty)")"; sleep infinity`
		_, _ = b.Root(b.ctx, lab.Stdio{In: typed, Out: p}, "script", "--quiet", "--flush", "--command", start, os.DevNull)
	}()
	b.eventually("the screen", func() bool { return strings.Contains(p.String(), "Press Enter to unlock") })
	return p.showOnFailure()
}

func TestOwnerChangesFilesAndSettings(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Countdown.Duration = 5 * time.Minute }})
	p := b.join(lab.ApplianceIPv4)

	b.run("PutDiffUndoGet", func(t *testing.T, b *box) {
		const first, second = "password: hunter2\n", "password: \"\x5ce[2J\"\n"
		b.hand("config.yml", first)
		b.do("files", "put", "config.yml", "plugins/Greeter/")
		b.sh("chmod 600 /srv/gar/server/" + greeterConfig)
		b.hand("config.yml", second)
		b.do("files", "put", "config.yml", greeterConfig)
		contains(t, owner[string](b, "files", "diff", greeterConfig), "-"+first+"+"+second)
		b.do("files", "undo", greeterConfig)
		b.configIs(first)
		equal(t, "mode and owner", b.sh("stat -c '%a %U:%G' /srv/gar/server/"+greeterConfig), "600 gar-server:gar-server")

		var writes []string
		for _, r := range b.evidence() {
			if r.Event.Action == "files.write" {
				writes = append(writes, r.Event.ResourceID, r.Event.RequestID, r.Event.DecisionID)
			}
		}
		equal(t, "the evidence", fmt.Sprint(writes), fmt.Sprint([]string{
			greeterConfig, api.NoFile, "file", greeterConfig, "file", "file", greeterConfig, "file", "file",
		}))
		b.denied("grep -r hunter2 /var/lib/gar/core", "")

		b.sh("head -c 50M /dev/urandom >/srv/gar/inbox/pack.zip")
		b.do("files", "put", "pack.zip", "world/datapacks/")
		b.do("files", "get", "world/datapacks/pack.zip")
		b.sh(asUser("gar-owner") + "cmp /srv/gar/inbox/pack.zip /srv/gar/outbox/pack.zip")
	})

	b.run("RefusesAndStaysInert", func(t *testing.T, b *box) {
		b.sh(`cd /srv/gar/server; ln -s plugins here; mkfifo fifo; printf 'a\033[2Jb\n' >"$(printf 'x\033[2J')"; cp x?[2J escapes.txt`)
		before := b.tree()
		for _, path := range []string{"plugins/New.jar", "here/New.jar", "fifo", "../versions/x"} {
			b.refused(fault.ScopeDenied, "files", "put", "pack.zip", path)
		}
		b.hand("bad.yml", "a: 1\n b: 2\n")
		out, _ := b.ctl("", "files", "put", "bad.yml", greeterConfig)
		contains(t, out, "line 2: it is indented too far")
		equal(t, "the folder", b.tree(), before)

		listed, _ := b.ctl("", "files", "ls")
		shown, _ := b.ctl("", "files", "show", "escapes.txt")
		contains(t, listed+shown, "x[2J\n", "| a[2Jb\n", "special")
		equal(t, "an escape is printed", strings.Contains(listed+shown, "\x1b"), false)
	})

	b.run("SettingsChangeUnderAPlayer", func(t *testing.T, b *box) {
		b.hand("settings.toml", "\ufeff# Café\r\ncountdown = “5m”\r\n")
		out, _ := b.ctl("", "settings", "put", "settings.toml")
		contains(t, out, "line 2: it has typographic quotes")
		b.sh("sed -i '1i # Café' /var/lib/gar/core/settings.toml")
		out, _ = b.ctl("", "settings", "set", "follow_up", "2d")
		contains(t, out, "follow_up is '2d', and was '10m'")
		contains(t, owner[api.Diagnosis](b, "doctor").Settings+b.sh("head -1 /var/lib/gar/core/settings.toml"), "follow_up = '2d'", "# Café")
		p.says("still here")
	})

	b.run("WaitsForAnOperation", func(_ *testing.T, b *box) {
		i := b.propose("greeter", "1.1.0")
		b.approve(i)
		b.refused(fault.TargetBusy, "files", "rm", greeterConfig)
		b.refused(fault.TargetBusy, "settings", "set", "settle", "2s")
		b.do("files", "show", greeterConfig)
		b.do("intent", "revoke", "--id", i.ID)
		b.ends(i, operation.Aborted)
		b.do("files", "rm", greeterConfig)
	})
}

func TestEditor(t *testing.T) {
	l := sshOn(boot(t, setup{}))
	const edit = "files edit " + greeterConfig + "\r"
	l.hand("config.yml", "a: 1\r\nb: caf\xe9\r\n")
	l.do("files", "put", "config.yml", greeterConfig)

	l.run("RunsNoCommandAndOpensNoOtherFile", func(t *testing.T, l laptop) {
		l.hand("other.txt", "another file's words\n")
		p := l.prompt().showOnFailure()
		p.presses("files edit plugins/Greeter/con\t\r", "café")
		// Each is followed by what would have been typed at its prompt, which becomes text.
		for _, keys := range [][2]string{{ctrlT, "touch ran\r"}, {ctrlR, "other.txt\r"}, {ctrlT + ctrlZ, ""}, {spellCheck, ""}} {
			p.presses(keys[0], "disabled in restricted mode")
			p.presses(keys[1]+ctrlC, "char")
		}
		p.presses(ctrlO, "Write")
		p.presses("\x08\x08\x08elsewhere\r", "Wrote")
		p.presses(ctrlX, "Edit it again?")
		p.types("no\r", "Your edit is kept")
		contains(t, l.sh("cat /srv/gar/inbox/draft-*-config.yml; rm /srv/gar/inbox/draft-*-config.yml"), "touch ran\n", "other.txt\n")
		equal(t, "the inbox's new files", l.sh("cd /srv/gar/inbox; find . -newer other.txt -type f"), "")
		equal(t, "the other file was shown", strings.Contains(p.String(), "another file"), false)
	})

	l.run("MendsAMistakeAndKeepsTheForm", func(t *testing.T, l laptop) {
		p := l.prompt().showOnFailure()
		p.presses(edit, editorIsOpen)
		p.presses("c: &a&lHi\r"+saveAndLeave, "line 1: a value that begins with &")
		p.presses("yes\r", editorIsOpen)
		p.types(cutLine+"c: ü\r"+saveAndLeave, "Saved "+greeterConfig)
		l.configIs("c: \xfc\r\na: 1\r\nb: caf\xe9\r\n")
		equal(t, "drafts left", l.sh("find /srv/gar/inbox -name 'draft-*'"), "")

		p.presses("settings edit\r", editorIsOpen)
		p.types("# mine\r"+saveAndLeave, "The settings are saved")
		p.types("settings set settle 2s\r", "settle is '2s'")
		p.types("status\r", "Gate")
	})

	l.run("LosesNeitherSideOfAConflict", func(_ *testing.T, l laptop) {
		p := l.prompt().showOnFailure()
		p.presses(edit, editorIsOpen)
		l.sh("echo 'theirs: 1' >/srv/gar/server/" + greeterConfig)
		p.types("mine: 1\r"+saveAndLeave, "has changed meanwhile")
		l.configIs("theirs: 1\n")
		p.presses("files edit "+greeterConfig+" --from draft\t\r", "mine: 1")
		p.presses(ctrlX, "Save it")
		p.types("yes\r", "Saved")
		l.configIs("mine: 1\nc: ü\na: 1\nb: café\n")
		l.sh("rm /srv/gar/inbox/draft-*")
	})

	l.run("ConsoleLocksWhileItIsOpen", func(t *testing.T, l laptop) {
		p := l.screenUnit(6 * time.Second)
		p.presses("\r", "Passphrase: ")
		p.presses(l.passphrase+"\r", "garctl> ")
		p.presses(edit, editorIsOpen)
		p.presses("unsaved: 1\r\x17", "Locked") // left at the prompt of a search
		l.denied("grep -qx rnano /proc/[0-9]*/comm", "")
		contains(t, l.sh("cat /srv/gar/inbox/draft-*"), "unsaved: 1\nmine: 1")
		l.configIs("mine: 1\nc: ü\na: 1\nb: café\n")
	})
}
