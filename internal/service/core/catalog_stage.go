package core

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

// A staging names the errand for one session's wish.
type staging struct {
	session string
	wish    catalog.Wish
}

// staged is the outcome of one.
type staged struct {
	artifact string
	offer    api.Offer
}

func (c *core) stageArtifact(ctx context.Context, s session.Session, w catalog.Wish) (tool.Staged, error) {
	if err := w.Validate(); err != nil {
		return tool.Staged{}, err
	}
	work := givingWay(&c.catalog.precedence, func(ctx context.Context) (staged, error) { return c.stageWish(ctx, s, w) })
	got, ended, err := c.catalog.stagings.await(ctx, s.ID, staging{s.ID, w}, work)
	switch {
	case err != nil:
		return tool.Staged{}, err
	case !ended:
		return tool.Staged{State: tool.Downloading, NextStep: "repeat this call with the same input; the download goes on meanwhile"}, nil
	}
	return c.describeStaged(got)
}

// stageWish makes an artifact of the jar that a well-formed wish names.
func (c *core) stageWish(ctx context.Context, by session.Session, w catalog.Wish) (got staged, _ error) {
	s, err := c.sources()
	if err != nil {
		return got, err
	}
	if err := s.allow(by.Scope, s.expected(w.Plugin, w.Project)); err != nil {
		return got, err
	}
	if got.offer, err = c.findOffer(ctx, by.ID, offerKey{w.Project, w.Version, s.minecraft()}); err != nil {
		return got, err
	}
	project, version := got.offer.Project, got.offer.Version
	expected := s.expected(w.Plugin, project.ID) // a slug has only now become an ID
	if err := s.allow(by.Scope, expected); err != nil {
		return got, err
	}
	file, err := version.File(s.origin(expected).File)
	if err != nil {
		return got, err
	}
	d := delivery{c, by, expected, file, catalog.OriginOf(project, version, file)}
	a, err := d.obtain(ctx)
	if err != nil {
		return got, err
	}
	return staged{a.ID(), got.offer}, nil
}

// expected returns the plugin that a jar from a project must be: the one that was
// named, or else the only one that the project is known for, or else none.
func (s sources) expected(named plugin.ID, project catalog.ProjectID) plugin.ID {
	var known []plugin.ID
	for _, id := range s.plugins() {
		if s.origin(id).Project.ID == project || s.trusts[id].Project.ID == project {
			known = append(known, id)
		}
	}
	if named == "" && len(known) == 1 {
		return known[0]
	}
	return named
}

// allow returns nil if a scope could propose a jar of a plugin or, given none, of some plugin.
func (s sources) allow(scope session.Scope, id plugin.ID) error {
	if id != "" {
		return scope.Allow(intent.Wish{Action: intent.UpdateOrInstall, Plugin: id}.On(s.Deployment), id)
	}
	if slices.Contains(scope.Actions, plugin.Install) || slices.Contains(scope.Actions, plugin.Update) {
		return nil
	}
	return fault.New(fault.ScopeDenied, "this session may neither install nor update plugins").WithHint("only the owner can issue a session with another scope")
}

type offerKey struct {
	project            catalog.ProjectID
	version, minecraft string
}

type datedOffer struct {
	api.Offer
	at time.Time
}

// findOffer asks a service only if a session cannot be given a recent answer.
func (c *core) findOffer(ctx context.Context, by string, key offerKey) (api.Offer, error) {
	if o, found := c.catalog.offers.get(key); found && time.Since(o.at) < listingFresh && by != session.Owner {
		return o.Offer, nil
	}
	if err := c.allowance(by).lookUp(time.Now()); err != nil {
		return api.Offer{}, err
	}
	o, err := consult(ctx, c, by, api.DownloadOffer, api.Question[catalog.Wish]{
		Service: key.project.Service(), Minecraft: key.minecraft, About: catalog.Wish{Project: key.project, Version: key.version},
	})
	if err == nil {
		c.catalog.offers.put(key, datedOffer{o, time.Now()})
	}
	return o, err
}

// describeStaged says how a staged jar stands now.
func (c *core) describeStaged(got staged) (result tool.Staged, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		a, err := findArtifact(tx, got.artifact)
		if err != nil {
			return fault.New(fault.NotFound, "the owner has just removed the jar")
		}
		s := sourcesIn(tx)
		result = tool.Staged{
			State: tool.Ready, Artifact: new(tool.ArtifactOf(a)), Source: catalog.OriginOf(got.offer.Project, got.offer.Version, catalog.File{}).String(),
			Missing: s.Lacks(a), Requires: s.dependencies(got.offer.Version),
			NextStep: fmt.Sprintf("propose_plugin_change with plugin_id %s and target_artifact_id %s", a.Plugin(), a.ID()),
		}
		switch {
		case !a.Trusted:
			result.State = tool.AwaitingTrust
			result.NextStep = fmt.Sprintf("%s; ask the owner to run: garctl artifact trust %s", s.waiting(tx, a).Doubt, a.ID())
		case s.Holds(a):
			result.NextStep = "none: this very jar is installed"
		case len(result.Missing) > 0:
			result.NextStep = "stage each of missing_dependencies, then propose_plugin_change with all of them in changes"
		}
		return nil
	})
	return result, err
}
