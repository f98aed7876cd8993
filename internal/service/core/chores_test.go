package core

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/chore"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/notice"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/point"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verb"
)

// A consoleRig is a rig whose server serves, keeps a whitelist, and notes each line.
type consoleRig struct {
	*rig
	session session.Session

	mu     sync.Mutex
	lines  []string
	listed map[string]bool
	// mute has gar-exec fail after it has sent the line.
	mute bool
}

func newConsoleRig(t *testing.T) *consoleRig {
	r := &consoleRig{rig: newRig(t), listed: map[string]bool{}}
	mux := rpc.NewMux(os.Getuid())
	answer(mux, api.HostProcess, observe.Process{State: observe.Running, RunID: "run"})
	answer(mux, api.ReadGuard, observe.Heartbeat{Snapshot: observe.Snapshot{BootID: "boot", RunID: "run", State: observe.GuardReady}})
	answer(mux, api.ReadOutput, api.Output{})
	answer(mux, api.ReadReply, api.Reply{Lines: []string{"done"}})
	api.ReadValue.Handle(mux, func(_ context.Context, q api.ValueQuery) (observe.Reading, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return observe.NewReading(from("file", nil), fmt.Sprint(r.listed[q.Name.Key])), nil
	})
	api.ExecCommand.Handle(mux, func(_ context.Context, line string) (_ rpc.None, err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.lines = append(r.lines, line)
		if words := strings.Fields(line); words[0] == "whitelist" {
			r.listed[words[2]] = words[1] == "add"
		}
		if r.mute {
			err = errors.New("no answer")
		}
		return rpc.None{}, err
	})
	l, err := net.Listen("unix", filepath.Join(r.stateDir, "c"))
	r.must(err)
	go func() { _ = mux.Serve(t.Context(), l) }()
	peer := rpc.NewClient("peer", l.Addr().String(), time.Minute)
	r.host, r.reader, r.exec = peer, peer, peer

	issued, err := r.issueSession(t.Context(), api.Issue{Name: "agent", LifetimeMS: time.Hour.Milliseconds(), Scope: verb.Widest()})
	r.must(err)
	r.session = issued.Session
	return r
}

func (r *consoleRig) try(id, typed string) (tool.Ran, error) {
	return r.runCommand(r.t.Context(), r.session, tool.Command{ClientRequestID: id, Command: typed})
}

func (r *consoleRig) runs(id, typed string, want chore.Status) tool.Request {
	r.t.Helper()
	ran, err := r.try(id, typed)
	if r.must(err); ran.Request.Status != want {
		r.t.Fatalf("%s is %s, want %s", typed, ran.Request.Status, want)
	}
	return *ran.Request
}

func (r *consoleRig) grants(name string, uses int) {
	asked, err := r.requestAccess(r.t.Context(), r.session, tool.AccessWish{ClientRequestID: "access", Rationale: "why", Verbs: []string{name}})
	r.must(err)
	_, err = r.approveChore(r.t.Context(), api.Allowance{ID: asked.ID, Digest: asked.Digest, Terms: chore.Terms{Uses: uses}})
	r.must(err)
}

func (r *consoleRig) sent(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.lines, want) {
		r.t.Errorf("the console got %q, want %q", r.lines, want)
	}
}

// alter changes a stored request, as time or a crash would.
func (r *consoleRig) alter(id string, f func(*chore.Request)) {
	r.must(r.commit(func(tx *change) error {
		stored, _ := tx.Chore(id)
		f(&stored)
		tx.PutChore(stored)
		return nil
	}))
}

// settlesAs does what is due, and what is due after that.
func (r *consoleRig) settlesAs(id string, want chore.Status) {
	r.t.Helper()
	r.must(errors.Join(r.settleChores(r.t.Context()), r.settleChores(r.t.Context())))
	if card, err := r.showChore(r.t.Context(), id); err != nil || card.Status != want {
		r.t.Errorf("%s is %s (%v), want %s", id, card.Status, err, want)
	}
}

func (r *consoleRig) setState(f func(*store.State)) {
	r.must(r.commit(func(tx *change) error {
		tx.edit(f)
		return nil
	}))
}

func timeIsUp(r *chore.Request) { r.Deadline.LengthMS = 0 }

func TestNoCommandIsSentTwice(t *testing.T) {
	r := newConsoleRig(t)
	var retries sync.WaitGroup
	for range 8 {
		retries.Go(func() {
			if _, err := r.try("r1", "say hi"); err != nil {
				t.Error(err)
			}
		})
	}
	retries.Wait()
	refused(t, fault.IdempotencyConflict)(r.try("r1", "say ho"))

	cutOff := r.runs("r1", "say hi", chore.Sent)
	r.alter(cutOff.ID, func(r *chore.Request) { r.Status = chore.Sending })
	r.settlesAs(cutOff.ID, chore.Unknown)
	r.runs("r1", "say hi", chore.Unknown)
	r.mute = true
	r.runs("r2", "say ho", chore.Unknown)
	r.runs("r2", "say ho", chore.Unknown)
	r.sent("say hi", "say ho")
	refused(t, fault.NotFound)(r.getRequest(t.Context(), r.issue().Session, tool.RequestWait{Reference: cutOff.ID}))
}

