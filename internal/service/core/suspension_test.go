package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/notice"
	"gar/internal/operation"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

// caller returns a function that calls tools as a session does.
func (r *rig) caller(token string, tools toolbox) func(name, arguments string) (any, error) {
	offer(tools, tool.GetRecentChanges, r.recentChanges)
	offer(tools, tool.ProposePluginChange, r.proposeChange)
	offer(tools, tool.GetOperation, r.progress)
	api.AgentCall.Handle(r.mux.At(token), func(ctx context.Context, call api.ToolCall) (jsontext.Value, error) {
		return r.callTool(ctx, tools, call)
	})
	return func(name, arguments string) (any, error) {
		return api.AgentCall.Call(r.t.Context(), r.peers.At(token).As(token), api.ToolCall{Name: name, Arguments: jsontext.Value(arguments)})
	}
}

// logged returns the events that have a name.
func (r *rig) logged(name string) (events []evidence.Event) {
	files, err := filepath.Glob(filepath.Join(r.stateDir, "evidence", "*.jsonl"))
	r.must(err)
	for _, file := range files {
		log, err := os.ReadFile(file)
		r.must(err)
		for record, err := range evidence.Read(strings.NewReader(string(log))) {
			if r.must(err); record.EventName == name {
				events = append(events, record.Event)
			}
		}
	}
	return events
}

func (r *rig) throw(id string, suspended bool) api.Switched {
	r.t.Helper()
	throw := r.resume
	if suspended {
		throw = func(_ context.Context, which api.Selection) (api.Switched, error) { return r.suspend(which, false) }
	}
	switched, err := throw(r.t.Context(), api.Selection{ID: id, All: id == ""})
	r.must(err)
	return switched
}

func TestSuspensionStopsCallsRehearsalsAndApprovalsUntilResumed(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	issued, waiting, tools := r.issue(), make(chan struct{}), toolbox{}
	s := issued.Session
	offer(tools, tool.GetHealth, func(ctx context.Context, _ session.Session, _ tool.None) (tool.Health, error) {
		close(waiting)
		<-ctx.Done()
		return tool.Health{}, nil
	})
	call, d := r.caller(issued.Token, tools), r.proposed(s, "r1")
	r.must(r.commit(func(tx *change) error {
		tx.PutRehearsal(rehearsal.Run{ID: "rehearsal-1", Principal: s.ID, IntentID: d.ID, Status: rehearsal.Queued})
		return nil
	}))
	download, err := r.catalog.stagings.join(s.ID, staging{}, func(ctx context.Context) (staged, error) {
		<-ctx.Done()
		return staged{}, nil
	})
	r.must(err)
	answer := make(chan error)
	go func() {
		_, err := call("get_health", `{}`)
		answer <- err
	}()
	<-waiting
	if calls := r.logged("tool.call"); len(calls) != 1 {
		t.Errorf("while a tool runs, the log has %v", calls)
	}

	r.throw("", true)
	later := r.issue()
	<-download.done
	refused(t, fault.SessionSuspended)(nil, <-answer)
	if run, err := r.awaitRehearsal(ctx, s.ID, "rehearsal-1", func(api.Rehearsal) bool { return true }); err != nil || run.Status != rehearsal.Cancelled {
		t.Errorf("%+v, %v", run, err)
	}
	r.switches.mend(s.ID) // as after a restart
	refused(t, fault.SessionSuspended)(call("get_recent_changes", `{}`))
	refused(t, fault.SessionSuspended)(r.proposeChange(ctx, s, proposal("r2", "homes", homes2)))
	refused(t, fault.SessionSuspended)(r.approve(ctx, d))
	r.expect(d, intent.AwaitingApproval, "")
	r.proposed(later.Session, "r1")

	r.throw(s.ID, false)
	_, callErr := call("get_recent_changes", `{}`)
	_, err = r.approve(ctx, d)
	r.must(errors.Join(callErr, err))
}

