package core

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

var homesProject = catalog.Project{ID: "hangar:1", Name: "Homes"}

// A catalogRig has Homes and Shop installed, and a download job for which Hangar has the first.
type catalogRig struct {
	*rig
	questions atomic.Int32
	// failure and quiet go into every answer.
	failure atomic.Pointer[fault.Error]
	quiet   atomic.Int64
}

func answering[In, Out any](r *catalogRig, method rpc.Method[api.Question[In], api.Answer[Out]], f func(api.Question[In]) Out) {
	method.Handle(r.mux, func(_ context.Context, q api.Question[In]) (api.Answer[Out], error) {
		r.questions.Add(1)
		a := api.Answer[Out]{Failure: r.failure.Load(), QuietMS: r.quiet.Load()}
		if a.Failure == nil {
			a.Found = f(q)
		}
		return a, nil
	})
}

func newCatalogRig(t *testing.T) *catalogRig {
	r := &catalogRig{rig: newRig(t)}
	r.inspector, r.catalog.socket = r.peers, filepath.Join(r.stateDir, "s")
	r.must(r.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Deployment.Plugins = []plugin.Artifact{homes1, shop} })
		return nil
	}))
	api.InspectDigests.Handle(r.mux, func(_ context.Context, sums []string) (all []catalog.Digests, _ error) {
		for _, sum := range sums {
			all = append(all, catalog.Digests{SHA256: sum})
		}
		return all, nil
	})
	published := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	answering(r, api.DownloadMatch, func(q api.Question[[]catalog.Digests]) (all []catalog.Match) {
		for _, jar := range q.About {
			all = append(all, catalog.Match{SHA256: jar.SHA256})
			if q.Service == catalog.Hangar && jar.SHA256 == homes1.SHA256 {
				all[len(all)-1].Origin = &catalog.Origin{Project: homesProject, VersionID: "1", Published: published}
			}
		}
		return all
	})
	answering(r, api.DownloadListings, func(api.Question[[]catalog.ProjectID]) []catalog.Listing {
		return []catalog.Listing{{Project: homesProject.ID, Versions: []catalog.Version{
			{ID: "2", Published: published.Add(time.Hour), Requires: []catalog.Dependency{{Name: "Shop"}, {Name: "Vault", Project: "hangar:9"}}},
			{ID: "1", Published: published},
		}}}
	})
	answering(r, api.DownloadOffer, func(api.Question[catalog.Wish]) api.Offer { return api.Offer{Project: homesProject} })
	return r
}

func everything(id string) session.Session {
	return session.Session{ID: id, Scope: session.Scope{AllPlugins: true, Actions: plugin.Actions()}}
}

func (r *catalogRig) list(s session.Session, page tool.Page) tool.Updates {
	got, err := r.listUpdates(r.t.Context(), s, page)
	if err != nil {
		r.t.Error(err)
	}
	return got
}

func TestManySessionsCostACatalogueOneRoundOfQuestions(t *testing.T) {
	r := newCatalogRig(t)
	var sessions sync.WaitGroup
	for n := range 8 {
		sessions.Go(func() { r.list(everything(fmt.Sprint("session-", n)), tool.Page{}) })
	}
	sessions.Wait()
	first := r.list(everything("a"), tool.Page{Limit: new(1)})
	second := r.list(everything("a"), tool.Page{Cursor: first.NextCursor})
	if asked := r.questions.Load(); asked != 3 {
		t.Errorf("%d questions, want a match of each service and one listing", asked)
	}
	if u := first.Plugins; !first.OK() || len(u) != 1 || len(u[0].Versions) != 1 || fmt.Sprint(u[0].Versions[0].Requires) != "[{Shop  true} {Vault hangar:9 false}]" || u[0].Versions[0].Obstacle == nil {
		t.Errorf("got %+v", first)
	}
	if u := second.Plugins; len(u) != 1 || u[0].Match != tool.Unmatched || !u[0].OK() || second.NextCursor != "" {
		t.Errorf("then got %+v", second)
	}
}

