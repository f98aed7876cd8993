package core

import (
	"context"
	"errors"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/migration"
	"gar/internal/plugin"
	"gar/internal/point"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

func (c *core) offerMoving(mux rpc.Mux) {
	own(c, mux, api.ServerImport, c.importServer)
	own(c, mux, api.ImportAccept, c.acceptImport)
	own(c, mux, api.ImportDiscard, c.discardImport)
	own(c, mux, api.ServerExport, c.exportServer)
}

// errStopped ends the filling of a stage, for a reason that the report gives.
var errStopped = errors.New("the import has stopped")

func (c *core) importServer(ctx context.Context, req migration.Request) (in api.Import, _ error) {
	replaces, err := c.replaceable(ctx)
	if err != nil {
		return in, err
	}
	if !req.AcceptEULA {
		return in, fault.New(fault.ApprovalRequired, "the Minecraft EULA has not been accepted").WithHint("answer yes, or give --accept-eula")
	}
	floor, err := c.floor(ctx)
	if err != nil {
		return in, err
	}
	source := inert.Clip(req.Source, 100)
	event := ownerEvent("server.import", source)
	event.ReasonCode = "EULA_ACCEPTED"
	if err := c.record("owner", event); err != nil {
		return in, err
	}
	p, err := c.staged(ctx, appliance.ImportStage, func() (_ point.Point, err error) {
		in, err = api.JobImport.Call(ctx, job(appliance.ImportSocket), api.ImportOrder{Request: req, Floor: floor})
		if err == nil && len(in.Stops) > 0 {
			err = errStopped
		}
		if err == nil {
			err = c.supply(ctx, in.Server)
		}
		for i := range in.Plugins {
			in.Plugins[i].Source, in.Plugins[i].Trusted = "imported by the owner with "+source, true
		}
		return point.Point{Origin: point.Import, TakenAt: time.Now().UTC(), Deployment: in.Deployment()}, err
	})
	in.Point, in.Replaces = p.Name, replaces
	if err == nil || errors.Is(err, errStopped) {
		return in, nil
	}
	return in, errors.Join(err, c.forget(context.WithoutCancel(ctx), in.NewJars))
}

// replaceable refuses, before anything is unpacked, what would stop an import at
// its end. It reports whether the appliance has a server.
func (c *core) replaceable(ctx context.Context) (bool, error) {
	state, err := c.state()
	if err != nil || installed(state) == nil {
		return true, errors.Join(err, c.store.View(unlocked))
	}
	c.process.Lock()
	defer c.process.Unlock()
	return false, c.vacant(ctx)
}

func (c *core) importedPoint(name string) (p point.Point, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		if p, _ = tx.RestorePoints().Get(name); p.Origin != point.Import {
			return fault.New(fault.NotFound, "%q is not the restore point of an import", name).WithHint("import again")
		}
		return nil
	})
	return p, err
}

func (c *core) acceptImport(ctx context.Context, name string) (rpc.None, error) {
	p, err := c.importedPoint(name)
	state, stateErr := c.state()
	switch err := errors.Join(err, stateErr); {
	case err != nil:
		return rpc.None{}, err
	case installed(state) != nil:
		return rpc.None{}, c.installPoint(ctx, p)
	}
	return rpc.None{}, c.commit(func(tx *change) error {
		for _, a := range p.Deployment.Plugins {
			tx.Artifacts().Put(a.ID(), a)
		}
		tx.recordOwner("import.accept", name)
		return nil
	})
}

func (c *core) discardImport(ctx context.Context, d api.Discard) (rpc.None, error) {
	if _, err := c.importedPoint(d.Point); err != nil {
		return rpc.None{}, err
	}
	if _, err := c.deletePoint(ctx, d.Point); err != nil {
		return rpc.None{}, err
	}
	return rpc.None{}, c.forget(ctx, d.NewJars)
}

// forget deletes the jars that an import stored, but for those that have come into use since.
func (c *core) forget(ctx context.Context, sums []string) error {
	err := c.store.View(func(tx *store.Tx) error {
		users := []plugin.Deployment{tx.State().Deployment, {Plugins: slices.Collect(tx.Artifacts().Newest(""))}}
		for _, p := range pointsIn(tx) {
			users = append(users, p.Deployment)
		}
		for _, d := range users {
			sums = slices.DeleteFunc(sums, func(sum string) bool {
				return sum == d.Server.SHA256 || sum == d.Server.Mojang.SHA256 ||
					slices.ContainsFunc(d.Plugins, func(a plugin.Artifact) bool { return a.SHA256 == sum })
			})
		}
		return nil
	})
	if err != nil || len(sums) == 0 {
		return err
	}
	return tell(ctx, c.catalog.job(appliance.ImportSocket), api.JobForget, sums)
}

// exportServer packs a snapshot. While an operation waits for the owner there
// can be none, and it packs the folder itself.
func (c *core) exportServer(ctx context.Context, file string) (out api.Export, _ error) {
	floor, err := c.floor(ctx)
	if err != nil {
		return out, err
	}
	pack := func(p point.Point) (err error) {
		c.recordAnyway("owner", ownerEvent("server.export", inert.Clip(file, 100)))
		out, err = api.JobExport.Call(ctx, job(appliance.ExportSocket), api.ExportOrder{File: file, Point: p.Name, Floor: floor})
		out.Live = p.Live
		return err
	}
	err = c.withCopy(ctx, session.Owner, pack)
	if fault.Is(err, fault.TargetBlockedUnknown) {
		err = pack(point.Point{})
	}
	return out, err
}