func TestApprovedWorkIsHeldWithoutTheLock(t *testing.T) {
	for _, schedule := range []operation.Schedule{{}, {WhenEmpty: true}} {
		r, ctx := newRig(t), t.Context()
		s := r.issue().Session
		d := r.proposed(s, "r1")
		d.Schedule = schedule
		op, err := r.approve(ctx, d)
		r.must(err)
		if held := r.throw(s.ID, true).Operations; len(held) != 1 || held[0].HeldFor != s.ID {
			t.Errorf("%+v", held)
		}
		if schedule.Now() {
			r.must(r.drive(ctx, op.ID))
		}
		r.must(r.wake(ctx, op.ID))
		r.expect(d, intent.Approved, "")
		r.throw(s.ID, false)
		r.must(r.wake(ctx, op.ID))
		r.expect(d, intent.Approved, op.ID)
	}
}

func TestWithoutEvidenceASessionIsSuspendedButNotResumed(t *testing.T) {
	r := newRig(t)
	issued := r.issue()
	r.must(r.log.Close())
	r.throw(issued.Session.ID, true)
	refused(t, fault.JournalUnavailable)(r.resume(t.Context(), api.Selection{All: true}))
	refused(t, fault.SessionSuspended)(r.caller(issued.Token, toolbox{})("get_recent_changes", `{}`))
}

func TestOnlyRefusalsOfItsOwnMakingSuspendASession(t *testing.T) {
	r := newRig(t)
	r.settings.Limits.CallsPerSecond, r.settings.Limits.SuspendAfter = 0, 3
	issued, tools := r.issue(), toolbox{}
	offer(tools, tool.GetHealth, func(context.Context, session.Session, tool.None) (tool.Health, error) {
		return tool.Health{}, fault.New(fault.TargetBusy, "busy")
	})
	call := r.caller(issued.Token, tools)
	for range 30 {
		refused(t, fault.TargetBusy)(call("get_health", `{}`))
	}
	refused(t, fault.InvalidRequest)(call("approve", `{}`))
	for range 2 {
		refused(t, fault.NotFound)(call("get_operation", `{"reference":"op-9"}`))
	}
	refused(t, fault.SessionSuspended)(call("get_health", `{}`))

	status, err := r.status(t.Context(), rpc.None{})
	r.must(err)
	facts, err := r.noticeFacts(t.Context(), nil)
	r.must(err)
	told := notice.Ledger{}.Observe(notice.Facts{}, time.Now()).Observe(facts, time.Now()).Next().Notices
	if len(status.Suspended) != 1 || !strings.Contains(fmt.Sprint(status.Warnings), "kept being refused") || len(told) != 1 || told[0].Event != notice.Suspended {
		t.Errorf("status has %v and %v, and the webhook %v", status.Suspended, status.Warnings, told)
	}
}

func TestOldRefusalsAreForgiven(t *testing.T) {
	var qs quotas
	for n := range 100 {
		if qs.strike("a", 3, time.Unix(0, 0).Add(time.Duration(n)*session.StrikesLast/2)) {
			t.Fatalf("suspended at mistake %d", n)
		}
	}
}