func TestCatalogueHearsOnlyOfPluginsInScope(t *testing.T) {
	r := newCatalogRig(t)
	s := session.Session{ID: "a", Scope: session.Scope{Plugins: []plugin.ID{"shop"}, Actions: []plugin.Action{plugin.Update}}}
	got := r.list(s, tool.Page{})
	known, err := r.sources()
	r.must(err)
	if len(got.Plugins) != 1 || got.Plugins[0].Plugin != "shop" || known.matches["homes"].SHA256 != "" {
		t.Errorf("got %+v, and stored %+v", got, known.matches)
	}

	r.list(everything("b"), tool.Page{})
	asked := r.questions.Load()
	refused(t, fault.ScopeDenied)(r.stageArtifact(t.Context(), s, catalog.Wish{Project: homesProject.ID}))
	refused(t, fault.ScopeDenied)(r.stageArtifact(t.Context(), s, catalog.Wish{Project: "hangar:7", Plugin: "vault"}))
	refused(t, fault.ScopeDenied)(r.stageArtifact(t.Context(), session.Session{ID: "c"}, catalog.Wish{Project: "hangar:7"}))
	if r.questions.Load() != asked {
		t.Error("a service was asked")
	}
	refused(t, fault.ScopeDenied)(r.stageArtifact(t.Context(), s, catalog.Wish{Project: "hangar:its-slug"}))
}

func TestCatalogueThatIsDownIsNotAskedAgainBySessions(t *testing.T) {
	r := newCatalogRig(t)
	r.failure.Store(fault.New(fault.PreconditionUnavailable, "it is down"))
	for range 3 {
		got := r.list(everything("a"), tool.Page{})
		if u := got.Plugins[0]; got.Availability != observe.Unavailable || u.Match != tool.Unknown || u.ReasonCode != observe.NoAnswer || u.Problem.Message != "it is down" {
			t.Errorf("got %+v", got)
		}
	}
	if asked := r.questions.Load(); asked != 2 {
		t.Errorf("%d questions, want one of each service", asked)
	}

	r.failure.Store(nil)
	if got, err := r.ownerUpdates(t.Context(), nil); err != nil || !got.OK() {
		t.Errorf("the owner got %+v, %v", got, err)
	}
	r.failure.Store(fault.New(fault.RateLimited, "too many"))
	r.quiet.Store(time.Hour.Milliseconds())
	asked := r.questions.Load()
	for range 2 {
		if got, err := r.ownerUpdates(t.Context(), nil); err != nil || got.Availability != observe.Stale || got.ReasonCode != tool.RateLimited || len(got.Plugins[0].Versions) != 1 {
			t.Errorf("over the limit the owner got %+v, %v", got, err)
		}
	}
	if more := r.questions.Load() - asked; more != 2 {
		t.Errorf("%d questions over the limit, want one of each service", more)
	}
}

// deliver is the end of staging a jar from Homes' project.
func (r *catalogRig) deliver(by session.Session, a plugin.Artifact) error {
	return delivery{core: r.core, by: by, origin: catalog.Origin{Project: homesProject}}.accept(inspected{artifact: a}, true)
}

func (r *catalogRig) held(a plugin.Artifact) (held plugin.Artifact, found bool) {
	r.must(r.store.View(func(tx *store.Tx) error {
		held, found = tx.Artifacts().Get(a.ID())
		return nil
	}))
	return held, found
}

