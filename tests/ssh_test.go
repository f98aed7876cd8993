//go:build container

package tests

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/text/encoding/unicode"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/api"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/session"
	"gar/internal/tool"
)

const denied = "Permission denied"

func TestSSHForTheOwner(t *testing.T) {
	b := boot(t, setup{})
	b.run("NothingListensByDefault", func(t *testing.T, b *box) {
		equal(t, "listens", b.sshListens(), false)
		equal(t, "enabled", owner[api.SSH](b, "ssh", "status").Enabled, false)
		equal(t, "Debian's units", b.sh(`systemctl list-units --all --no-legend --state=active,activating,failed 'ssh*'`), "")
	})
	l := sshOn(b)

	l.run("KeyAloneDoesNothing", func(_ *testing.T, l laptop) {
		l.typing("").fails(denied, "ssh", ownerAt, "status")
		l.typing("").fails(denied, "sftp", ownerAt)
		l.typing("").fails(denied, "ssh", "-N", "-R", "2222:127.0.0.1:22", ownerAt)
		l.typing("not the passphrase").fails(denied, "scp", "askpass", ownerAt+":")
		l.fails(denied, "ssh", agentAt)
		l.fails(denied, "ssh", "root@"+lab.ApplianceIPv4)
		l.fails(denied, "ssh", "gar-ssh@"+lab.ApplianceIPv4)
	})
	l.run("PassphraseAloneDoesNothing", func(_ *testing.T, l laptop) {
		l.withNewKey("stranger").fails(denied+" (publickey)", "ssh", ownerAt, "status")
		l.key = ""
		l.fails(denied+" (publickey)", "sftp", ownerAt)
	})
	l.run("OneCommandRunsAndNoShell", func(t *testing.T, l laptop) {
		contains(t, l.works("ssh", ownerAt, "status"), "Gate")
		contains(t, l.works("ssh", "owner@"+lab.ApplianceIPv6, "garctl ssh status"), "ssh owner@"+lab.ApplianceIPv6)
		for _, command := range []string{"sh", "/bin/sh -c id", "status; id", "status $(id)"} {
			out, status := l.exec("", "ssh", ownerAt, command)
			equal(t, "the status after "+out, status, 2)
		}
		l.fails("only the SSH server", "ssh", ownerAt, "ssh run")
		l.fails("SFTP alone", "scp", "-O", "askpass", ownerAt+":")
	})
	l.run("PromptAsksNoSecondTime", func(t *testing.T, l laptop) {
		p := l.prompt()
		p.types("agent list\r", "SCOPE")
		p.types("\x04", "closed")
		p.ended()
		equal(t, "garctl asked", strings.Contains(p.String(), "Passphrase"), false)
	})
	l.run("NothingIsForwarded", func(_ *testing.T, l laptop) { l.forwardsNothing(ownerAt) })
	l.run("ASharedConnectionGivesNoSecondSession", func(_ *testing.T, l laptop) {
		shared := []string{"-o", "ControlPath=master", "-o", "ControlMaster=auto", "-o", "ControlPersist=5", ownerAt}
		l.works("ssh", append([]string{"-E", "master.log"}, append(shared, "status")...)...)
		l.typing("").fails("one session", "ssh", append(shared, "status")...)
	})
	l.run("SFTPIsConfined", testSFTP)
	l.run("KeysAreTakenAsSaved", func(t *testing.T, l laptop) {
		second := l.withNewKey("second")
		saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimSpace(second.publicKey()) + "\r\n\r\n")
		must(t, err)
		must(t, os.WriteFile(l.path("windows.pub"), []byte(saved), 0o600))
		l.works("scp", "windows.pub", "second", ownerAt+":")
		l.fails("private key", "ssh", ownerAt, "ssh key add second")
		l.fails("key options", "ssh", ownerAt, `ssh key add 'command="id" `+strings.TrimSpace(second.publicKey())+`'`)
		l.works("ssh", ownerAt, "ssh key add windows.pub")

		removed, kept := second.prompt(), l.prompt()
		l.do("ssh", "key", "remove", "second")
		removed.ended()
		second.fails(denied, "ssh", ownerAt, "status")
		kept.types("ssh key list\r", "FINGERPRINT")
	})
	l.run("StrangersLockNobodyOut", func(t *testing.T, l laptop) {
		var greeted int
		for range 40 {
			conn, err := l.dialSSH(lab.ApplianceIPv6)
			must(t, err)
			defer conn.Close()
			must(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
			if banner, _ := bufio.NewReader(conn).ReadString('\n'); strings.HasPrefix(banner, "SSH-2.0-OpenSSH") {
				greeted++
			}
		}
		equal(t, "connections that one address holds", greeted, 8)
		l.works("ssh", ownerAt, "status")
	})
	l.run("UnitsAreSandboxed", func(t *testing.T, l laptop) {
		for unit, most := range map[string]float64{"gar": 1.5, "gar-ssh": 3, "gar-sshd@x": 3, "gar-ssh-desk@x": 3} {
			verdict := regexp.MustCompile(`Overall exposure level for \S+ ([\d.]+)`).FindStringSubmatch(l.sh("systemd-analyze security " + unit))
			t.Log(verdict[0])
			if exposure, err := strconv.ParseFloat(verdict[1], 64); err != nil || exposure > most {
				t.Errorf("want at most %v", most)
			}
		}
	})
	l.run("OffEndsEverything", func(t *testing.T, l laptop) {
		p := l.prompt()
		l.fails("nothing was changed", "ssh", ownerAt, "ssh off")
		l.do("ssh", "off")
		p.ended()
		l.eventually("a closed port", func() bool { return !l.sshListens() })
		l.eventually("no unit of a connection", func() bool { return l.sh("systemctl list-units --no-legend 'gar-ssh*@*'") == "" })
		for range 3 {
			l.do("ssh", "on")
			l.do("ssh", "off")
		}
		l.do("ssh", "on")
		l.works("ssh", ownerAt, "status")
		equal(t, "failed units", l.sh("systemctl --failed --no-legend"), "")
		contains(t, l.sh("cat /var/lib/gar/core/evidence/*.jsonl"), "ssh.host_key", "ssh.on", "ssh.off", "ssh.key.add", "ssh.key.remove", "ssh.login")
	})
	l.run("TheListenersDeathEndsConnectionsAndNotSSH", func(_ *testing.T, l laptop) {
		p := l.prompt()
		l.sh("systemctl kill --signal=KILL gar-ssh.service")
		p.ended()
		l.eventually("an open port", l.sshListens)
		l.works("ssh", ownerAt, "status")
	})
	l.run("ADamagedJournalLetsTheOwnerIn", func(_ *testing.T, l laptop) {
		l.sh("systemctl stop gar-core; dd if=/dev/urandom of=/var/lib/gar/core/gar.db bs=4K count=16 conv=notrunc; systemctl start gar-core")
		l.typing("").fails(denied, "ssh", ownerAt, "doctor --rescue --yes")
		l.fails("JOURNAL_UNAVAILABLE", "ssh", ownerAt, "agent list")
		l.works("ssh", ownerAt, "doctor --rescue --yes")
		l.eventually("the old journal in the outbox", func() bool { return strings.Contains(l.sftp("ls /outbox"), "gar.db") })
	})
}

