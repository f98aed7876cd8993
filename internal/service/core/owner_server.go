package core

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/verdict"
)

// addArtifact takes a jar from the inbox. Only the owner can put one there,
// and adding it is the owner's word that its source is trusted.
func (c *core) addArtifact(ctx context.Context, name string) (plugin.Artifact, error) {
	artifact, err := api.InspectPlugin.Call(ctx, c.inspector, name)
	if err != nil {
		return artifact, err
	}
	artifact.Source, artifact.Trusted = "the owner's file "+inert.Clip(name, 100), true
	return artifact, c.commit(func(tx *change) error {
		tx.Artifacts().Put(artifact.ID(), artifact)
		tx.recordOwner("artifact.add", artifact.SHA256)
		return nil
	})
}

func (c *core) listArtifacts(context.Context, rpc.None) (artifacts []plugin.Artifact, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		artifacts = slices.SortedFunc(tx.Artifacts().Newest(""), func(a, b plugin.Artifact) int {
			return cmp.Or(cmp.Compare(a.Plugin(), b.Plugin()), cmp.Compare(a.Descriptor.Version, b.Descriptor.Version))
		})
		return nil
	})
	return artifacts, err
}

// installServer makes the first deployment. It is no operation, since there is
// nothing yet to protect or go back to.
func (c *core) installServer(ctx context.Context, req api.Install) (plugin.Server, error) {
	c.process.Lock()
	defer c.process.Unlock()
	state, err := c.state()
	switch {
	case err != nil:
		return plugin.Server{}, err
	case installed(state) == nil:
		return plugin.Server{}, fault.New(fault.InvalidRequest, "a server is already installed")
	case !req.AcceptEULA:
		return plugin.Server{}, fault.New(fault.ApprovalRequired, "the Minecraft EULA has not been accepted")
	}
	server, err := api.InspectServer.Call(ctx, c.inspector, req.File)
	if err != nil {
		return server, err
	}
	event := evidence.Event{AgentID: session.Owner, Action: "server.install", ResourceID: server.SHA256, ReasonCode: "EULA_ACCEPTED"}
	if err := c.record("owner", decided(event, nil)); err != nil {
		return server, err
	}
	if err := tell(ctx, c.exec, api.ExecInstall, server.SHA256); err != nil {
		return server, err
	}
	return server, c.adoptFolder(ctx, plugin.Deployment{Generation: 1, Server: server})
}

// adoptFolder makes d the deployment, in whichever subvolume is now the
// server's folder, if that has its jars.
func (c *core) adoptFolder(ctx context.Context, d plugin.Deployment) error {
	live, folder, err := c.folder(ctx, d)
	if err != nil {
		return err
	}
	d.Folder = live.UUID
	return c.commit(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Deployment = d })
		tx.recordOwner("server.adopt", d.Folder)
		return verdict.Holds(d, live, folder)
	})
}

// ownerStart returns once the server is ready. The gate stays closed.
func (c *core) ownerStart(ctx context.Context, repair bool) (rpc.None, error) {
	if err := c.beginStart(ctx, repair); err != nil {
		return rpc.None{}, err
	}
	if v := c.awaitServing(ctx, false); !v.serving() {
		return rpc.None{}, fault.New(fault.PreconditionUnavailable, "%s", v.unready()).WithHint("garctl server errors")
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
	if err := c.record("owner", decided(evidence.Event{AgentID: session.Owner, Action: "server.repair"}, nil)); err != nil {
		return err
	}
	if err := tell(ctx, c.exec, api.ExecPlace, api.Place{Jars: verdict.Jars(state.Deployment)}); err != nil {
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
	process, err := c.awaitExit(ctx)
	if err == nil && process.State == observe.Running {
		err = fault.New(fault.DispatchOutcomeUnknown, "the server has not stopped within %v", c.settings.Timeouts.Stop).
			WithHint("to kill it, losing what it has not saved: garctl server stop --force")
	}
	return rpc.None{}, err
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
		return tell(ctx, c.exec, api.ExecKill, rpc.None{})
	}
	return err
}
