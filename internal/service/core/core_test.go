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
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/intent"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/policyfile"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/settings"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verdict"
)

func artifact(name, version string) plugin.Artifact {
	return plugin.Artifact{SHA256: strings.Repeat(name+version, 16), Trusted: true, Descriptor: plugin.Descriptor{Name: name, Version: version}}
}

var (
	homes1, homes2, shop = artifact("Homes", "1"), artifact("Homes", "2"), artifact("Shop", "1")

	deployed = plugin.Deployment{Generation: 1, Folder: "live", Server: plugin.Server{SHA256: "server"}, Plugins: []plugin.Artifact{homes1}}
)

// A rig is gar-core with a real journal, and observers that see a stopped server.
type rig struct {
	*core
	t        *testing.T
	mux      rpc.Mux
	peers    rpc.Client
	diskFull atomic.Bool
	point    atomic.Pointer[observe.Subvolume] // what gar-host sees of any restore point
	loading  atomic.Pointer[plugin.Loading]
}

func answer[In, Out any](mux rpc.Mux, method rpc.Method[In, Out], out Out) {
	method.Handle(mux, func(context.Context, In) (Out, error) { return out, nil })
}

func passed(tuple gates.Tuple) gates.Record {
	record := gates.Record{Tuple: tuple, Results: map[gates.ID]gates.Result{}}
	for _, g := range record.Gates(tuple) {
		record.Results[g.ID] = gates.Result{Status: gates.Pass}
	}
	return record
}

func newRig(t *testing.T) *rig {
	t.Helper()
	dir := t.TempDir()
	r := &rig{t: t, peers: rpc.NewClient("peer", filepath.Join(dir, "s"), time.Minute)}
	j, err := openJournal(filepath.Join(dir, "db"), filepath.Join(dir, "evidence"), "boot", 0)
	r.must(err)
	t.Cleanup(func() { _ = j.close() })
	r.core = &core{settings: settings.Default(), bootID: "boot", site: appliance.Live(), stateDir: dir, journal: j, host: r.peers, reader: r.peers, exec: r.peers, keeper: r.peers}
	r.policyFile = policyfile.File(filepath.Join(dir, "policy"))
	r.must(r.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Deployment, s.Gate.Latch = deployed, "" })
		tx.edit(func(s *store.State) { s.Qualification = passed(r.target(*s).Tuple) })
		for _, a := range []plugin.Artifact{homes1, homes2, shop} {
			tx.Artifacts().Put(a.ID(), a)
		}
		return nil
	}))

	mux, tools := rpc.NewMux(os.Getuid()), toolbox{}
	r.mux = mux
	answer(mux, api.HostProcess, observe.Process{State: observe.Absent})
	answer(mux, api.HostLive, observe.Subvolume{UUID: deployed.Folder})
	answer(mux, api.ReadFolder, observe.Folder{Jars: verdict.Jars(deployed)})
	answer(mux, api.ReadDatabases, nil)
	r.loading.Store(new(plugin.Loading))
	api.ReadLoading.Handle(mux, func(context.Context, rpc.None) (plugin.Loading, error) { return *r.loading.Load(), nil })
	r.point.Store(new(observe.Subvolume))
	api.HostPoint.Handle(mux, func(context.Context, string) (observe.Subvolume, error) { return *r.point.Load(), nil })
	api.HostDisk.Handle(mux, func(context.Context, rpc.None) (observe.Disk, error) {
		if r.diskFull.Load() {
			return observe.Disk{}, nil
		}
		return observe.Disk{FreeBytes: 1 << 40}, nil
	})
	offer(tools, tool.GetRecentChanges, r.recentChanges)
	api.AgentCall.Handle(mux, func(ctx context.Context, call api.ToolCall) (jsontext.Value, error) {
		return r.callTool(ctx, tools, call)
	})
	l, err := net.Listen("unix", filepath.Join(dir, "s"))
	r.must(err)
	go func() { _ = mux.Serve(t.Context(), l) }()
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// refused fails the test unless the call's error has the code.
func refused(t *testing.T, code fault.Code) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if !fault.Is(err, code) {
			t.Errorf("got %#v, want %s", err, code)
		}
	}
}

func (r *rig) issue() api.Issued {
	issued, err := r.issueSession(r.t.Context(), api.Issue{
		Name: "agent", LifetimeMS: time.Hour.Milliseconds(),
		Scope: session.Scope{Plugins: []plugin.ID{"homes"}, Actions: []plugin.Action{plugin.Update}},
	})
	r.must(err)
	return issued
}