func testSFTP(t *testing.T, l laptop) {
	content := make([]byte, 3<<20)
	_, _ = rand.Read(content)
	must(t, os.WriteFile(l.path("big"), content, 0o600))
	l.sh(`cd /srv/gar; echo report >outbox/report; ln -s /usr/lib/os-release inbox/out; ln -s .. inbox/up; ln -s ../inbox outbox/in`)

	l.works("scp", "-p", "big", ownerAt+":")
	l.works("scp", ownerAt+":big", "back")
	back, err := os.ReadFile(l.path("back"))
	must(t, err)
	equal(t, "it came back whole", bytes.Equal(back, content), true)
	l.works("scp", "askpass", ownerAt+":big")
	equal(t, "a shorter file over it", l.sh("stat -c '%a %U' /srv/gar/inbox/big; head -c 99 /srv/gar/inbox/big | wc -l"), "644 gar-owner\n2")

	// An upload that was cut off goes on where it ended, alone or within a folder.
	must(t, os.MkdirAll(l.path("server/plugins/empty"), 0o700))
	must(t, os.WriteFile(l.path("server/plugins/big"), content[:1<<20+7], 0o600))
	l.sftp("put -r server", "put server/plugins/big resumed")
	l.sh("cd /srv/gar/inbox; for f in resumed server/plugins/big; do printf kept | dd of=$f conv=notrunc status=none; done")
	must(t, os.WriteFile(l.path("server/plugins/big"), content, 0o600))
	l.sftp("reput big resumed", "reput -r server")
	sum := fmt.Sprintf("%x\n", sha256.Sum256(append([]byte("kept"), content[4:]...)))
	equal(t, "what was resumed", l.sh("cd /srv/gar/inbox; sha256sum resumed server/plugins/big | cut -c-64; ls -d server/plugins/empty"),
		sum+sum+"server/plugins/empty")

	must(t, os.MkdirAll(l.path("world/region"), 0o700))
	l.works("scp", "-r", "world", ownerAt+":/inbox")
	out := l.sftp("ls -1 /", "get /outbox/report", "rm /outbox/report", "rename big world/region/moved", "chmod 4777 world/region/moved")
	contains(t, out, "\n/inbox\n/outbox\nsftp>")
	equal(t, "the outbox's file", l.sh("ls /srv/gar/outbox; stat -c %a /srv/gar/inbox/world/region/moved"), "in\n644")
	report, err := os.ReadFile(l.path("report"))
	must(t, err)
	equal(t, "the report", string(report), "report\n")

	tree := func() string { return l.sh("find /srv/gar/{inbox,outbox} /srv/gar -maxdepth 1 | sort") }
	before := tree()
	l.sftp(
		"get /usr/lib/os-release stolen", "get ../../usr/lib/os-release stolen", "get out stolen", "get up/server/server.jar stolen",
		"get /outbox/in/world/region/moved stolen",
		"put askpass /x", "put askpass /outbox/x", "put askpass up/outbox/x", "put askpass /outbox/in/x", "mkdir /x", "mkdir /outbox/x",
		"ln -s /usr x", "ln world/region/moved x", "rename world /outbox/x", "rename /inbox /x", "rmdir /outbox",
	)
	equal(t, "the boxes", tree(), before)
	_, err = os.Stat(l.path("stolen"))
	equal(t, "nothing was fetched", os.IsNotExist(err), true)

	// 8 MiB more than the floor are left.
	l.sh(`cd /srv/gar; sync -f .; fallocate -l $(($(df -B1 --output=avail . | tail -1) - (520 << 20))) filler; sync -f .`)
	must(t, os.WriteFile(l.path("huge"), bytes.Repeat(content, 10), 0o600))
	l.fails("Failure", "scp", "huge", ownerAt+":")
	l.sh(`cd /srv/gar; (($(stat -c %b inbox/huge) * 512 < 16 << 20)); rm filler inbox/huge; sync -f .`)
}

