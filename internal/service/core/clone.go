package core

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/gates"
	"gar/internal/intent"
	"gar/internal/jvm"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

// cloneMark is the mark of a clone's stops outside an operation.
const cloneMark = "clone"

// A clone is a copy of the owner's server with no network. It is driven by a
// second core: the same engine, with a throwaway database, the appliance's own
// evidence log, and no keeper to reach the gate by.
type clone struct {
	*core
	live *core
}

// cloneAt returns the clone of a site, whether or not one has been made there.
func (c *core) cloneAt(site appliance.Site, java jvm.Launch) *clone {
	k := &clone{live: c, core: &core{settings: c.settings, bootID: c.bootID, shipped: c.shipped, stateDir: c.stateDir, cloneJava: java}}
	k.connect(site)
	return k
}

// database returns the path of the clone's throwaway journal.
func (k *clone) database() string { return filepath.Join(k.stateDir, k.site.Name+".db") }

// make replaces whatever is at the site with a snapshot of the owner's folder,
// which must have the jars of like's deployment. Its journal begins with that,
// and with what like has muted.
func (k *clone) make(ctx context.Context, copying api.CopyLive, like store.State) (err error) {
	if err := errors.Join(k.discard(ctx), k.live.supply(ctx, like.Deployment.Server)); err != nil {
		return err
	}
	if err := k.isolated(ctx, nil); err != nil {
		return err
	}
	if k.journal, err = k.live.beside(k.database()); err != nil {
		return err
	}
	if err := tell(ctx, k.exec.Patient(), api.ExecCopyLive, copying); err != nil {
		return err
	}
	d, err := k.located(ctx, like.Deployment)
	if err != nil {
		return err
	}
	return k.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Deployment, s.Muted = d, like.Muted })
		return nil
	})
}

// absent reports whether the site is known to hold nothing. The folder is what
// a discard removes last.
func (k *clone) absent(ctx context.Context) bool {
	folder, err := ask(ctx, k.host, api.HostLive)
	_, statErr := os.Lstat(k.database())
	return err == nil && folder.UUID == "" && statErr != nil
}

// discard removes the clone's container, folders and database.
func (k *clone) discard(ctx context.Context) (err error) {
	if k.journal != nil {
		err, k.journal = k.store.Close(), nil
	}
	if err := errors.Join(err, tell(ctx, k.exec, api.ExecDiscard, rpc.None{})); err != nil {
		return err
	}
	return os.RemoveAll(k.database())
}

// isolated has gar-host prove that the clone has no network, and that its
// container is as designed for these jars.
func (k *clone) isolated(ctx context.Context, jars []string) error {
	drift, err := api.HostAudit.Call(ctx, k.host, jars)
	if drift != (api.Drift{}) {
		return errors.New(cmp.Or(drift.Network, drift.Container))
	}
	return err
}

// boot starts the clone, and waits until it is ready or down, or the start times out.
func (k *clone) boot(ctx context.Context, runID string) (v vitals, _ error) {
	d, err := k.deployed()
	if err == nil {
		err = k.start(ctx, itself, runID, d)
	}
	if err != nil {
		return v, err
	}
	v = k.awaitSteady(ctx)
	return v, k.isolated(ctx, jarPaths(d))
}

func (k *clone) awaitSteady(ctx context.Context) (v vitals) {
	clock.Until(ctx, k.settings.Timeouts.Start.Duration, func() bool {
		v = k.look(ctx)
		return v.steady()
	})
	return v
}

// stop returns the clone's run once that has ended.
func (k *clone) stop(ctx context.Context) (observe.Process, error) {
	if err := tell(ctx, k.exec, api.ExecStop, cloneMark); err != nil {
		return observe.Process{}, err
	}
	process, err := k.awaitExit(ctx)
	if process.State == observe.Running {
		err = gates.Mismatch("the clone to stop when asked", "it still ran after %v", k.settings.Timeouts.Stop)
	}
	return process, err
}

// begin returns the driver of an operation that makes f's change on the clone.
// It needs no approval, since nothing on a clone is kept.
func (k *clone) begin(f intent.Frozen) (*driver, error) {
	f.Principal = session.Owner
	d := &driver{core: k.core, op: new(operation.Operation), place: k.place}
	return d, k.commit(func(tx *change) error {
		i := intent.Intent{Status: intent.Approved, Frozen: f}
		tx.PutIntent(i)
		*d.op = k.operationFor(i, tx.State(), api.Decision{RollBackInDoubt: true})
		return tx.admit(d.op)
	})
}