func TestNothingIsSentThatIsDeniedDryBusyUnqualifiedOrUnrecorded(t *testing.T) {
	r := newConsoleRig(t)
	refused(t, fault.ScopeDenied)(r.try("r1", "op Steve"))
	refused(t, fault.InvalidRequest)(r.try("", "say hi"))
	r.setState(func(s *store.State) { s.Writer = "op-1" })
	refused(t, fault.TargetBusy)(r.try("r1", "say hi"))
	r.setState(func(s *store.State) { s.Writer, s.Qualification = "", gates.Record{} })
	refused(t, fault.UnsupportedEnvironment)(r.try("r1", "say hi"))
	if dry := r.dryRun(t.Context(), r.session, "whitelist add Steve"); dry.Trace.Decision != verb.Provisional || !fault.Is(dry.Obstacle, fault.UnsupportedEnvironment) {
		t.Errorf("%+v", dry)
	}
	r.setState(func(s *store.State) { s.Qualification = passed(r.target(*s).Tuple) })
	r.must(r.log.Close())
	refused(t, fault.JournalUnavailable)(r.try("r1", "say hi"))
	r.sent()
}

func TestGrantAdmitsItsUsesAndTheRestAreHeldUpToALimit(t *testing.T) {
	r := newConsoleRig(t)
	r.grants("kick", 3)
	var calls sync.WaitGroup
	for n := range 50 {
		calls.Go(func() { _, _ = r.try(fmt.Sprint(n), "kick Steve") })
	}
	calls.Wait()
	r.sent(slices.Repeat([]string{"minecraft:kick Steve"}, 3)...)
	refused(t, fault.RateLimited)(r.try("more", "kick Steve"))
}

func TestSuspensionEndsAuthorityButNoUndo(t *testing.T) {
	r, ctx := newConsoleRig(t), t.Context()
	held, entry := r.runs("r1", "kick Steve", chore.Waiting), r.runs("r2", "whitelist add Steve", chore.Provisional)
	r.grants("kick", 3)
	_, err := r.suspend(api.Selection{All: true}, false)
	r.must(err)
	r.alter(entry.ID, timeIsUp)
	r.settlesAs(entry.ID, chore.Undone)

	_, err = r.resume(ctx, api.Selection{All: true})
	r.must(err)
	refused(t, fault.ApprovalRevoked)(r.approveChore(ctx, api.Allowance{ID: held.ID, Digest: held.Digest}))
	r.runs("r3", "kick Steve", chore.Waiting)
	r.sent("whitelist add Steve", "whitelist remove Steve")
}

func TestUndoWaitsForTheWriterAndYieldsToTheOwner(t *testing.T) {
	r := newConsoleRig(t)
	first, wanted := r.runs("r1", "whitelist add Steve", chore.Provisional), r.runs("r2", "whitelist add Alex", chore.Provisional)
	second := r.runs("r3", "whitelist add Steve", chore.Provisional)
	_, err := r.command(t.Context(), "whitelist add Alex")
	r.must(err)
	r.alter(second.ID, timeIsUp)
	r.alter(wanted.ID, timeIsUp)
	r.setState(func(s *store.State) { s.Writer = "op-1" })
	r.settlesAs(second.ID, chore.Provisional)
	r.setState(func(s *store.State) { s.Writer = "" })
	r.settlesAs(second.ID, chore.Undone)
	r.settlesAs(first.ID, chore.Superseded)
	r.settlesAs(wanted.ID, chore.Superseded)
	r.sent("whitelist add Steve", "whitelist add Alex", "whitelist add Steve", "whitelist add Alex", "whitelist remove Steve")
}

func TestOnlyWhatIsOldAndOverIsForgotten(t *testing.T) {
	r := newConsoleRig(t)
	old, recent := r.runs("r1", "say hi", chore.Sent), r.runs("r2", "say ho", chore.Sent)
	r.alter(old.ID, func(r *chore.Request) { r.EndedAt = r.EndedAt.Add(-chore.Memory - time.Hour) })
	r.must(r.revisitChores())
	refused(t, fault.NotFound)(r.showChore(t.Context(), old.ID))
	r.settlesAs(recent.ID, chore.Sent)
}

func TestCommandAfterACrashTakesOverTheUndoThatWasCutOff(t *testing.T) {
	r := newConsoleRig(t)
	cutOff := r.runs("r1", "whitelist add Steve", chore.Provisional)
	r.alter(cutOff.ID, func(r *chore.Request) { r.Status = chore.Sending })
	second := r.runs("r2", "whitelist remove Steve", chore.Provisional)
	r.alter(second.ID, timeIsUp)
	r.settlesAs(second.ID, chore.Undone)
	r.sent("whitelist add Steve", "whitelist remove Steve")
}