// forwardsNothing holds that sshd itself refuses, before any session begins.
func (l laptop) forwardsNothing(at string) {
	l.t.Helper()
	const strict = "ExitOnForwardFailure=yes"
	l.fails("administratively prohibited", "ssh", "-W", "127.0.0.1:8787", at)
	l.fails("remote port forwarding failed", "ssh", "-o", strict, "-N", "-R", "2222:127.0.0.1:22", at)
	l.fails("remote port forwarding failed", "ssh", "-o", strict, "-N", "-R", "/tmp/socket:127.0.0.1:22", at)

	toSocket := l.command(l.ctx, "ssh", "-N", "-o", "StreamLocalBindUnlink=yes", "-L", "./forward:/run/gar/stdio.sock", at)
	complaints, err := toSocket.StderrPipe()
	must(l.t, err)
	must(l.t, toSocket.Start())
	defer func() { _, _ = toSocket.Process.Kill(), toSocket.Wait() }()
	l.eventually("the client's socket", func() bool {
		conn, err := net.Dial("unix", l.path("forward"))
		return err == nil && conn.Close() == nil
	})
	complaint, _ := bufio.NewReader(complaints).ReadString('\n')
	contains(l.t, complaint, "open failed")

	// A client is not told when these are refused.
	user, _, _ := strings.Cut(at, "@")
	config := l.sh("mkdir -p /run/sshd; sshd -T -f /usr/lib/gar/gar-ssh.sshd_config -h /var/lib/gar/core/ssh/host_key -C user=" + user)
	contains(l.t, config, "disableforwarding yes", "allowagentforwarding no", "x11forwarding no", "permittunnel no")
}

