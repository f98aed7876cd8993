// Package modrinth is a client of version 2 of Modrinth's API.
package modrinth

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/web"
)

const (
	root     = "https://api.modrinth.com/v2"
	pageSize = 50
	// batch is how many hashes or IDs go in one request.
	batch = 50
)

// Site is Modrinth, which allows 300 requests a minute.
var Site = web.Site{
	Name:      "Modrinth",
	Permitted: regexp.MustCompile(`^https://(api|cdn)\.modrinth\.com/`),
	Attempts:  2, Gap: 250 * time.Millisecond, Window: time.Minute,
}

// A Client is a client of Site.
type Client struct{ *web.Client }

// Match says of each jar where it was published, if anywhere. With an error it
// returns what it had learned.
func (c Client) Match(ctx context.Context, jars []catalog.Digests) (matches []catalog.Match, _ error) {
	for jars := range slices.Chunk(jars, batch) {
		var hashes, keys []string
		for _, jar := range jars {
			hashes = append(hashes, jar.SHA512)
		}
		var found map[string]version
		if err := c.Post(ctx, root+"/version_files", map[string]any{"hashes": hashes, "algorithm": "sha512"}, &found); err != nil {
			return matches, err
		}
		for _, hash := range hashes {
			keys = append(keys, found[hash].Project)
		}
		projects, err := several[project](ctx, c, "projects", keys)
		if err != nil {
			return matches, err
		}
		for _, jar := range jars {
			match := catalog.Match{SHA256: jar.SHA256}
			v, ok := found[jar.SHA512].convert()
			p, listed := projects[v.Project.Key()]
			if i := slices.IndexFunc(v.Files, func(f catalog.File) bool { return f.Is(jar) }); ok && listed && i >= 0 {
				match.Origin = new(catalog.OriginOf(p.convert(), v, v.Files[i]))
			}
			matches = append(matches, match)
		}
	}
	return matches, nil
}

// Project returns the project that has an ID or a slug.
func (c Client) Project(ctx context.Context, key string) (catalog.Project, error) {
	var p project
	err := c.Get(ctx, root+"/project/"+url.PathEscape(key), &p)
	return p.convert(), err
}

// Version returns the version that has an ID.
func (c Client) Version(ctx context.Context, id string) (catalog.Version, error) {
	var answer version
	if err := c.Get(ctx, root+"/version/"+url.PathEscape(id), &answer); err != nil {
		return catalog.Version{}, err
	}
	v, ok := answer.convert()
	if !ok {
		return v, fault.New(fault.VerificationFailed, "Modrinth describes version %s without its ID, project or date", id)
	}
	return v, c.nameDependencies(ctx, []catalog.Version{v}, map[string]version{v.ID: answer})
}

// Newest returns a project's newest versions for Paper on a version of Minecraft.
func (c Client) Newest(ctx context.Context, key, minecraft string) ([]catalog.Version, error) {
	answers := map[string]version{}
	versions, err := catalog.Pager(func(offset int) (versions []catalog.Version, next int, _ error) {
		query := url.Values{
			"loaders": {list(loaders)}, "game_versions": {list([]string{minecraft})},
			"limit": {strconv.Itoa(pageSize)}, "offset": {strconv.Itoa(offset)},
		}
		var page []version
		if err := c.Get(ctx, root+"/project/"+url.PathEscape(key)+"/version?"+query.Encode(), &page); err != nil {
			return nil, 0, err
		}
		if len(page) == pageSize {
			next = offset + pageSize
		}
		page = page[:min(len(page), catalog.MaxScanned)]
		for _, answer := range page {
			if v, ok := answer.convert(); ok && !slices.ContainsFunc(page, answer.yieldsTo) {
				versions, answers[v.ID] = append(versions, v), answer
			}
		}
		return versions, next, nil
	}).Newest(minecraft)
	if err != nil {
		return nil, err
	}
	return versions, c.nameDependencies(ctx, versions, answers)
}

// nameDependencies completes those of versions. Modrinth gives only the ID of a
// dependency's project, or of one of its versions.
func (c Client) nameDependencies(ctx context.Context, versions []catalog.Version, answers map[string]version) error {
	each := func(f func(*catalog.Dependency, dependency)) {
		for _, v := range versions {
			required := answers[v.ID].required()
			for i := range v.Requires {
				f(&v.Requires[i], required[i])
			}
		}
	}
	var ids, keys []string
	each(func(_ *catalog.Dependency, d dependency) {
		if d.Project == "" {
			ids = append(ids, d.Version)
		}
	})
	pinned, err := several[version](ctx, c, "versions", ids)
	if err != nil {
		return err
	}
	keyOf := func(d dependency) string { return cmp.Or(d.Project, pinned[d.Version].Project) }
	each(func(_ *catalog.Dependency, d dependency) { keys = append(keys, keyOf(d)) })
	projects, err := several[project](ctx, c, "projects", keys)
	each(func(named *catalog.Dependency, d dependency) {
		if p := projects[keyOf(d)].convert(); p.ID.Valid() {
			*named = catalog.Dependency{Name: p.Name, Project: p.ID}
		}
	})
	return err
}

// several returns, by ID, those of the projects or versions that exist. It ignores an empty ID.
func several[T interface{ id() string }](ctx context.Context, c Client, kind string, ids []string) (map[string]T, error) {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return id == "" })
	found := map[string]T{}
	for ids := range slices.Chunk(ids, batch) {
		var answers []T
		if err := c.Get(ctx, root+"/"+kind+"?ids="+url.QueryEscape(list(ids)), &answers); err != nil {
			return nil, err
		}
		for _, answer := range answers {
			found[answer.id()] = answer
		}
	}
	return found, nil
}

// list returns words as Modrinth takes a list in a query.
func list(words []string) string {
	encoded, _ := json.Marshal(words) // they came from JSON
	return string(encoded)
}
