package job

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/disk"
	"gar/internal/paper/download"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/slots"
	"gar/internal/verdict"
	"gar/internal/web"
)

// Download answers one request to find a build of Paper, ask a catalogue, fetch a
// file, or clear up.
func Download(ctx context.Context) error {
	system, err := slots.Running()
	if err != nil {
		return err
	}
	d := downloader{release: system.Version.String()}
	paper := func(ctx context.Context, contact string) download.Client {
		client := d.client(ctx, download.Site)
		client.Contact = contact
		return download.Client{Client: client}
	}
	mux := rpc.NewMux(appliance.CoreUID)
	api.DownloadFind.Handle(mux, func(ctx context.Context, s api.Source) (plugin.Build, error) {
		return paper(ctx, s.Contact).Find(ctx, s.Version)
	})
	api.DownloadFetch.Handle(mux, func(ctx context.Context, req api.Fetch) (string, error) {
		name, err := appliance.Artifact(req.Jar.SHA256)
		if err != nil {
			return "", err
		}
		return name, paper(ctx, req.Contact).Fetch(ctx, req.Jar, filepath.Join(appliance.DownloadsDir, name), leaving(appliance.DownloadsDir, req.LeaveBytes, req.Jar.File))
	})
	api.DownloadClear.Handle(mux, clearDownloads)
	d.offerCatalogs(mux)
	return daemon.RunOnce(ctx, mux.ServeOne)
}

type downloader struct {
	release string
	// transport is nil for the network.
	transport http.RoundTripper
}

func (d downloader) client(ctx context.Context, site web.Site) *web.Client {
	return &web.Client{Site: site, Release: d.release, Transport: d.transport, Progress: func(doing string, done, total int64) {
		rpc.Report(ctx, rpc.Progress{Doing: doing, Done: done, Total: total})
	}}
}

// leaving returns a check that a download to dir leaves so much of its volume free.
func leaving(dir string, free uint64, file string) func(size int64) error {
	return func(size int64) error {
		room, err := disk.Room(dir)
		if err != nil {
			return err
		}
		// The inspection makes a copy.
		return verdict.DataRoom(room, free+2*uint64(size), "downloading "+file)
	}
}

// clearDownloads may meet a job that was cut short, and is removing its own file.
func clearDownloads(context.Context, rpc.None) (rpc.None, error) {
	files, err := os.ReadDir(appliance.DownloadsDir)
	for _, file := range files {
		err = errors.Join(err, os.RemoveAll(filepath.Join(appliance.DownloadsDir, file.Name())))
	}
	return rpc.None{}, err
}