func TestCallsAreRecordedWithTheirIDsAndNoOtherText(t *testing.T) {
	r := newRig(t)
	call := r.caller(r.issue().Token, toolbox{})
	propose := `{"client_request_id":"Notch","rationale":"Notch","plugin_id":%q,"target_artifact_id":%q}`
	for _, c := range [][2]string{
		{"propose_plugin_change", fmt.Sprintf(propose, "homes", homes2.ID())},
		{"propose_plugin_change", fmt.Sprintf(propose, "notch", "Notch")},
		{"get_operation", `{"reference":"Notch"}`},
		{"get_operation", `{"reference":"op-7.S03"}`},
		{"Notch", `{"intent_id":"intent-1"}`},
	} {
		_, _ = call(c[0], c[1]) // the log has the outcome
	}
	for name, want := range map[string][]string{
		"tool.call": {
			"propose_plugin_change|homes " + homes2.ID() + "||", "propose_plugin_change|? ?|intent-1|",
			"get_operation|?|intent-1|", "get_operation|op-7.S03||", "unknown|intent-1|intent-1|INVALID_REQUEST",
		},
		"tool.result": {
			"propose_plugin_change|homes " + homes2.ID() + "|intent-1|", "propose_plugin_change|? ?|intent-1|IDEMPOTENCY_CONFLICT",
			"get_operation|op-7.S03||NOT_FOUND",
		},
	} {
		var got []string
		for _, e := range r.logged(name) {
			got = append(got, strings.Join([]string{e.Action, e.ResourceID, e.TraceID, e.ReasonCode}, "|"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestADayOfFloodCostsFewRecordsAndLosesNoCount(t *testing.T) {
	var (
		flood                  tally
		records, sent, counted int
	)
	record := func(c store.RefusalCount) error {
		records, counted = records+1, counted+c.N
		return nil
	}
	start := time.Now()
	for at := time.Duration(0); at < day; at += tallyEvery {
		flood.add(store.RefusalKind{Code: fault.Unauthenticated}, 1000)
		sent += 1000
		flood.summarise(start.Add(at), false, record)
	}
	if left := flood.summarise(start.Add(day), true, record); len(left) > 0 || counted != sent || records > 151 {
		t.Errorf("%d of %d in %d records, and %v left", counted, sent, records, left)
	}
}

func TestAllowanceAndCountsOutlastARestart(t *testing.T) {
	r := newRig(t)
	r.must(r.quotas.spend("a", r.settings.Limits, time.Now()))
	r.quotas.charge("a", r.settings.Limits.EvidenceMBPerDay*1e6)
	const sent = 2 * summaryBurst
	for range sent {
		r.refusals.add(store.RefusalKind{}, 1)
		r.flushUsage(false)
	}
	next := &core{journal: r.journal}
	r.must(next.loadUsage())
	refused(t, fault.RateLimited)(nil, next.quotas.spend("a", r.settings.Limits, time.Now()))
	next.flushUsage(true)
	counted := 0
	for _, e := range r.logged("refusals") {
		n, _ := strconv.Atoi(e.ResourceID)
		counted += n
	}
	if counted != sent {
		t.Errorf("%d of %d are counted", counted, sent)
	}
}

func TestSuspensionThatACrashLostIsVoid(t *testing.T) {
	r := newRig(t)
	id, db := r.issue().Session.ID, filepath.Join(r.stateDir, "db")
	before, err := os.ReadFile(db)
	r.must(err)
	r.throw(id, true)
	r.must(r.reopen(0, func() { r.must(os.WriteFile(db, before, 0o600)) }))
	if len(r.logged(voidEvent)) != 1 {
		t.Errorf("the session is not suspended, and the log says: %s", r.story())
	}
}

// A call that was under way can begin its errand after the suspension has ended the others.
func TestNoCatalogueIsAskedForASuspendedSession(t *testing.T) {
	r := newRig(t)
	id := r.issue().Session.ID
	r.throw(id, true)
	r.catalog.socket = filepath.Join(r.stateDir, "s")
	refused(t, fault.SessionSuspended)(r.findOffer(t.Context(), id, offerKey{project: "modrinth:homes"}))
	if asked := r.logged("catalog"); len(asked) > 0 {
		t.Errorf("%+v", asked)
	}
}

func TestWithoutTheJournalASuspensionIsRecordedOnce(t *testing.T) {
	r := newRig(t)
	id := r.issue().Session.ID
	r.switches.unsaved, r.switches.unrecorded = []string{id}, []evidence.Entry{{Name: "session", Event: ownerEvent("agent.suspend", id)}}
	r.must(r.store.Close())
	r.saveSuspensions()
	r.saveSuspensions()
	if len(r.logged("session")) != 1 || len(r.switches.unsaved) != 1 {
		t.Errorf("%v await the journal, and the log says: %s", r.switches.unsaved, r.story())
	}
}
