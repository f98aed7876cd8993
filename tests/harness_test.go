//go:build container || vm

package tests

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/clock"
	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
	"gar/internal/tool"
)

// A box is a demo appliance that belongs to one test.
type box struct {
	*demo.Demo
	t     testing.TB
	ctx   context.Context
	agent demo.Agent
}

type setup struct {
	vm     bool
	fresh  bool // furnish this lab, and do not start from a copy
	server string
	tune   func(*settings.Settings)
}

var labs atomic.Int32

func labName() string { return fmt.Sprintf("test-%d-%d", os.Getpid(), labs.Add(1)) }

// removeAfter takes a lab down when the test ends, and shows its log if that failed.
func removeAfter(t testing.TB, l *lab.Lab) {
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
		defer cancel()
		if t.Failed() {
			_, _ = l.Root(ctx, lab.Stdio{Out: t.Output()}, "journalctl", "--boot", "--unit=gar*", "--lines=60", "--no-pager")
		}
		must(t, l.Down(ctx))
	})
}

func boot(t testing.TB, s setup) *box {
	t.Helper()
	if s.server == "" {
		s.server = demo.StandIn26
	}
	config := demo.Settings(s.vm)
	config.Settle.Duration = 200 * time.Millisecond
	config.Limits.CallsPerSecond, config.Limits.Burst = 1000, 1000
	if s.tune != nil {
		s.tune(&config)
	}
	file, err := config.Marshal()
	must(t, err)

	limit := 6 * time.Minute
	if s.vm {
		limit = time.Hour
	} else if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	// Booting has a limit of its own, since it may have to wait for a template.
	booting, cancel := context.WithTimeout(t.Context(), limit+10*time.Minute)
	defer cancel()
	up := demo.Up
	if s.fresh {
		up = demo.Fresh
	}
	d, err := up(booting, lab.Options{Name: labName(), VM: s.vm, Settings: file}, s.server)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	removeAfter(t, d.Lab)
	b := &box{Demo: d, t: t, ctx: ctx}
	b.agent = b.connect(d.Token)
	return b
}

// run runs a subtest on the same appliance.
func (b *box) run(name string, f func(*testing.T, *box)) {
	b.t.(*testing.T).Run(name, func(t *testing.T) { f(t, &box{b.Demo, t, b.ctx, b.agent}) })
}

func (b *box) connect(token string) demo.Agent {
	b.t.Helper()
	agent, err := b.Agent(b.ctx, token)
	must(b.t, err)
	b.t.Cleanup(func() { _ = agent.Close() })
	return agent
}

// as returns the same appliance as a new session with the given flags sees it.
func (b *box) as(flags ...string) *box {
	b.t.Helper()
	return &box{b.Demo, b.t, b.ctx, b.connect(b.issue(flags...))}
}

// issue returns the token of a new session.
func (b *box) issue(flags ...string) string {
	b.t.Helper()
	return owner[struct {
		Token string `json:"token"`
	}](b, append([]string{"agent", "issue"}, flags...)...).Token
}

// ctl runs garctl, typing input, and returns all that it printed and its status.
func (b *box) ctl(input string, args ...string) (string, int) {
	b.t.Helper()
	var out, complaint bytes.Buffer
	status, err := b.Ctl(b.ctx, lab.Stdio{In: strings.NewReader(input), Out: &out, Err: &complaint}, args...)
	must(b.t, err)
	return out.String() + complaint.String(), status
}

// do runs a garctl command that must succeed.
func (b *box) do(args ...string) {
	b.t.Helper()
	must(b.t, b.Owner(b.ctx, nil, args...))
}

// owner is do, for a command whose answer is wanted.
func owner[T any](b *box, args ...string) (answer T) {
	b.t.Helper()
	must(b.t, b.Owner(b.ctx, &answer, args...))
	return answer
}

// refused runs a garctl command that must fail with code.
func (b *box) refused(code fault.Code, args ...string) {
	b.t.Helper()
	var out bytes.Buffer
	status, err := b.Ctl(b.ctx, lab.Stdio{Out: &out}, append([]string{"--json"}, args...)...)
	must(b.t, err)
	var refusal fault.Error
	if json.Unmarshal(out.Bytes(), &refusal) != nil || status != 1 || refusal.Code != code {
		b.t.Fatalf("garctl %v: want %s, got status %d: %s", args, code, status, &out)
	}
}

// try runs a script as root, and returns all that it printed and whether it succeeded.
func (b *box) try(script string) (string, bool) {
	b.t.Helper()
	var out bytes.Buffer
	status, err := b.Root(b.ctx, lab.Stdio{Out: &out}, "bash", "-euo", "pipefail", "-c", "exec 2>&1; "+script)
	must(b.t, err)
	return strings.TrimSpace(out.String()), status == 0
}

// sh is try, for a script that must succeed.
func (b *box) sh(script string) string {
	b.t.Helper()
	out, ok := b.try(script)
	if !ok {
		b.t.Fatalf("%s failed:\n%s", script, out)
	}
	return out
}

// denied runs a script that must fail, for the given reason.
func (b *box) denied(script, reason string) {
	b.t.Helper()
	if out, ok := b.try(script); ok || !strings.Contains(strings.ToLower(out), reason) {
		b.t.Errorf("%s: want %q, got success=%v:\n%s", script, reason, ok, out)
	}
}

// tree lists each file of the plugins and the world with its hash, by way of
// coreutils and not of GAR.
func (b *box) tree() string {
	b.t.Helper()
	return b.sh(`cd /srv/gar/server; find plugins world -name .paper-remapped -prune -o -type f ! -name session.lock -exec sha256sum {} + | sort -k2`)
}

