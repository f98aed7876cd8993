package core

import (
	"cmp"
	"context"
	"fmt"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/finding"
	"gar/internal/gates"
	"gar/internal/intent"
	"gar/internal/jvm"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/store"
)

// A trial is the qualification's clone, which has none of the owner's plugins.
type trial struct {
	*clone
	opened bool
	// broken is why the clone cannot be used, once that is known.
	broken error

	canaryA, canaryB, canaryBroken plugin.Artifact
	changes                        int
}

func (c *core) newTrial() *trial {
	return &trial{clone: c.cloneAt(appliance.Trial(), jvm.Launch{Heap: appliance.TrialHeap >> 20})}
}

// open makes the clone, the first time that it is called.
func (t *trial) open(ctx context.Context) error {
	if !t.opened {
		t.opened, t.broken = true, gates.Expect("a clone of the server with no network", t.furnish(ctx))
	}
	return t.broken
}

func (t *trial) furnish(ctx context.Context) error {
	if _, err := t.live.awaitLive(ctx); err != nil {
		return err
	}
	state, stateErr := t.live.state()
	canaries, err := ask(ctx, t.live.inspector, api.InspectCanaries)
	if err := cmp.Or(stateErr, err); err != nil {
		return err
	}
	t.canaryA, t.canaryB, t.canaryBroken = canaries[0], canaries[1], canaries[2]
	return t.make(ctx, api.CopyLive{}, store.State{Deployment: plugin.Deployment{Generation: 1, Server: state.Deployment.Server}})
}

// change takes the canary to a version as an operation, which must end as
// wanted.
func (t *trial) change(ctx context.Context, to plugin.Artifact, place placer, want operation.Status) (op operation.Operation, _ error) {
	t.changes++
	deployment, stateErr := t.deployed()
	wish := intent.Wish{Action: intent.UpdateOrInstall, Plugin: to.Plugin()}
	planned, err := deployment.Plan(wish.On(deployment), wish.Plugin, &to)
	if err := cmp.Or(stateErr, err); err != nil {
		return op, err
	}
	d, err := t.begin(intent.Frozen{ID: fmt.Sprint("intent-canary-", t.changes), Changes: []plugin.Change{planned}})
	if d.place = place; err == nil {
		err = d.finish(ctx)
	}
	op = *d.op
	if err == nil && op.Status != want {
		err = gates.Mismatch(fmt.Sprintf("the change to %s to end %s", to, want), "%s", describe(op))
	}
	return op, err
}

// describe says how op ended, and what the log had against it.
func describe(op operation.Operation) string {
	text := string(op.Status)
	if op.Failure != nil {
		text += ": " + op.Failure.Message
	}
	return text + lastWords(op.Verification.NewErrors)
}

// lastWords quotes the last of findings. The first is often only about the missing network.
func lastWords(findings []finding.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	last := findings[len(findings)-1]
	return "; the log says: " + cmp.Or(last.Cause, last.Message)
}
