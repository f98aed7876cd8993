package core

import (
	"cmp"
	"context"
	"fmt"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// obtain stores the server's jar that the owner names, and Mojang's with it.
// suits can refuse the server, and is asked before each download.
func (c *core) obtain(ctx context.Context, source api.Source, suits func(plugin.Server) error) (got api.Installed, err error) {
	if err := source.Validate(); err != nil {
		return got, err
	}
	if source.File != "" {
		got.Server, err = api.InspectServer.Call(ctx, c.inspector, source.File)
	} else {
		got, err = c.downloadPaper(ctx, source, suits)
	}
	if err == nil {
		err = suits(got.Server)
	}
	if err != nil {
		return got, err
	}
	return got, c.supply(ctx, got.Server)
}

func (c *core) downloadPaper(ctx context.Context, source api.Source, suits func(plugin.Server) error) (got api.Installed, err error) {
	const hint = "try again later, or upload Paper's jar to the inbox and give --file"
	if got.Build, err = api.DownloadFind.Call(ctx, job(appliance.DownloadSocket), source); err != nil {
		return got, orHint(err, hint)
	}
	jar := got.Build.Jar
	if err := suits(plugin.Server{SHA256: jar.SHA256, MinecraftVersion: got.Build.Version}); err != nil {
		return got, err
	}
	err = c.withDownloads(ctx, func(downloads rpc.Client) error {
		name, err := c.download(ctx, jar, source.Contact)
		if err != nil {
			return err
		}
		if got.Server, err = api.InspectServer.Call(ctx, downloads, name); err == nil && got.SHA256 != jar.SHA256 {
			return errAltered(jar)
		}
		return err
	})
	return got, orHint(err, hint)
}

// supply returns nil once the artifacts hold the jar of Mojang's that s needs.
// It downloads that only if neither the server's cache nor the inbox has it.
func (c *core) supply(ctx context.Context, s plugin.Server) error { return c.findMojang(ctx, s, true) }

// findMojang is supply. A start may not download, since a stop would wait for that.
func (c *core) findMojang(ctx context.Context, s plugin.Server, mayDownload bool) error {
	jar := s.Mojang
	if jar == (plugin.Download{}) {
		return nil
	}
	if held, err := api.HostArtifact.Call(ctx, c.host, jar.SHA256); held || err != nil {
		return err
	}
	rpc.Report(ctx, rpc.Progress{Doing: "looking for " + jar.File})
	if kept, err := api.InspectKeep.Call(ctx, c.inspector, jar.SHA256); kept || err != nil {
		return err
	}
	err := c.withDownloads(ctx, func(downloads rpc.Client) error {
		if tell(ctx, c.exec, api.ExecCollectCached, jar) == nil {
			if kept, err := api.InspectKeep.Call(ctx, downloads, jar.SHA256); kept || err != nil {
				return err
			}
		}
		if !mayDownload {
			return fault.New(fault.PreconditionUnavailable, "nor has the server's cache")
		}
		if _, err := c.download(ctx, jar, ""); err != nil {
			return err
		}
		kept, err := api.InspectKeep.Call(ctx, downloads, jar.SHA256)
		if err == nil && !kept {
			return errAltered(jar)
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("the server needs Mojang's jar for %s, and the inbox has none with its hash: %w", s.MinecraftVersion, err)
	}
	return orHint(err, fmt.Sprintf("upload Mojang's server jar (SHA-256 %s) to the inbox, and try again", jar.SHA256))
}

func errAltered(jar plugin.Download) error {
	return fault.New(fault.VerificationFailed, "%s changed after it was downloaded", jar.File)
}

// withDownloads is lendDownloads, ahead of every session.
func (c *core) withDownloads(ctx context.Context, use func(inspector rpc.Client) error) error {
	defer c.catalog.precedence.claim()()
	return c.lendDownloads(ctx, use)
}

// lendDownloads lends use the folder of downloads, by way of the inspection job
// that reads it, and empties it afterwards.
func (c *core) lendDownloads(ctx context.Context, use func(inspector rpc.Client) error) error {
	if !c.inUse.take(appliance.DownloadsDir) {
		return fault.New(fault.TargetBusy, "another download is under way").WithHint("try again when it has ended")
	}
	defer c.inUse.free(appliance.DownloadsDir)
	defer func() {
		c.warnings.set("downloads", tell(context.WithoutCancel(ctx), c.catalog.job(appliance.DownloadSocket), api.DownloadClear, rpc.None{}))
	}()
	return use(c.inspector.At(api.Downloaded))
}

// download returns the name of jar among the downloads.
func (c *core) download(ctx context.Context, jar plugin.Download, contact string) (string, error) {
	event := evidence.Event{AgentID: itself, Action: "download", ResourceType: "jar", ResourceID: jar.SHA256}
	if err := c.record("server", decided(event, nil)); err != nil {
		return "", err
	}
	return api.DownloadFetch.Call(ctx, job(appliance.DownloadSocket), api.Fetch{Jar: jar, Contact: contact, LeaveBytes: c.settings.MinFreeMiB << 20})
}

// orHint gives err a hint, unless it has one.
func orHint(err error, hint string) error {
	if refusal := fault.From(err); refusal != nil {
		return refusal.WithHint("%s", cmp.Or(refusal.Hint, hint))
	}
	return nil
}