// A prompt is the owner's ssh at a terminal.
type prompt struct {
	*box
	terminal *os.File
	wait     func() error

	mu   sync.Mutex
	seen bytes.Buffer
}

func (l laptop) prompt() *prompt {
	l.t.Helper()
	cmd := l.command(l.ctx, "ssh", ownerAt)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	must(l.t, err)
	p := &prompt{box: l.box, terminal: terminal, wait: sync.OnceValue(cmd.Wait)}
	l.t.Cleanup(func() { _, _, _ = cmd.Process.Kill(), p.wait(), terminal.Close() })
	go func() { _, _ = io.Copy(p, terminal) }()
	p.types("", "garctl> ")
	return p
}

func (p *prompt) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen.Write(b)
}

func (p *prompt) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.seen.String()
}

// types waits for an answer, and for the prompt after it unless ssh has ended.
func (p *prompt) types(keys, answer string) {
	p.t.Helper()
	before := len(p.String())
	if keys == "" {
		before = 0
	}
	_, err := p.terminal.WriteString(keys)
	must(p.t, err)
	p.eventually(answer, func() bool {
		seen := p.String()
		return strings.Contains(seen[before:], answer) && (strings.HasSuffix(seen, "garctl> ") || strings.Contains(seen, " closed"))
	})
}

func (p *prompt) ended() { p.t.Helper(); p.endsSoon("the prompt", p.wait) }