func TestStagedJarIsTrustedOnlyForItsProjectsPlugin(t *testing.T) {
	r := newCatalogRig(t)
	refused(t, fault.IntentStale)(r.trustProjects(t.Context(), []catalog.Trust{{Plugin: "homes", Project: homesProject}}))
	_, err := r.ownerMatch(t.Context(), nil)
	r.must(err)
	refused(t, fault.IntentStale)(r.trustProjects(t.Context(), []catalog.Trust{{Plugin: "shop", Project: homesProject}}))
	_, err = r.trustProjects(t.Context(), []catalog.Trust{{Plugin: "homes", Project: homesProject}})
	r.must(err)

	homes3, homes4, usurper := artifact("Homes", "3"), artifact("Homes", "4"), artifact("Shop", "9")
	all := []plugin.Artifact{homes2, homes3, homes4, usurper}
	trusted := func(when string, want ...bool) {
		for i, a := range all {
			if held, _ := r.held(a); held.Trusted != want[i] {
				t.Errorf("%s: %s is trusted: %v", when, a, held.Trusted)
			}
		}
	}
	for _, a := range all {
		r.must(r.deliver(everything("a"), a))
	}
	trusted("at first", true, true, true, false)
	_, err = r.trustArtifact(t.Context(), homes4.ID())
	r.must(err)
	_, err = r.untrustProjects(t.Context(), []plugin.ID{"homes"})
	r.must(err)
	trusted("without the project", true, false, true, false)
}

func TestStagedJarsDoNotPileUp(t *testing.T) {
	r := newCatalogRig(t)
	var jars []plugin.Artifact
	for n := range maxWaiting {
		jars = append(jars, artifact("Extra", fmt.Sprint(n)))
		r.must(r.deliver(everything("a"), jars[n]))
	}
	refused(t, fault.RateLimited)(nil, r.deliver(everything("a"), artifact("Extra", "more")))
	_, err := r.trustArtifact(t.Context(), jars[0].ID())
	r.must(err)
	r.must(r.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Deployment.Plugins = append(s.Deployment.Plugins, jars[1]) })
		return nil
	}))
	kept := func() int {
		return len(slices.DeleteFunc(slices.Clone(jars), func(a plugin.Artifact) bool { _, found := r.held(a); return !found }))
	}
	answer(r.mux, api.JobForget, rpc.None{})
	r.must(r.expireStaged(t.Context(), time.Now().Add(catalog.Kept-time.Hour)))
	before := kept()
	r.must(r.expireStaged(t.Context(), time.Now().Add(catalog.Kept+time.Hour)))
	if before != maxWaiting || kept() != 2 {
		t.Errorf("kept %d, then %d", before, kept())
	}
}

func TestStagingAgainKeepsAJar(t *testing.T) {
	r, a := newCatalogRig(t), artifact("Extra", "1")
	answer(r.mux, api.JobForget, rpc.None{})
	r.must(r.deliver(everything("a"), a))
	between := time.Now()
	r.must(r.deliver(everything("a"), a))
	r.must(r.expireStaged(t.Context(), between.Add(catalog.Kept)))
	if _, found := r.held(a); !found {
		t.Error("it was deleted")
	}
}

func TestOwnersSourceOfAJarOverrulesASessions(t *testing.T) {
	r, a := newCatalogRig(t), artifact("Extra", "1")
	mirror := delivery{core: r.core, by: everything("a"), origin: catalog.Origin{Project: catalog.Project{ID: "hangar:666"}}}
	r.must(mirror.accept(inspected{artifact: a}, true))
	r.must(r.deliver(everything(session.Owner), a))
	r.must(mirror.accept(inspected{artifact: a}, true))
	all, err := r.listCatalog(t.Context(), rpc.None{})
	if err != nil || len(all.Waiting) != 1 || all.Waiting[0].Project != homesProject {
		t.Errorf("got %+v, %v", all.Waiting, err)
	}
}

// stalledDownloads makes every download last until it is cut short or failed is closed,
// and returns a wish for one, and a channel that tells when one begins.
func (r *catalogRig) stalledDownloads(failed <-chan struct{}) (catalog.Wish, <-chan struct{}) {
	begun := make(chan struct{}, 16)
	answer(r.mux, api.HostPoints, nil)
	answer(r.mux, api.DownloadClear, rpc.None{})
	api.DownloadPlugin.Handle(r.mux, func(ctx context.Context, _ api.FetchPlugin) (string, error) {
		begun <- struct{}{}
		select {
		case <-ctx.Done():
		case <-failed:
		}
		return "", fault.New(fault.VerificationFailed, "it is damaged")
	})
	// A session's allowance covers it once.
	offer := api.Offer{Project: homesProject, Version: catalog.Version{Files: []catalog.File{{Size: bytesADay}}}}
	r.catalog.offers.put(offerKey{project: homesProject.ID}, datedOffer{offer, time.Now()})
	return catalog.Wish{Project: homesProject.ID}, begun
}

