// Package hangar is a client of version 1 of the API of Hangar, PaperMC's catalogue.
package hangar

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/web"
)

const (
	home = "https://hangar.papermc.io"
	root = home + "/api/v1"
	// pageSize is the most that Hangar gives.
	pageSize = 25
)

// Site is Hangar, which allows 20 requests in 5 seconds, and does not say how long to wait.
var Site = web.Site{
	Name:      "Hangar",
	Permitted: regexp.MustCompile(`^https://(hangar|hangarcdn)\.papermc\.io/`),
	Attempts:  2, Gap: 250 * time.Millisecond, Window: 5 * time.Second,
}

// A Client is a client of Site.
type Client struct{ *web.Client }

// Match says of each jar where it was published, if anywhere. With an error it
// returns what it had learned.
func (c Client) Match(ctx context.Context, jars []catalog.Digests) (matches []catalog.Match, _ error) {
	for _, jar := range jars {
		origin, err := c.origin(ctx, jar)
		if err != nil && !fault.Is(err, fault.NotFound) {
			return matches, err
		}
		matches = append(matches, catalog.Match{SHA256: jar.SHA256, Origin: origin})
	}
	return matches, nil
}

// origin searches for the version, since Hangar answers a hash with only the project.
func (c Client) origin(ctx context.Context, jar catalog.Digests) (*catalog.Origin, error) {
	p, err := c.project(ctx, "/versions/hash/"+jar.SHA256)
	if err != nil {
		return nil, err
	}
	holds := func(v catalog.Version) bool { return len(v.Files) > 0 && v.Files[0].Is(jar) }
	versions, err := c.pages(ctx, p.ID.Key(), url.Values{}).Scan(holds)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(versions, holds); i >= 0 {
		return new(catalog.OriginOf(p, versions[i], versions[i].Files[0])), nil
	}
	return &catalog.Origin{Project: p}, nil
}

// Project returns the project that has an ID or a slug.
func (c Client) Project(ctx context.Context, key string) (catalog.Project, error) {
	return c.project(ctx, "/projects/"+url.PathEscape(key))
}

func (c Client) project(ctx context.Context, path string) (catalog.Project, error) {
	var p project
	err := c.Get(ctx, root+path, &p)
	if err == nil && p.ID <= 0 {
		err = fault.New(fault.VerificationFailed, "Hangar describes a project without its ID")
	}
	return p.convert(), err
}

// Version returns the version that has an ID.
func (c Client) Version(ctx context.Context, id string) (catalog.Version, error) {
	var answer version
	err := c.Get(ctx, root+"/versions/"+url.PathEscape(id), &answer)
	v, ok := answer.convert()
	if err == nil && !ok {
		err = fault.New(fault.VerificationFailed, "Hangar describes version %s without its ID, project or date", id)
	}
	return v, err
}

// Newest returns a project's newest versions for Paper on a version of Minecraft.
func (c Client) Newest(ctx context.Context, key, minecraft string) ([]catalog.Version, error) {
	return c.pages(ctx, key, url.Values{"platformVersion": {minecraft}}).Newest(minecraft)
}

// pages lists those of a project's versions for Paper that pass a filter.
func (c Client) pages(ctx context.Context, key string, filter url.Values) catalog.Pager {
	filter.Set("platform", "PAPER")
	filter.Set("limit", strconv.Itoa(pageSize))
	return func(offset int) (versions []catalog.Version, next int, _ error) {
		filter.Set("offset", strconv.Itoa(offset))
		var page struct {
			Pagination struct {
				Count int `json:"count"`
			} `json:"pagination"`
			Result []version `json:"result"`
		}
		if err := c.Get(ctx, root+"/projects/"+url.PathEscape(key)+"/versions?"+filter.Encode(), &page); err != nil {
			return nil, 0, err
		}
		for _, answer := range page.Result {
			if v, ok := answer.convert(); ok {
				versions = append(versions, v)
			}
		}
		if next = offset + len(page.Result); next >= page.Pagination.Count {
			next = 0
		}
		return versions, next, nil
	}
}
