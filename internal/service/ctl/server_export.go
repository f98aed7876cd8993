package ctl

import (
	"context"

	"gar/internal/api"
)

type serverExportCmd struct {
	Name string `arg:"" help:"The archive's name, ending in .tar.zst, .tar.gz or .zip."`
}

func (c serverExportCmd) Run(ctx context.Context, o *owner) error {
	out, err := withOrWithoutCore(ctx, o, api.ServerExport, o.exporter, api.JobExportStopped, c.Name)
	switch {
	case err != nil:
		return err
	case o.json:
		return o.printJSON(out)
	}
	var rows table
	rows.notes("Left out", out.LeftOut)
	o.print(rows)
	o.say("Wrote %s to the outbox: %s, checked to hold all %d files.", out.File, size(out.Size), out.Files)
	if out.Live {
		o.say("The server is running, so this is how it was a moment ago. To move out for good, stop it and export again.")
	}
	return nil
}
