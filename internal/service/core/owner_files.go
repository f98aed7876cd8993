package core

import (
	"context"
	"strings"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/audit"
	"gar/internal/fault"
	"gar/internal/point"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

// A fileDesk passes the owner's requests to the files job. It never looks into a file.
type fileDesk struct {
	*core
	job rpc.Client
}

func (c *core) offerFiles(mux rpc.Mux) {
	d := fileDesk{c, job(appliance.FilesSocket)}
	own(c, mux, api.FileList, passOn(d, api.FileList))
	own(c, mux, api.FileGet, d.get)
	own(c, mux, api.FileDiff, passOn(d, api.FileDiff))
	own(c, mux, api.FileVersions, passOn(d, api.FileVersions))
	own(c, mux, api.FileRead, d.read)
	own(c, mux, api.FileWrite, d.write)
}

// passOn is for a method that leaves the server's folder as it is.
func passOn[In, Out any](d fileDesk, method rpc.Method[In, Out]) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, _ error) {
		if err := d.store.View(func(tx *store.Tx) error { return installed(tx.State()) }); err != nil {
			return out, err
		}
		return method.Call(ctx, d.job, in)
	}
}

func (d fileDesk) read(ctx context.Context, req api.FileRequest) (api.FileText, error) {
	if err := d.store.View(unlocked); err != nil && req.ToEdit {
		return api.FileText{}, err
	}
	return passOn(d, api.FileRead)(ctx, req)
}

// get copies a file to the outbox.
func (d fileDesk) get(ctx context.Context, req api.FileCopy) (api.FileCopy, error) {
	d.recordAnyway("owner", ownerEvent("files.get", audit.Path(req.Path))) // like an export, it only protects data
	return passOn(d, api.FileGet)(ctx, req)
}

func (d fileDesk) write(ctx context.Context, req api.FileChange) (api.FileOutcome, error) {
	if err := d.store.View(unlocked); err != nil {
		return api.FileOutcome{}, err
	}
	outcome, err := api.FilePlan.Call(ctx, d.job, req)
	if err != nil || outcome.Before == outcome.After {
		return outcome, err
	}
	if req.Recursive {
		if outcome.Point, err = d.keepFolder(ctx, outcome.Path); err != nil {
			return outcome, err
		}
	}

	// An operation that is approved from here on waits for this before its first step.
	d.process.Lock()
	defer d.process.Unlock()
	err = d.commit(func(tx *change) error {
		event := ownerEvent("files.write", audit.Path(outcome.Path))
		event.ResourceType = "file"
		event.RequestID, event.DecisionID = audit.Content(outcome.Path, outcome.Before), audit.Content(outcome.Path, outcome.After)
		tx.record("owner", event)
		return unlocked(tx.Tx)
	})
	if err != nil {
		return outcome, err
	}
	// The lock is held until the job has ended, even if the owner hangs up.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), d.settings.Timeouts.Call.Duration)
	defer cancel()
	return outcome, tell(ctx, d.job, api.FileApply, api.FileOrder{Change: req, Outcome: outcome})
}

// keepFolder returns the name of a new restore point, from which a folder that is to be removed can come back.
func (d fileDesk) keepFolder(ctx context.Context, dir string) (name string, _ error) {
	if !strings.HasPrefix(dir, appliance.PluginsDir+"/") && !d.look(ctx).down() {
		return "", fault.New(fault.TargetBusy, "the server may be using %s", dir).WithHint("garctl server stop")
	}
	err := d.takePoint(ctx, session.Owner, point.Owner, func(p point.Point) error {
		name = p.Name
		return nil
	})
	return name, err
}
