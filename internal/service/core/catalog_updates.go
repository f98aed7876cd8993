package core

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

// How long a session is given the same listing, and the same denial of a jar.
const listingFresh, denialFresh = time.Hour, 24 * time.Hour

type listingKey struct {
	project   catalog.ProjectID
	minecraft string
}

type listing struct {
	catalog.Listing
	at time.Time
}

// sources are what the journal says of the installed plugins and their projects.
type sources struct {
	plugin.Deployment
	matches map[plugin.ID]catalog.Match
	trusts  map[plugin.ID]catalog.Trust
}

func sourcesIn(tx *store.Tx) sources {
	s := sources{tx.State().Deployment, map[plugin.ID]catalog.Match{}, map[plugin.ID]catalog.Trust{}}
	for _, a := range s.Plugins {
		s.matches[a.Plugin()], _ = tx.Matches().Get(a.SHA256)
	}
	for t := range tx.Trusts().Newest("") {
		s.trusts[t.Plugin] = t
	}
	return s
}

func (c *core) sources() (s sources, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		s = sourcesIn(tx)
		return installed(tx.State())
	})
	return s, err
}

func (s sources) minecraft() string { return s.Server.MinecraftVersion }

// origin returns that of a plugin's installed jar, or zero.
func (s sources) origin(id plugin.ID) catalog.Origin {
	return *cmp.Or(s.matches[id].Origin, &catalog.Origin{})
}

func (s sources) dependencies(v catalog.Version) (all []tool.Dependency) {
	for _, d := range v.Requires {
		all = append(all, tool.Dependency{Name: d.Name, Project: d.Project, Installed: slices.ContainsFunc(s.Plugins, func(a plugin.Artifact) bool {
			return a.Plugin() == plugin.IDOf(d.Name) || d.Project != "" && s.origin(a.Plugin()).Project.ID == d.Project
		})})
	}
	return all
}

// An inquiry is one principal's wish to know about some plugins.
type inquiry struct {
	by     string
	covers func(plugin.ID) bool
	// Listings and denials from before these times are asked for again.
	listedSince, deniedSince time.Time
}

// problems are why an inquiry could not be answered, by service.
type problems map[catalog.Service]*fault.Error

func (c *core) listUpdates(ctx context.Context, s session.Session, page tool.Page) (tool.Updates, error) {
	limit, err := page.Size()
	if err != nil {
		return tool.Updates{}, err
	}
	if page.Cursor != "" && !plugin.ID(page.Cursor).Valid() {
		return tool.Updates{}, errCursor
	}
	q := inquiry{s.ID, s.Scope.Covers, time.Now().Add(-listingFresh), time.Now().Add(-denialFresh)}
	known, err := c.sources()
	if err != nil {
		return tool.Updates{}, err
	}
	var trouble problems
	if c.lacks(known, q) {
		work := givingWay(&c.catalog.precedence, func(ctx context.Context) (problems, error) { return c.refresh(ctx, q) })
		trouble, _, err = c.catalog.refreshes.await(ctx, s.ID, s.ID, work)
		if err == nil {
			known, err = c.sources()
		}
		if err != nil {
			return tool.Updates{}, err
		}
	}
	result := c.updates(known, q, trouble)
	rest := slices.DeleteFunc(result.Plugins, func(u tool.Update) bool { return string(u.Plugin) <= page.Cursor })
	var more bool
	if result.Plugins, more = take(slices.Values(rest), limit); more {
		result.NextCursor = string(result.Plugins[len(result.Plugins)-1].Plugin)
	}
	return result, nil
}

// unasked returns the hashes of the jars that a service should be asked about.
func (s sources) unasked(q inquiry, service catalog.Service) (sums []string) {
	for _, a := range s.Plugins {
		if q.covers(a.Plugin()) && s.matches[a.Plugin()].Due(service, q.deniedSince) {
			sums = append(sums, a.SHA256)
		}
	}
	return sums
}

// unlisted returns the projects that a service should be asked about.
func (c *core) unlisted(s sources, q inquiry, service catalog.Service) (projects []catalog.ProjectID) {
	for _, id := range s.IDs() {
		p := s.origin(id).Project.ID
		if l, _ := c.catalog.listings.get(listingKey{p, s.minecraft()}); q.covers(id) && p.Service() == service && !l.at.After(q.listedSince) {
			projects = append(projects, p)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(projects)))
}

// lacks reports whether q has a question for any service.
func (c *core) lacks(s sources, q inquiry) bool {
	return slices.ContainsFunc(catalog.Services(), func(service catalog.Service) bool {
		return len(s.unasked(q, service))+len(c.unlisted(s, q, service)) > 0
	})
}

