package job

import (
	"context"
	"crypto"
	"crypto/rand"
	"path/filepath"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/hangar"
	"gar/internal/modrinth"
	"gar/internal/rpc"
	"gar/internal/web"
)

// A catalogue is the client of a service.
type catalogue interface {
	Match(ctx context.Context, jars []catalog.Digests) ([]catalog.Match, error)
	Project(ctx context.Context, key string) (catalog.Project, error)
	Version(ctx context.Context, id string) (catalog.Version, error)
	Newest(ctx context.Context, key, minecraft string) ([]catalog.Version, error)
	Fetch(ctx context.Context, f web.File, path string, fits func(size int64) error) error
	Quiet() time.Duration
}

func (d downloader) catalogue(ctx context.Context, s catalog.Service) catalogue {
	if s == catalog.Hangar {
		return hangar.Client{Client: d.client(ctx, hangar.Site)}
	}
	return modrinth.Client{Client: d.client(ctx, modrinth.Site)}
}

func (d downloader) offerCatalogs(mux rpc.Mux) {
	answer(d, mux, api.DownloadMatch, matches)
	answer(d, mux, api.DownloadListings, listings)
	answer(d, mux, api.DownloadOffer, findOffer)
	api.DownloadPlugin.Handle(mux, func(ctx context.Context, req api.FetchPlugin) (string, error) {
		return fetchPlugin(ctx, d.catalogue(ctx, req.Service), req, appliance.DownloadsDir)
	})
}

// answer offers a question. A failure is part of the answer, since gar-core needs
// the rest of that either way.
func answer[In, Out any](d downloader, mux rpc.Mux, method rpc.Method[api.Question[In], api.Answer[Out]], ask func(ctx context.Context, c catalogue, minecraft string, about In) (Out, error)) {
	method.Handle(mux, func(ctx context.Context, q api.Question[In]) (api.Answer[Out], error) {
		rpc.Report(ctx, rpc.Progress{Doing: "asking " + q.Service.Title()})
		c := d.catalogue(ctx, q.Service)
		found, err := ask(ctx, c, q.Minecraft, q.About)
		return api.Answer[Out]{Found: found, Failure: fault.From(err), QuietMS: c.Quiet().Milliseconds()}, nil
	})
}

// matches takes any failure for an outage, since no project is to blame for it.
func matches(ctx context.Context, c catalogue, _ string, jars []catalog.Digests) ([]catalog.Match, error) {
	found, err := c.Match(ctx, jars)
	if err != nil && !catalog.Outage(err) {
		err = fault.New(fault.PreconditionUnavailable, "%v", err)
	}
	return found, err
}

// listings goes on past a project that is gone or garbled.
func listings(ctx context.Context, c catalogue, minecraft string, projects []catalog.ProjectID) (all []catalog.Listing, _ error) {
	for _, id := range projects {
		versions, err := c.Newest(ctx, id.Key(), minecraft)
		if err = orNoProject(err, id); catalog.Outage(err) {
			return all, err
		}
		all = append(all, catalog.Listing{Project: id, Versions: versions, Problem: fault.From(err)})
	}
	return all, nil
}

func findOffer(ctx context.Context, c catalogue, minecraft string, w catalog.Wish) (o api.Offer, err error) {
	if o.Project, err = c.Project(ctx, w.Project.Key()); err != nil {
		return o, orNoProject(err, w.Project)
	}
	if !o.Project.ID.Valid() {
		return o, fault.New(fault.VerificationFailed, "%s is described without its ID", w.Project)
	}
	if w.Version == "" {
		versions, err := c.Newest(ctx, o.Project.ID.Key(), minecraft)
		if err == nil {
			o.Version, err = catalog.NewestStable(o.Project, versions, minecraft)
		}
		return o, err
	}
	o.Version, err = c.Version(ctx, w.Version)
	switch {
	case fault.Is(err, fault.NotFound), err == nil && o.Version.Project != o.Project.ID:
		return o, fault.New(fault.NotFound, "%s has no version with the ID %s", w.Project, w.Version).
			WithHint("give an ID from the list of updates, or none for the newest stable version")
	case err == nil && !o.Version.Suits(minecraft):
		return o, fault.New(fault.UnsupportedPluginTransition, "version %q of %s is not listed for Paper on Minecraft %s", o.Version.Number, w.Project, minecraft).
			WithHint("give no version for the newest stable one that is")
	}
	return o, err
}

func orNoProject(err error, id catalog.ProjectID) error {
	if fault.Is(err, fault.NotFound) {
		return fault.New(fault.NotFound, "%s has no public project %s", id.Service().Title(), id.Key()).
			WithHint("it may have another slug, be in the other catalogue, or have been withdrawn")
	}
	return err
}

func fetchPlugin(ctx context.Context, c catalogue, req api.FetchPlugin, dir string) (string, error) {
	// Its own name is a stranger's choice, and a job that was cut short may yet remove a fixed one.
	name := rand.Text() + ".jar"
	return name, c.Fetch(ctx, fileOf(req.File), filepath.Join(dir, name), leaving(dir, req.LeaveBytes, req.File.Name))
}

func fileOf(f catalog.File) web.File {
	file := web.File{URL: f.URL, Name: f.Name, Size: f.Size, Hash: crypto.SHA256, Sum: f.SHA256}
	if f.SHA512 != "" {
		file.Hash, file.Sum = crypto.SHA512, f.SHA512
	}
	return file
}