func proposal(id string, name plugin.ID, a plugin.Artifact) tool.Proposal {
	return tool.Proposal{ClientRequestID: id, Rationale: "why", Plugin: name, Artifact: a.ID()}
}

func (r *rig) proposed(s session.Session, id string) api.Decision {
	r.t.Helper()
	i, err := r.proposeChange(r.t.Context(), s, proposal(id, "homes", homes2))
	r.must(err)
	return api.Decision{ID: i.ID, Digest: i.Digest}
}

func (r *rig) expect(d api.Decision, status intent.Status, writer string) {
	r.t.Helper()
	card, cardErr := r.showIntent(r.t.Context(), d.ID)
	state, err := r.state()
	if err = errors.Join(cardErr, err); err != nil || card.Status != status || state.Writer != writer {
		r.t.Errorf("%s is %s and the writer %q (%v); want %s and %q", d.ID, card.Status, state.Writer, err, status, writer)
	}
}

func TestProposalsAreIdempotentScopedAndPrivate(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	s, other := r.issue().Session, r.issue().Session
	first := r.proposed(s, "r1")
	if again, theirs := r.proposed(s, "r1"), r.proposed(other, "r1"); again != first || theirs.ID == first.ID {
		t.Errorf("first %v, again %v, another session's %v", first, again, theirs)
	}
	refused(t, fault.IdempotencyConflict)(r.proposeChange(ctx, s, proposal("r1", "homes", homes1)))
	refused(t, fault.ScopeDenied)(r.proposeChange(ctx, s, proposal("r2", "shop", shop)))
	refused(t, fault.NotFound)(r.proposeChange(ctx, s, proposal("r2", "homes", shop)))
	refused(t, fault.UnsupportedPluginTransition)(r.proposeChange(ctx, s, proposal("r2", "homes", homes1)))
	r.expect(first, intent.AwaitingApproval, "")

	_, err := r.approve(ctx, first)
	r.must(err)
	for _, reference := range []string{"r1", "intent-1", "op-1"} {
		if got, err := r.progress(ctx, s, tool.Reference{Reference: reference}); err != nil || got.Operation.ID != "op-1" {
			t.Errorf("%s: %+v, %v", reference, got, err)
		}
	}
	for _, reference := range []string{"intent-1", "op-1"} {
		refused(t, fault.NotFound)(r.progress(ctx, other, tool.Reference{Reference: reference}))
	}
	refused(t, fault.InvalidRequest)(r.recentChanges(ctx, other, tool.Page{Cursor: first.ID}))
}

func TestPendingProposalsAreBoundedAndPage(t *testing.T) {
	r := newRig(t)
	s := r.issue().Session
	var want, got []string
	for n := range 32 {
		want = slices.Insert(want, 0, r.proposed(s, fmt.Sprint(n)).ID)
	}
	refused(t, fault.RateLimited)(r.proposeChange(t.Context(), s, proposal("more", "homes", homes2)))
	page := tool.Page{Limit: new(8)}
	for range 4 {
		changes, err := r.recentChanges(t.Context(), s, page)
		r.must(err)
		for _, i := range changes.Intents {
			got = append(got, i.ID)
		}
		page.Cursor = changes.NextCursor
	}
	if !slices.Equal(got, want) || page.Cursor != "" {
		t.Errorf("got %v, then cursor %q", got, page.Cursor)
	}
}

func TestRefusedApprovalChangesNothing(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	s := r.issue().Session
	first, second := r.proposed(s, "r1"), r.proposed(s, "r2")
	refused(t, fault.InvalidIntentDigest)(r.approve(ctx, api.Decision{ID: first.ID, Digest: second.Digest}))
	r.diskFull.Store(true)
	refused(t, fault.BackupNotReady)(r.approve(ctx, first))
	r.expect(first, intent.AwaitingApproval, "")

	r.diskFull.Store(false)
	for range 2 {
		if op, err := r.approve(ctx, first); err != nil || op.ID != "op-1" || op.Status != operation.Queued {
			t.Errorf("%+v, %v", op, err)
		}
	}
	refused(t, fault.TargetBusy)(r.approve(ctx, second))
	refused(t, fault.InvalidRequest)(r.reject(ctx, first))
	r.expect(first, intent.Approved, "op-1")
	r.expect(second, intent.AwaitingApproval, "op-1")

	r.must(r.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Writer, s.Deployment.Generation = "", 2 })
		return nil
	}))
	refused(t, fault.IntentStale)(r.approve(ctx, second))
	r.expect(second, intent.Stale, "")
}

