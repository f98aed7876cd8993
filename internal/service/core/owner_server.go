package core

import (
	"cmp"
	"context"
	"errors"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/verdict"
)

// ownerStart returns once the server is ready. The gate stays closed.
func (c *core) ownerStart(ctx context.Context, repair bool) (rpc.None, error) {
	if err := c.beginStart(ctx, repair); err != nil {
		return rpc.None{}, err
	}
	if v := c.awaitServing(ctx, false); !v.serving() {
		return rpc.None{}, fault.New(fault.PreconditionUnavailable, "%s", v.unready()).WithHint("garctl server logs")
	}
	return rpc.None{}, nil
}

func (c *core) beginStart(ctx context.Context, repair bool) error {
	c.process.Lock()
	defer c.process.Unlock()
	if err := c.store.View(unlocked); err != nil {
		return err
	}
	if repair {
		if err := c.repair(ctx); err != nil {
			return err
		}
	}
	state, stateErr := c.state()
	process, err := ask(ctx, c.host, api.HostProcess)
	switch err := errors.Join(stateErr, err); {
	case err != nil:
		return err
	case process.State == observe.Running && process.StopMark != "":
		return fault.New(fault.TargetBusy, "the server is still stopping").WithHint("if it never does: garctl server stop --force")
	}
	if err := c.commit(func(tx *change) error { return want(tx, true) }); err != nil || process.State == observe.Running {
		return err
	}
	return c.start(ctx, session.Owner, newRunID(), state.Deployment)
}

// repair puts the journal's jars back into a folder whose own have changed.
func (c *core) repair(ctx context.Context) error {
	state, err := c.state()
	if err != nil {
		return err
	}
	if err := c.record("owner", ownerEvent("server.repair", "")); err != nil {
		return err
	}
	if err := c.place(ctx, api.Place{Jars: verdict.Jars(state.Deployment)}); err != nil {
		return err
	}
	return c.adoptFolder(ctx, state.Deployment)
}

// ownerStop returns once the server is down.
func (c *core) ownerStop(ctx context.Context, force bool) (rpc.None, error) {
	defer c.announce()
	if err := c.beginStop(ctx, force); err != nil {
		return rpc.None{}, err
	}
	process, err := c.awaitSave(ctx)
	if err == nil && process.State == observe.Running {
		err = fault.New(fault.DispatchOutcomeUnknown, "the server has not stopped within %v", c.settings.Timeouts.Stop).
			WithHint("to kill it, losing what it has not saved: garctl server stop --force")
	}
	return rpc.None{}, cmp.Or(err, tell(ctx, c.exec, api.ExecSync, rpc.None{}))
}

func (c *core) beginStop(ctx context.Context, force bool) error {
	// Stopping protects the world, so it goes ahead without journal or keeper,
	// and in the middle of an operation.
	err := c.closeForOwner(ctx, "the owner stopped the server")
	c.process.Lock()
	defer c.process.Unlock()
	err = errors.Join(err,
		c.commitAnyway(func(tx *change) error { return want(tx, false) }),
		tell(ctx, c.exec, api.ExecStop, api.OwnerMark))
	if force {
		c.recordAnyway("owner", ownerEvent("server.kill", ""))
		return tell(ctx, c.exec, api.ExecKill, rpc.None{})
	}
	return err
}