func TestRestoreOwesAgainOnlyAnUndoFromBeforeIt(t *testing.T) {
	r := newConsoleRig(t)
	early, late := r.runs("r1", "whitelist add Steve", chore.Provisional), r.runs("r2", "whitelist add Alex", chore.Provisional)
	from := &point.Restore{TakenAt: time.Now()}
	r.alter(early.ID, timeIsUp)
	r.settlesAs(early.ID, chore.Undone)
	r.must(r.commit(func(tx *change) error {
		tx.Operations().Put("op-1", operation.Operation{ID: "op-1", Restore: from, ReleasedAt: time.Now()})
		tx.edit(func(s *store.State) { s.Released = "op-1" })
		return nil
	}))
	r.listed["Steve"] = true
	r.alter(late.ID, timeIsUp)
	r.settlesAs(late.ID, chore.Undone)
	_, err := r.command(t.Context(), "whitelist add Alex")
	r.must(errors.Join(err, r.revisitChores()))
	r.settlesAs(early.ID, chore.Undone)
	if r.listed["Steve"] || !r.listed["Alex"] {
		t.Errorf("the whitelist is %v", r.listed)
	}
}

func TestFullHistoryMakesRoomOnlyFromWhatNoRetryNeeds(t *testing.T) {
	r := newConsoleRig(t)
	owed, old := r.runs("r1", "whitelist add Steve", chore.Provisional), r.runs("r2", "say hi", chore.Sent)
	r.must(r.commit(func(tx *change) error {
		filler, _ := tx.Chore(old.ID)
		for n := range chore.MaxHistory - 2 {
			filler.Frozen.ID, filler.Frozen.Ask.ClientRequestID = tx.NextChoreID(chore.CommandPrefix), fmt.Sprint(n)
			tx.PutChore(filler)
		}
		return nil
	}))
	refused(t, fault.RateLimited)(r.try("r3", "say ho"))
	r.runs("r2", "say hi", chore.Sent)
	r.alter(old.ID, func(r *chore.Request) { r.EndedAt = r.EndedAt.Add(-chore.RetryWindow - time.Minute) })
	r.runs("r3", "say ho", chore.Sent)
	refused(t, fault.NotFound)(r.showChore(t.Context(), old.ID))
	refused(t, fault.RateLimited)(r.try("r4", "say ha"))
	r.settlesAs(owed.ID, chore.Provisional)
	r.sent("whitelist add Steve", "say hi", "say ho")
}

func TestExplanationUsesReadingsAndGrantsAndSpendsNothing(t *testing.T) {
	r := newConsoleRig(t)
	explains := func(command, agent string, want verb.Decision, by verb.Source) {
		t.Helper()
		if e, err := r.explainCommand(t.Context(), api.PolicyQuery{Command: command, Agent: agent}); err != nil || e.Decision != want || e.Source != by {
			t.Errorf("%s for %q: %+v, %v", command, agent, e, err)
		}
	}
	r.grants("kick", 1)
	explains("kick Steve", "", verb.Hold, verb.ByClass)
	explains("kick Steve", r.session.ID, verb.Run, verb.ByGrant)
	explains("whitelist add Steve", "", verb.Provisional, verb.ByClass)
	explains("difficulty hard", "", verb.Hold, verb.ByReading) // the rig reads "false", which is no difficulty
	r.runs("r1", "kick Steve", chore.Sent)
	explains("kick Steve", r.session.ID, verb.Hold, verb.ByClass)
	r.sent("minecraft:kick Steve")
}

func TestWebhookAndEvidenceGetVerbsAndNoArguments(t *testing.T) {
	r, ctx := newConsoleRig(t), t.Context()
	r.runs("r1", "say Steve", chore.Sent)
	r.runs("r2", "kick Steve", chore.Waiting)
	late := r.runs("r3", "whitelist add Steve", chore.Provisional)
	_, err := r.requestAccess(ctx, r.session, tool.AccessWish{ClientRequestID: "Steve", Rationale: "for Steve", Verbs: []string{"ban"}})
	r.must(err)
	r.alter(late.ID, func(r *chore.Request) { r.Deadline.LengthMS = -time.Hour.Milliseconds() })
	r.setState(func(s *store.State) { s.Writer = "op-1" })
	r.settlesAs(late.ID, chore.Provisional)

	facts, err := r.noticeFacts(ctx, nil)
	r.must(err)
	ledger := notice.Ledger{}.Observe(facts, time.Now()).Observe(facts, time.Now())
	var told []string
	for _, n := range ledger.Queue {
		told = append(told, fmt.Sprint(n.Count, " ", n.Title, ": ", n.Detail))
	}
	words := strings.Join(told, "\n")
	for _, want := range []string{
		"1 A command waits for your approval: command-2, from agent: kick",
		"1 A command will be undone unless it is kept: command-3, from agent: whitelist",
		"1 An agent asks for access: access-4, from agent: ban",
		"1 A provisional command is not undone yet",
	} {
		if !strings.Contains(words, want) {
			t.Errorf("%q is not among:\n%s", want, words)
		}
	}
	recorded := fmt.Sprint(r.logged(chore.CommandPrefix), r.logged(chore.AccessPrefix))
	if strings.Contains(words+recorded, "Steve") || strings.Contains(words, "command-1") || !strings.Contains(recorded, "whitelist.add") {
		t.Errorf("told %s\nrecorded %s", words, recorded)
	}
}