// refresh asks the services what q lacks.
func (c *core) refresh(ctx context.Context, q inquiry) (problems, error) {
	return c.eachService(func(s sources, service catalog.Service) error {
		if err := c.match(ctx, s, q, service); err != nil {
			return err
		}
		s, err := c.sources()
		projects := c.unlisted(s, q, service)
		if err != nil || len(projects) == 0 {
			return err
		}
		found, err := consult(ctx, c, q.by, api.DownloadListings, api.Question[[]catalog.ProjectID]{Service: service, Minecraft: s.minecraft(), About: projects})
		for _, l := range found {
			c.catalog.listings.put(listingKey{l.Project, s.minecraft()}, listing{l, time.Now()})
		}
		return err
	})
}

// eachService goes on past a service that fails.
func (c *core) eachService(ask func(sources, catalog.Service) error) (problems, error) {
	c.catalog.refreshing.Lock()
	defer c.catalog.refreshing.Unlock()
	trouble := problems{}
	for _, service := range catalog.Services() {
		s, err := c.sources()
		if err != nil {
			return trouble, err
		}
		trouble[service] = fault.From(ask(s, service))
	}
	return trouble, nil
}

// match stores what a service says of the jars that q has a question about.
func (c *core) match(ctx context.Context, s sources, q inquiry, service catalog.Service) error {
	sums := s.unasked(q, service)
	if len(sums) == 0 {
		return nil
	}
	if _, err := c.line(service).wait(service, q.by); err != nil {
		return err // before every jar is read
	}
	rpc.Report(ctx, rpc.Progress{Doing: "hashing the installed jars"})
	jars, err := api.InspectDigests.Call(ctx, c.inspector.Patient(), sums)
	if err != nil {
		return err
	}
	found, err := consult(ctx, c, q.by, api.DownloadMatch, api.Question[[]catalog.Digests]{Service: service, About: jars})
	if len(found) == 0 {
		return err
	}
	return cmp.Or(c.commit(func(tx *change) error {
		for _, said := range found {
			m, _ := tx.Matches().Get(said.SHA256)
			if m.Origin != nil || !slices.Contains(sums, said.SHA256) {
				continue
			}
			tx.Matches().Put(said.SHA256, m.With(service, said, time.Now()))
			if said.Origin != nil {
				event := catalogEvent(q.by, "matched", "jar", said.SHA256)
				event.DecisionID = string(said.Origin.Project.ID)
				tx.record("catalog", event)
			}
		}
		return nil
	}), err)
}

// updates describes the plugins that q covers, in the order of their IDs.
func (c *core) updates(s sources, q inquiry, trouble problems) tool.Updates {
	result := tool.Updates{Untrusted: true, Minecraft: s.minecraft()}
	now := time.Now().UTC()
	for _, id := range slices.Sorted(slices.Values(s.IDs())) {
		if !q.covers(id) {
			continue
		}
		a, _ := s.Find(id)
		m := s.matches[id]
		u := tool.Update{Plugin: id, Installed: a.Descriptor.Version, Match: tool.StatusOf(m)}
		if m.Origin == nil {
			u.Date("catalog", m.DeniedAt(), q.deniedSince, now, cmp.Or(trouble[catalog.Modrinth], trouble[catalog.Hangar]))
			result.Plugins = append(result.Plugins, u)
			continue
		}
		p := m.Origin.Project
		u.Project, u.Trusted = &p, s.trusts[id].Project.ID == p.ID
		l, _ := c.catalog.listings.get(listingKey{p.ID, s.minecraft()})
		if l.Problem != nil {
			l.at = time.Time{}
		}
		u.Date(string(p.ID.Service()), l.at, q.listedSince, now, cmp.Or(l.Problem, trouble[p.ID.Service()]))
		if m.Origin.Published.IsZero() {
			u.Note = "the project does not list the installed version among its newest, so these may not all be newer"
		}
		for _, v := range l.After(*m.Origin) {
			u.Versions = append(u.Versions, c.describeVersion(s, id, v))
		}
		result.Plugins = append(result.Plugins, u)
	}
	result.Provenance = tool.Least(result.Plugins, now)
	return result
}

func (c *core) describeVersion(s sources, id plugin.ID, v catalog.Version) tool.Version {
	file, err := v.File(s.origin(id).File)
	if seen, found := c.catalog.inspected.get(file.Digests); err == nil && found {
		err = seen.admit(id, s.Server)
	}
	return tool.Version{
		Project: v.Project, ID: v.ID, Number: v.Number, Channel: v.Channel, Stable: v.Stable, Published: v.Published,
		Size: file.Size, Notes: v.Notes, Requires: s.dependencies(v), Obstacle: fault.From(err),
	}
}