// Ways to run the probe, once installProbe has put it in place.
const (
	probe    = "/etc/probe "
	inServer = `ctr -n gar task exec --exec-id "probe$RANDOM" server /data/probe `
)

func asUser(name string) string {
	return fmt.Sprintf("setpriv --reuid=%[1]s --regid=%[1]s --init-groups ", name)
}

func (b *box) installProbe() {
	b.t.Helper()
	file := filepath.Join(b.t.TempDir(), "probe")
	build := exec.CommandContext(b.ctx, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", file, "./probe")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), b.t.Output()
	must(b.t, build.Run())
	must(b.t, b.Push(b.ctx, file))
	b.sh("install /srv/gar/inbox/probe /etc/probe; install /srv/gar/inbox/probe /srv/gar/server/probe")
}

func call[In, Out any](b *box, t tool.Tool[In, Out], in In) Out {
	b.t.Helper()
	out, err := demo.Call(b.ctx, b.agent, t, in)
	must(b.t, err)
	return out
}

func (b *box) health() tool.Health { return call(b, tool.GetHealth, tool.None{}) }

func (b *box) pid() string { return fmt.Sprint(b.health().Process.PID) }

func (b *box) proposal(plugin, version string) tool.Proposal {
	b.t.Helper()
	p, err := b.agent.ProposalFor(b.ctx, plugin, version, "a test asks for it")
	must(b.t, err)
	return p
}

func (b *box) propose(plugin, version string) tool.Intent {
	b.t.Helper()
	return call(b, tool.ProposePluginChange, b.proposal(plugin, version))
}

func approving(i tool.Intent) []string {
	return []string{"intent", "approve", "--id", i.ID, "--digest", i.Digest, "--no-wait"}
}

func (b *box) approve(i tool.Intent, flags ...string) {
	b.t.Helper()
	b.do(append(approving(i), flags...)...)
}

// await returns the operation of an intent once done holds of it.
func (b *box) await(i tool.Intent, what string, done func(tool.Operation) bool) (op tool.Operation) {
	b.t.Helper()
	b.eventually(what, func() bool {
		progress, err := demo.Call(b.ctx, b.agent, tool.GetOperation, tool.Reference{Reference: i.ID})
		if err != nil || progress.Operation == nil {
			return false // gar-core may be restarting
		}
		op = *progress.Operation
		return done(op) || op.Status.AtRest()
	})
	if !done(op) {
		encoded, _ := json.Marshal(op)
		b.t.Fatalf("want %s, got %s", what, encoded)
	}
	return op
}

// ends waits for an operation to come to rest with a status.
func (b *box) ends(i tool.Intent, want operation.Status) tool.Operation {
	b.t.Helper()
	return b.await(i, string(want), func(op tool.Operation) bool { return op.Status == want })
}

// reaches waits for an operation to begin a step.
func (b *box) reaches(i tool.Intent, kind operation.Kind) {
	b.t.Helper()
	b.await(i, "step "+string(kind), func(op tool.Operation) bool {
		return len(op.Steps) > 0 && op.Steps[len(op.Steps)-1].Kind == kind
	})
}

// change proposes and approves a version, and waits for the outcome.
func (b *box) change(plugin, version string, want operation.Status) tool.Operation {
	b.t.Helper()
	i := b.propose(plugin, version)
	b.approve(i)
	return b.ends(i, want)
}

func (b *box) eventually(what string, done func() bool) {
	b.t.Helper()
	limit := 90 * time.Second
	if b.VM() {
		limit *= 10
	}
	if !clock.Until(b.ctx, limit, done) {
		b.t.Fatalf("timed out waiting for %s", what)
	}
}

func (b *box) awaitReady() {
	b.t.Helper()
	b.eventually("a ready server", func() bool {
		health, err := demo.Call(b.ctx, b.agent, tool.GetHealth, tool.None{})
		return err == nil && health.Ready
	})
}

// A player is a game client that fails the test where a Player returns an error.
type player struct {
	*demo.Player
	t testing.TB
}

func (b *box) knockAs(address, name string) player {
	b.t.Helper()
	p, err := b.Join(b.ctx, address, name)
	must(b.t, err)
	return player{p, b.t}
}

func (b *box) joinAs(address, name string) player {
	b.t.Helper()
	p := b.knockAs(address, name)
	p.await("spawn")
	return p
}

func (b *box) knock(address string) player { b.t.Helper(); return b.knockAs(address, "tester") }
func (b *box) join(address string) player  { b.t.Helper(); return b.joinAs(address, "tester") }

// players returns how many are online, or -1 if that is not known.
func (b *box) players() int {
	b.t.Helper()
	if count := call(b, tool.GetPlayers, tool.None{}).Count; count != nil {
		return *count
	}
	return -1
}

// turnedAway checks that a player is told of the maintenance and gets no further.
func (b *box) turnedAway(address string) {
	b.t.Helper()
	p := b.knock(address)
	if event := <-p.Events; event.Kind != "kicked" || !strings.Contains(event.Text, "maintenance") {
		b.t.Fatalf("a player at the closed gate got %+v", event)
	}
}

func (p player) await(kind string) string {
	p.t.Helper()
	text, err := p.Await(kind)
	must(p.t, err)
	return text
}

// hears waits for a message that contains text.
func (p player) hears(text string) {
	p.t.Helper()
	for message := ""; !strings.Contains(message, text); {
		message = p.await("message")
	}
}

// says proves the connection, by hearing its own chat come back.
func (p player) says(text string) {
	p.t.Helper()
	must(p.t, p.Do("chat "+text))
	p.hears(text)
}

func (p player) ask(command, answer string) string {
	p.t.Helper()
	must(p.t, p.Do(command))
	return p.await(answer)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func hasCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Errorf("want %s, got %+v", code, fault.From(err))
	}
}
