package ctl

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

const phrase = "correct horse"

// A fakeAppliance answers garctl, and notes each call that would change something.
type fakeAppliance struct {
	cards    []api.Card
	chores   []api.Chore
	ending   operation.Status
	coreDown bool

	mu    sync.Mutex
	calls []string
}

func note[In, Out any](a *fakeAppliance, mux rpc.Mux, method rpc.Method[In, Out], out Out) {
	method.Handle(mux, func(_ context.Context, in In) (Out, error) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.calls = append(a.calls, strings.Replace(fmt.Sprint(string(method), " ", in), fmt.Sprint(" ", operation.Schedule{}), "", 1))
		return out, nil
	})
}

func answer[In, Out any](mux rpc.Mux, method rpc.Method[In, Out], out Out) {
	method.Handle(mux, func(context.Context, In) (Out, error) { return out, nil })
}

func card(n int, rationale string) api.Card {
	jar := func(version, sum string) *plugin.Artifact {
		return &plugin.Artifact{SHA256: sum, Source: "the owner's file", Descriptor: plugin.Descriptor{Name: "Homes", Version: version}}
	}
	return api.Card{ID: fmt.Sprint("intent-", n), Author: "assistant", DowntimeMS: 4200, CountdownMS: 30_000, Intent: intent.Intent{
		Digest: fmt.Sprint("digest-", n), Status: intent.AwaitingApproval,
		Frozen: intent.Frozen{
			Principal: "agent-1", Request: intent.Request{Rationale: rationale},
			Changes:   []plugin.Change{{Action: plugin.Update, Plugin: "homes", From: jar("1", "aaaa"), To: jar("2", "bbbb")}},
			Preflight: plugin.Preflight{Dependents: []string{"Shop"}},
		},
	}}
}

type transcript struct {
	code            int
	out, err, calls string
}

// ownerAt serves the appliance, and returns its owner at a terminal.
func (a *fakeAppliance) ownerAt(t *testing.T, at *terminal) *owner {
	t.Helper()
	mux := rpc.NewMux(os.Getuid())
	api.Login.Handle(mux, func(_ context.Context, given string) (string, error) {
		if given != phrase {
			return "", fault.New(fault.Unauthenticated, "wrong passphrase")
		}
		return "bearer", nil
	})
	answer(mux, api.Alive, rpc.None{})
	answer(mux, api.IntentList, a.cards)
	answer(mux, api.AccessList, a.chores)
	if len(a.chores) > 0 {
		answer(mux, api.AccessShow, a.chores[0])
	}
	note(a, mux, api.AccessApprove, api.Chore{})
	note(a, mux, api.AccessDeny, api.Chore{})
	answer(mux, api.IntentPropose, card(9, "own"))
	answer(mux, api.OperationWatch, tool.Operation{ID: "op-1", Status: a.ending, Steps: []operation.Step{
		{Kind: operation.Claim, Name: "claim", Outcome: operation.Seen("claimed")},
	}})
	note(a, mux, api.IntentApprove, tool.Operation{ID: "op-1", Status: operation.Queued})
	note(a, mux, api.IntentReject, tool.Intent{})
	note(a, mux, api.ServerInstall, api.Installed{})
	note(a, mux, api.GateClose, rpc.None{})
	note(a, mux, api.KeeperLatch, rpc.None{})
	note(a, mux, api.ExecStop, rpc.None{})

	dir := t.TempDir()
	l, err := net.Listen("unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = mux.Serve(t.Context(), l) }()
	client := rpc.NewClient("peer", l.Addr().String(), time.Minute)
	o := &owner{terminal: at, core: client, keeper: client, exec: client}
	if a.coreDown {
		o.core = rpc.NewClient("gar-core", filepath.Join(dir, "absent"), time.Minute)
	}
	return o
}

func (a *fakeAppliance) garctl(t *testing.T, args, input string) transcript {
	t.Helper()
	stdin, typed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer stdin.Close()
	fmt.Fprint(typed, input)
	_ = typed.Close()

	var stdout, stderr strings.Builder
	code := a.ownerAt(t, newTerminal(stdin, &stdout, &stderr)).run(strings.Fields(args))
	a.mu.Lock()
	defer a.mu.Unlock()
	return transcript{code, stdout.String(), stderr.String(), strings.Join(a.calls, "; ")}
}

func TestReviewApprovesTheDigestThatItShowed(t *testing.T) {
	a := &fakeAppliance{cards: []api.Card{card(1, "Fixes /home.")}, ending: operation.Succeeded}
	got := a.garctl(t, "review", phrase+"\ny\n")
	want := transcript{calls: "/intent/approve {intent-1 digest-1 false}", out: strings.ReplaceAll(`
intent-1, from agent-1 (assistant) at TIME

The agent's own words, which nothing has checked:
  | Fixes /home.

Change      update Homes 1 to 2
  old jar   aaaa
  new jar   bbbb
  source    the owner's file
Dependents  Shop
Rehearsal   none; to try it on a clone: garctl intent rehearse --id intent-1
Downtime    about 4.2 s, after a warning of 30 s to any players
Rollback    covers the whole folder: jars, plugin data and worlds,
            but no outside database
Expires     TIME
Digest      digest-1

Approve? [yes/no/later/reject/try-on-clone] y
Approved as op-1.
  S00 claim                 0.0 s  claimed

op-1 is SUCCEEDED.
`, "TIME", when(time.Time{}))}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(want)); diff != "" {
		t.Error(diff)
	}
}