func TestSSHForAgents(t *testing.T) {
	l := sshOn(boot(t, setup{}))
	a := l.issue("laptop", "--plugin", "greeter")

	l.run("KeyDoesMCP", func(t *testing.T, l laptop) {
		a := a.in(l)
		agent := l.over(a.connect())
		equal(t, "ready", agent.health().Ready, true)
		agent.propose("greeter", "1.1.0")
		contains(t, l.works("ssh", ownerAt, "review"), "laptop")
		equal(t, "a token was printed", regexp.MustCompile(`[0-9a-f]{64}|Bearer`).MatchString(a.printed), false)
		contains(t, a.printed, l.works("ssh", ownerAt, "agent settings --identity "+a.key))

		l.sh("systemctl restart gar-core")
		equal(t, "ready after gar-core's restart", agent.health().Ready, true)

		out, status := a.exec("[]\n"+`{"jsonrpc":"2.0","id":7,"method":"ping"}`+"\n", "ssh", a.args...)
		equal(t, "the status once input has ended", status, 0)
		contains(t, out, "batches are not accepted", `"id":7,"result"`)

		key := owner[[]session.Session](l.box, "agent", "list")[0].Key
		_, err := l.Agent(l.ctx, key.Fingerprint)
		equal(t, "the fingerprint is refused as a bearer", err != nil, true)
	})
	l.run("KeyDoesNothingElse", func(_ *testing.T, l laptop) {
		a := a.in(l)
		a.fails("MCP and nothing else", "ssh", agentAt, "status")
		a.fails("Connection closed", "sftp", agentAt) // sshd drops what a subsystem complains of
		a.fails("MCP and nothing else", "scp", "-O", "askpass", agentAt+":")
		a.fails("PTY allocation request failed", "ssh", "-tt", agentAt)
		a.forwardsNothing(agentAt)
		a.typing(l.passphrase).fails(denied+" (publickey)", "ssh", ownerAt, "status")
	})
	l.run("AKeyHasOneHolder", func(_ *testing.T, l laptop) {
		l.refused(fault.InvalidRequest, "ssh", "key", "add", a.publicKey())
		l.refused(fault.InvalidRequest, "agent", "issue", "--ssh-key", a.publicKey())
		l.refused(fault.InvalidRequest, "agent", "issue", "--ssh-key", l.publicKey())
	})
	l.run("RevokingEndsALiveConnection", func(t *testing.T, l laptop) {
		doomed := l.issue("doomed")
		revoked, other := doomed.connect(), a.in(l).connect()
		l.do("agent", "revoke", doomed.id)
		l.endsSoon("the connection", revoked.Client.(*mcp.ClientSession).Wait)
		doomed.fails(denied, "ssh", doomed.args...)
		l.refused(fault.InvalidRequest, "agent", "reissue", doomed.id)
		equal(t, "another session works", l.over(other).health().Ready, true)
	})
	l.run("ExpiryEndsItAndAReissueNeedsNoChange", func(t *testing.T, l laptop) {
		bearer := owner[api.Issued](l.box, "agent", "issue", "--read-only", "--for", "1s")
		brief := l.issue("brief", "--read-only", "--for", "4s")
		l.endsSoon("the connection", brief.connect().Client.(*mcp.ClientSession).Wait)
		brief.fails(denied, "ssh", brief.args...)
		_, err := l.Agent(l.ctx, bearer.Token)
		equal(t, "the bearer is refused", err != nil, true)

		l.do("agent", "reissue", brief.id, "--for", "720h")
		l.do("agent", "reissue", bearer.Session.ID, "--for", "720h")
		for _, agent := range []demo.Agent{brief.connect(), l.connect(bearer.Token)} {
			_, err := demo.Call(l.ctx, agent, tool.ProposePluginChange, l.proposal("greeter", "2.0.0"))
			hasCode(t, err, fault.ScopeDenied)
		}
	})
	l.run("TheOwnerIsWarnedAWeekAhead", func(t *testing.T, l laptop) {
		soon := l.issue("soon", "--for", "168h4s")
		warned := func() bool {
			return slices.ContainsFunc(owner[api.Status](l.box, "status").Warnings, func(w *fault.Error) bool {
				return w.Message == fmt.Sprintf("session %s (soon) ends in 7 days", soon.id) && strings.Contains(w.Hint, "agent reissue "+soon.id)
			})
		}
		equal(t, "warned too early", warned(), false)
		l.eventually("the warning", warned)
		l.do("agent", "reissue", soon.id, "--for", "720h")
		equal(t, "warned after a reissue", warned(), false)
	})
	l.run("TheChoiceAndTheHostKeyOutlastAReboot", func(t *testing.T, l laptop) {
		must(t, l.Reboot(l.ctx))
		l.eventually("an open port", l.sshListens)
		l.works("ssh", ownerAt, "status")
		call(l.over(a.in(l).connect()), tool.InspectServerIdentity, tool.None{})

		l.do("ssh", "off")
		must(t, l.Reboot(l.ctx))
		equal(t, "listens", l.sshListens(), false)
	})
}

// in returns a for the subtest of l.
func (a keyedAgent) in(l laptop) keyedAgent {
	a.box = l.box
	return a
}

func BenchmarkSSH(bench *testing.B) {
	l := sshOn(boot(bench, setup{}))
	a := l.issue("bench")
	for name, agent := range map[string]demo.Agent{"call/http": l.agent, "call/ssh": a.connect()} {
		measure(bench, name, func() error {
			_, err := demo.Call(l.ctx, agent, tool.GetPlayers, tool.None{})
			return err
		})
	}
	measure(bench, "connect", func() error { return a.connect().Close() })
	measure(bench, "status", func() error { return l.command(l.ctx, "ssh", ownerAt, "status").Run() })
	for name, size := range map[string]int{"upload/100KiB": 100 << 10, "upload/256MiB": 256 << 20} {
		content := make([]byte, size)
		_, _ = rand.Read(content)
		must(bench, os.WriteFile(l.path("file"), content, 0o600))
		measure(bench, name, func() error { return l.command(l.ctx, "scp", "file", ownerAt+":").Run() })
	}
}
