package core

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/store"
)

// addArtifact takes a jar from the inbox. Only the owner can put one there,
// and adding it is the owner's word that its source is trusted.
func (c *core) addArtifact(ctx context.Context, name string) (plugin.Artifact, error) {
	return c.trust(ctx, name, "the owner's file "+inert.Clip(name, 100))
}

func (c *core) trust(ctx context.Context, inboxFile, source string) (plugin.Artifact, error) {
	c.catalog.shelf.Lock()
	defer c.catalog.shelf.Unlock()
	artifact, err := api.InspectPlugin.Call(ctx, c.inspector, inboxFile)
	if err != nil {
		return artifact, err
	}
	artifact.Source, artifact.Trusted = source, true
	return artifact, c.commit(func(tx *change) error {
		tx.Artifacts().Put(artifact.ID(), artifact)
		if _, staged := tx.Staged().Get(artifact.ID()); staged {
			// The owner vouches for the jar, not for the project that an agent chose.
			tx.Staged().Delete(artifact.ID())
			tx.Matches().Delete(artifact.SHA256)
		}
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

func findArtifact(tx *store.Tx, id string) (plugin.Artifact, error) {
	a, found := tx.Artifacts().Get(id)
	if !found {
		return a, fault.New(fault.NotFound, "there is no artifact %q", inert.Clip(id, 64)).WithHint("garctl artifact list")
	}
	return a, nil
}

// trustArtifact is the owner's word for one jar, whatever becomes of the trust in its project.
func (c *core) trustArtifact(_ context.Context, id string) (a plugin.Artifact, _ error) {
	err := c.commit(func(tx *change) (err error) {
		if a, err = findArtifact(tx.Tx, id); err != nil {
			return err
		}
		a.Trusted = true
		tx.Artifacts().Put(id, a)
		tx.Staged().Delete(id)
		tx.recordOwner("artifact.trust", a.SHA256)
		return nil
	})
	return a, err
}

func (c *core) removeArtifact(ctx context.Context, id string) (plugin.Artifact, error) {
	return c.dropArtifact(ctx, id, func(tx *change, a plugin.Artifact) error {
		tx.recordOwner("artifact.remove", a.SHA256)
		return nil
	})
}

// dropArtifact deletes an artifact that nothing uses, unless decide, which records that, refuses.
func (c *core) dropArtifact(ctx context.Context, id string, decide func(*change, plugin.Artifact) error) (a plugin.Artifact, _ error) {
	c.catalog.shelf.Lock()
	defer c.catalog.shelf.Unlock()
	err := c.commit(func(tx *change) (err error) {
		if a, err = findArtifact(tx.Tx, id); err != nil {
			return err
		}
		if err := c.unused(tx.Tx, a); err != nil {
			return err
		}
		if err := decide(tx, a); err != nil {
			return err
		}
		tx.Artifacts().Delete(id)
		tx.Staged().Delete(id)
		tx.Matches().Delete(a.SHA256)
		return nil
	})
	if err != nil {
		return a, err
	}
	return a, c.forget(context.WithoutCancel(ctx), []string{a.SHA256})
}

// unused returns nil unless the server, a restore point or a change needs a.
func (c *core) unused(tx *store.Tx, a plugin.Artifact) error {
	needed := func(format string, args ...any) *fault.Error {
		return fault.New(fault.TargetBusy, "%s %s", a, fmt.Sprintf(format, args...))
	}
	state := tx.State()
	if state.Deployment.Holds(a) {
		return needed("is installed").WithHint("garctl plugin remove %s", a.Plugin())
	}
	for _, id := range []string{state.Writer, state.Scheduled} {
		if op, _ := tx.Operations().Get(id); plugin.Brings(op.Changes, a) {
			return needed("is part of %s", op.ID).WithHint("wait for it: garctl operation show --follow")
		}
	}
	if waiting := c.proposing(tx, a); len(waiting) > 0 {
		return needed("is part of %s", waiting[0].Frozen.ID).WithHint("reject that first: garctl review")
	}
	for _, p := range pointsIn(tx) {
		if p.Deployment.Holds(a) {
			return needed("is installed in the restore point %s", p.Name).WithHint("it can go once that has: garctl backup list")
		}
	}
	return nil
}

// proposing returns the waiting intents that would install a.
func (c *core) proposing(tx *store.Tx, a plugin.Artifact) []intent.Intent {
	now, target := time.Now(), c.target(tx.State())
	return slices.DeleteFunc(slices.Collect(tx.PendingIntents()), func(i intent.Intent) bool {
		return i.At(now, target).Status != intent.AwaitingApproval || !plugin.Brings(i.Frozen.Changes, a)
	})
}

func untrusted(tx *store.Tx) []plugin.Artifact {
	return slices.DeleteFunc(slices.Collect(tx.Artifacts().Newest("")), func(a plugin.Artifact) bool { return a.Trusted })
}

// awaitingTrust returns nil unless a jar waits for the owner.
func awaitingTrust(tx *store.Tx) error {
	switch waiting := untrusted(tx); len(waiting) {
	case 0:
		return nil
	case 1:
		return fault.New(fault.ApprovalRequired, "%s was staged, and waits for your trust", waiting[0]).
			WithHint("garctl artifact trust %s, or garctl artifact remove %[1]s", waiting[0].ID())
	default:
		return fault.New(fault.ApprovalRequired, "%d staged jars wait for your trust", len(waiting)).
			WithHint("garctl artifact list, then garctl artifact trust ID, or garctl artifact remove ID")
	}
}

func (c *core) listStrays(ctx context.Context, _ rpc.None) ([]string, error) {
	inventory, err := ask(ctx, c.reader, api.ReadInventory)
	return inventory.Strays, err
}

// adoptStray is addArtifact for a jar that the server left in its own folder.
func (c *core) adoptStray(ctx context.Context, name string) (plugin.Artifact, error) {
	c.collecting.Lock()
	defer c.collecting.Unlock()
	if err := c.record("owner", ownerEvent("stray.adopt", audit.Text(name))); err != nil {
		return plugin.Artifact{}, err
	}
	file, err := api.ExecCollect.Call(ctx, c.exec, name)
	if err != nil {
		return plugin.Artifact{}, err
	}
	return c.trust(ctx, file, "written by a plugin, and adopted by the owner: "+inert.Clip(name, 100))
}