func TestGeneratorOfAWorldMadeSinceTheProposalIsKept(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	card, err := r.ownerPropose(ctx, intent.Request{
		ClientRequestID: "r1", Rationale: "why", Wishes: []intent.Wish{{Action: plugin.Remove, Plugin: "homes"}},
	})
	r.must(err)
	removal := api.Decision{ID: card.ID, Digest: card.Digest}
	r.loading.Store(&plugin.Loading{Generators: []plugin.Generator{{Plugin: "Homes", World: "plots", File: "bukkit.yml"}}})
	refused(t, fault.UnsupportedPluginTransition)(r.approve(ctx, removal))
	r.expect(removal, intent.AwaitingApproval, "")
}

func TestApprovalEndsWithItsSessionOrItsBoot(t *testing.T) {
	for status, code := range map[intent.Status]fault.Code{intent.Revoked: fault.ApprovalRevoked, intent.Expired: fault.ApprovalExpired} {
		r, ctx := newRig(t), t.Context()
		s := r.issue().Session
		d := r.proposed(s, "r1")
		op, err := r.approve(ctx, d)
		r.must(err)
		if status == intent.Revoked {
			_, err = r.revokeSession(ctx, s.ID)
		} else {
			r.bootID = "next"
		}
		r.must(errors.Join(err, r.drive(ctx, op.ID)))
		if op, err = r.watchOperation(ctx, api.Watch{ID: op.ID}); err != nil || op.Status != operation.Aborted || op.Failure.Code != code {
			t.Errorf("%+v, %v", op, err)
		}
		r.expect(d, status, "")
		refused(t, code)(r.approve(ctx, d))
	}
}

func TestWithoutEvidenceAccessOnlyShrinks(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	issued := r.issue()
	d := r.proposed(issued.Session, "r1")
	call := func() (any, error) {
		return api.AgentCall.Call(ctx, r.peers.As(issued.Token), api.ToolCall{Name: "get_recent_changes"})
	}
	r.must(r.log.Close())
	refused(t, fault.JournalUnavailable)(call())
	refused(t, fault.JournalUnavailable)(r.approve(ctx, d))
	r.expect(d, intent.AwaitingApproval, "")

	_, err := r.revokeSession(ctx, issued.Session.ID)
	r.must(err)
	r.expect(d, intent.Revoked, "")
	refused(t, fault.Unauthenticated)(call())
}

func TestToolArgumentsAreStrict(t *testing.T) {
	r := newRig(t)
	agent := r.peers.As(r.issue().Token)
	call := func(c rpc.Client, name, arguments string) (jsontext.Value, error) {
		return api.AgentCall.Call(t.Context(), c, api.ToolCall{Name: name, Arguments: jsontext.Value(arguments)})
	}
	if got, err := call(agent, "get_recent_changes", `{"limit":1}`); string(got) != `{"intents":[],"next_cursor":""}` {
		t.Errorf("%s, %v", got, err)
	}
	for _, arguments := range []string{`{"Limit":1}`, `{"path":"/"}`, `{"limit":"1"}`, `{"limit":0}`, `[]`} {
		refused(t, fault.InvalidRequest)(call(agent, "get_recent_changes", arguments))
	}
	refused(t, fault.InvalidRequest)(call(agent, "approve", `{}`))
	refused(t, fault.Unauthenticated)(call(r.peers, "get_recent_changes", `{}`))
}

func TestQuotasBoundEachSessionBySecondAndByDay(t *testing.T) {
	var qs quotas
	limits, start := settings.Limits{CallsPerSecond: 10, Burst: 20, EvidenceMBPerDay: 1}, time.Now()
	allowed := func(session string, from, every time.Duration) (n int) {
		for i := range 1000 {
			if qs.spend(session, limits, start.Add(from+time.Duration(i)*every)) == nil {
				n++
			}
		}
		return n
	}
	got := []int{
		allowed("a", 0, 0), allowed("b", 0, 0), allowed("a", time.Second, 0),
		allowed("a", time.Minute, time.Second), allowed("a", day-time.Second, 0), allowed("a", day, 0),
	}
	if want := []int{20, 20, 10, 1_000_000/recordSize - 30, 0, 20}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPageIsBoundedInBytesAndNeverEmpty(t *testing.T) {
	for size, want := range map[int]int{1: 3, pageBytes * 2 / 5: 2, pageBytes * 2: 1} {
		page, more := take(slices.Values(slices.Repeat([]string{strings.Repeat("x", size)}, 3)), 50)
		if len(page) != want || more != (want < 3) {
			t.Errorf("entries of %d bytes: %d, more %t", size, len(page), more)
		}
	}
}