func TestHostileWordsStayInertOnTheCard(t *testing.T) {
	const forged = "\x1b[2J\u009b1A\u202e\r\nDigest      forged\n"
	c := card(1, forged+strings.Repeat(" ", 70)+"Digest      forged"+strings.Repeat("界", 200))
	c.Frozen.Changes[0].To.Descriptor.Version = forged
	a := &fakeAppliance{cards: []api.Card{c}}

	out := a.garctl(t, "review", phrase+"\n").out
	if strings.ContainsAny(out, "\x1b\u009b\u202e\r") || strings.Count(out, "\nDigest") != 1 || !strings.Contains(out, "\nDigest      digest-1\n") {
		t.Errorf("%+q", out)
	}
	for line := range strings.Lines(out) {
		if n := strings.Count(line, "界"); n > 0 && (!strings.HasPrefix(line, "  | ") || len(line)-n > 80) {
			t.Errorf("this can pass for garctl's own words: %q", line)
		}
	}

	out = a.garctl(t, "intent list --json", phrase).out
	var cards []api.Card
	if err := json.Unmarshal([]byte(out), &cards); err != nil || strings.ContainsAny(out, "\x1b\u009b\u202e\r") || cards[0].Frozen.Changes[0].To.Descriptor.Version != forged {
		t.Errorf("%v in %+q", err, out)
	}
}

func TestCommandsDoOnlyWhatTheOwnerSaid(t *testing.T) {
	const in = phrase + "\n"
	for _, c := range []struct {
		args, input string
		coreDown    bool
		code        int
		calls, err  string
	}{
		{args: "help"},
		{args: "approve", code: 2, err: "garctl: hint: garctl help"},
		{args: "intent approve intent-1", input: in, code: 2, err: "--digest"},
		{args: "review", code: 1, err: "no passphrase was given"},
		{args: "gate close", input: "wrong\n", code: 1, err: "garctl: error: wrong passphrase (UNAUTHENTICATED)"},
		{args: "gate close", input: phrase + "\r\n", calls: "/gate/close {}"},
		{args: "gate close", input: in, coreDown: true, calls: "/latch the owner closed it", err: "goes around it"},
		{args: "server stop", input: in, coreDown: true, calls: "/latch the owner closed it; /stop owner"},
		{args: "gate open", input: in, coreDown: true, code: 1, err: "gar-core does not answer"},
		{args: "review", input: in},
		{args: "review --yes", input: in, code: 1, err: "answers for only one"},
		{args: "review", input: in + "maybe\nreject\nno\n", calls: "/intent/reject {intent-1 digest-1 false}"},
		{args: "review --roll-back-in-doubt", input: in + "n\ny\n", code: 3, calls: "/intent/approve {intent-2 digest-2 true}"},
		{args: "intent approve --id intent-1 --digest d --no-wait", input: in, calls: "/intent/approve {intent-1 d false}"},
		{args: "plugin remove Homes", input: in, code: 1, calls: "/intent/reject {intent-9 digest-9 false}", err: "nothing was changed"},
		{args: "server install --file a.jar --yes", input: in, calls: "/server/install {{ a.jar } false}"},
	} {
		a := &fakeAppliance{cards: []api.Card{card(2, "b"), card(1, "a")}, ending: operation.RolledBack, coreDown: c.coreDown}
		got := a.garctl(t, c.args, c.input)
		if got.code != c.code || got.calls != c.calls || !strings.Contains(got.err, c.err) || strings.Contains(got.out+got.err, phrase) {
			t.Errorf("garctl %s < %q: exit %d, calls %q\n%s", c.args, c.input, got.code, got.calls, got.err)
		}
	}
}
