package core

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

// plugins returns those that are installed or have a trusted project, in order.
func (s sources) plugins() []plugin.ID {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(s.IDs(), maps.Keys(s.trusts)))))
}

// waiting describes an untrusted artifact.
func (s sources) waiting(tx *store.Tx, a plugin.Artifact) api.Waiting {
	m, _ := tx.Matches().Get(a.SHA256)
	w := api.Waiting{Name: a.String(), Project: cmp.Or(m.Origin, &catalog.Origin{}).Project}
	w.Staged, _ = tx.Staged().Get(a.ID())
	w.Doubt = cmp.Or(catalog.Doubt(a, w.Project.ID, s.trusts[a.Plugin()], s.Deployment), "it was in doubt when it was staged")
	return w
}

func (c *core) listCatalog(context.Context, rpc.None) (all api.Catalog, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		s := sourcesIn(tx)
		for _, id := range s.plugins() {
			a, found := s.Find(id)
			entry := api.Sourced{Plugin: id, Installed: found, Version: a.Descriptor.Version}
			if found {
				entry.Match = tool.StatusOf(s.matches[id])
			}
			if origin := s.matches[id].Origin; origin != nil {
				entry.Project = &origin.Project
			}
			if t, found := s.trusts[id]; found {
				entry.Trusted = &t.Project
			}
			all.Plugins = append(all.Plugins, entry)
		}
		for _, a := range untrusted(tx) {
			all.Waiting = append(all.Waiting, s.waiting(tx, a))
		}
		return nil
	})
	return all, err
}

// ownerInquiry is about some installed plugins, or all, and takes no earlier answer.
func (c *core) ownerInquiry(ids []plugin.ID) (inquiry, error) {
	s, err := c.sources()
	for _, id := range ids {
		if _, found := s.Find(id); !found && err == nil {
			err = fault.New(fault.NotFound, "%q is not installed", inert.Clip(string(id), 64)).WithHint("garctl plugin list")
		}
	}
	now := time.Now()
	return inquiry{session.Owner, func(id plugin.ID) bool { return len(ids) == 0 || slices.Contains(ids, id) }, now, now}, err
}

func (c *core) ownerMatch(ctx context.Context, ids []plugin.ID) (api.Catalog, error) {
	q, err := c.ownerInquiry(ids)
	if err != nil {
		return api.Catalog{}, err
	}
	defer c.catalog.precedence.claim()()
	trouble, err := c.eachService(func(s sources, service catalog.Service) error { return c.match(ctx, s, q, service) })
	all, listErr := c.listCatalog(ctx, rpc.None{})
	all.Plugins = slices.DeleteFunc(all.Plugins, func(p api.Sourced) bool { return !q.covers(p.Plugin) })
	for _, service := range catalog.Services() {
		if trouble[service] != nil {
			all.Problems = append(all.Problems, trouble[service])
		}
	}
	return all, cmp.Or(err, listErr)
}

func (c *core) ownerUpdates(ctx context.Context, ids []plugin.ID) (tool.Updates, error) {
	q, err := c.ownerInquiry(ids)
	if err != nil {
		return tool.Updates{}, err
	}
	defer c.catalog.precedence.claim()()
	trouble, err := c.refresh(ctx, q)
	s, readErr := c.sources()
	return c.updates(s, q, trouble), cmp.Or(err, readErr)
}

func (c *core) ownerStage(ctx context.Context, w catalog.Wish) (tool.Staged, error) {
	if err := w.Validate(); err != nil {
		return tool.Staged{}, err
	}
	defer c.catalog.precedence.claim()()
	got, err := c.stageWish(ctx, session.Session{ID: session.Owner, Scope: session.Scope{AllPlugins: true, Actions: plugin.Actions()}}, w)
	if err != nil {
		return tool.Staged{}, err
	}
	return c.describeStaged(got)
}

// trustProjects takes only projects that have published the plugin's installed jar.
func (c *core) trustProjects(_ context.Context, trusts []catalog.Trust) (rpc.None, error) {
	return rpc.None{}, c.commit(func(tx *change) error {
		s := sourcesIn(tx.Tx)
		for _, t := range trusts {
			if p := s.origin(t.Plugin).Project; p != t.Project || p.ID == "" {
				return fault.New(fault.IntentStale, "the installed jar of %s is not known to come from that project", inert.Clip(string(t.Plugin), 64)).
					WithHint("garctl catalog match")
			}
			tx.Trusts().Put(string(t.Plugin), t)
			tx.recordOwner("catalog.trust", string(t.Plugin)+" "+string(t.Project.ID))
		}
		c.followTrust(tx)
		return nil
	})
}

func (c *core) untrustProjects(_ context.Context, ids []plugin.ID) (rejected []string, _ error) {
	err := c.commitAnyway(func(tx *change) error {
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			t, found := tx.Trusts().Get(string(id))
			if !found {
				return fault.New(fault.NotFound, "no project is trusted for %q", inert.Clip(string(id), 64)).WithHint("garctl catalog list")
			}
			tx.Trusts().Delete(string(id))
			tx.recordOwner("catalog.untrust", string(id)+" "+string(t.Project.ID))
		}
		rejected = c.followTrust(tx)
		return nil
	})
	return rejected, err
}

// followTrust makes each staged jar as trusted as its project, but for one that the
// owner has installed. It rejects the intents that bring a jar which has lost its trust.
func (c *core) followTrust(tx *change) (rejected []string) {
	s := sourcesIn(tx.Tx)
	approved := []plugin.Deployment{s.Deployment}
	for _, p := range pointsIn(tx.Tx) {
		approved = append(approved, p.Deployment)
	}
	for _, staged := range slices.Collect(tx.Staged().Newest("")) {
		a, _ := tx.Artifacts().Get(staged.Artifact)
		m, _ := tx.Matches().Get(a.SHA256)
		trusted := m.Origin != nil && catalog.Doubt(a, m.Origin.Project.ID, s.trusts[a.Plugin()], s.Deployment) == ""
		if trusted == a.Trusted || !trusted && slices.ContainsFunc(approved, func(d plugin.Deployment) bool { return d.Holds(a) }) {
			continue
		}
		a.Trusted = trusted
		tx.Artifacts().Put(a.ID(), a)
		if trusted {
			tx.recordOwner("artifact.trust", a.SHA256)
			continue
		}
		tx.recordOwner("artifact.untrust", a.SHA256)
		for _, i := range c.proposing(tx.Tx, a) {
			rejected = append(rejected, tx.decide("reject", i, intent.Rejected).ID)
		}
	}
	return rejected
}