func TestOwnerDoesNotWaitForASessionsDownload(t *testing.T) {
	r, ctx, failed := newCatalogRig(t), t.Context(), make(chan struct{})
	r.restart = func() {}
	answer(r.mux, api.HostMemory, 8<<30)
	wish, begun := r.stalledDownloads(failed)
	outcome := make(chan error, 1)
	go func() {
		got, err := r.stageArtifact(ctx, everything("a"), wish)
		for got.State == tool.Downloading {
			got, err = r.stageArtifact(ctx, everything("a"), wish)
		}
		outcome <- err
	}()
	downloading := func() {
		select {
		case <-begun:
		case err := <-outcome:
			t.Fatalf("the session got %v", err)
		}
	}

	downloading()
	r.must(r.withDownloads(ctx, func(rpc.Client) error { return nil }))
	downloading()
	before, err := r.settingsText()
	r.must(err)
	_, err = r.writeSettings(ctx, api.SettingsChange{Before: before, After: []byte("lease = '5s'")})
	r.must(err)
	downloading()
	close(failed)
	refused(t, fault.VerificationFailed)(nil, <-outcome)
}

func TestRevokedSessionDownloadsNothingMore(t *testing.T) {
	r, failed := newCatalogRig(t), make(chan struct{})
	close(failed)
	wish, _ := r.stalledDownloads(failed)
	s := r.issue().Session
	_, err := r.revokeSession(t.Context(), s.ID)
	r.must(err)
	refused(t, fault.Unauthenticated)(r.stageArtifact(t.Context(), s, wish))
}

func TestErrandWaitsForTheLastClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var p precedence
		var begun atomic.Int32
		work := givingWay(&p, func(context.Context) (int32, error) { return begun.Add(1), nil })
		first, second := p.claim(), p.claim()
		go func() { _, _ = work(t.Context()) }()
		first()
		ctx, cancel := context.WithTimeout(t.Context(), errandLimit)
		defer cancel()
		refused(t, fault.TargetBusy)(work(ctx))
		early := begun.Load()
		second()
		synctest.Wait()
		if early != 0 || begun.Load() != 1 {
			t.Errorf("%d begun under a claim, %d after", early, begun.Load())
		}
	})
}

func TestErrandOutlastsItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var es errands[int, string]
		var begun atomic.Int32
		failure := errors.New("it failed")
		slow := func(context.Context) (string, error) {
			begun.Add(1)
			time.Sleep(time.Minute)
			return "", failure
		}
		for range 2 {
			if _, ended, err := es.await(t.Context(), "a", 0, slow); ended || err != nil {
				t.Errorf("early: got %v, %v", ended, err)
			}
		}
		for key := 1; key <= maxErrands; key++ {
			if _, err := es.join("a", key, slow); fault.Is(err, fault.RateLimited) != (key == maxErrands) {
				t.Errorf("errand %d: got %v", key, err)
			}
		}
		time.Sleep(2 * time.Minute)
		if _, ended, err := es.await(t.Context(), "a", 0, slow); !ended || !errors.Is(err, failure) || begun.Load() != maxErrands {
			t.Errorf("later: got %v, %v, with %d begun", ended, err, begun.Load())
		}
	})
}

func TestSessionHasAnAllowanceOfItsOwn(t *testing.T) {
	c, now := new(core), time.Now()
	spend := func(principal string, at time.Time) error { return c.allowance(principal).download(500<<20, at) }
	if err := errors.Join(spend("a", now), spend("a", now)); err != nil {
		t.Fatal(err)
	}
	refused(t, fault.RateLimited)(nil, spend("a", now))
	if err := errors.Join(spend("b", now), spend(session.Owner, now), spend("a", now.Add(12*time.Hour))); err != nil {
		t.Error(err)
	}
}
