package exec

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"syscall"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/btrfs"
	"gar/internal/clock"
	"gar/internal/rpc"
)

// killWait is how long a killed server has to be gone.
const killWait = time.Minute

func (e *executor) offerClone(mux rpc.Mux) {
	e.offerChange(mux, mux)
	api.ExecCopyLive.Handle(mux, offline(e, e.copyLive))
	api.ExecDiscard.Handle(mux, verb(e, e.discard))
	if e.site == appliance.Trial() {
		api.ExecPlaceAndDie.Handle(mux, offline(e, func(req api.Place) error {
			return errors.Join(e.place(req), syscall.Kill(os.Getpid(), syscall.SIGKILL))
		}))
	}
}

// copyLive makes the site's folder a clone of the owner's, which may be in use.
func (e *executor) copyLive(req api.CopyLive) error {
	if err := btrfs.Clone(appliance.ServerDir, e.site.Dir); err != nil || req.Plugins {
		return err
	}
	return within(e.site.Dir, func(root *os.Root) error {
		// Unlike a removal, this takes no longer for a larger folder.
		if err := root.Rename(appliance.PluginsDir, appliance.PluginsDir+"."+rand.Text()); err != nil {
			return err
		}
		return errors.Join(root.Mkdir(appliance.PluginsDir, 0o755), giveToServer(root, appliance.PluginsDir))
	})
}

// discard kills the site's server, and deletes its container, folder and copies.
func (e *executor) discard(ctx context.Context, _ rpc.None) error {
	if err := e.runtime.Kill(ctx); err != nil {
		return err
	}
	clock.Until(ctx, killWait, func() bool { return e.down(ctx) == nil })
	if err := e.runtime.Remove(ctx); err != nil {
		return err
	}
	points, err := os.ReadDir(e.site.PointsDir)
	for _, point := range points {
		err = errors.Join(err, btrfs.Delete(path.Join(e.site.PointsDir, point.Name())))
	}
	return errors.Join(err, btrfs.Delete(e.site.Dir))
}
