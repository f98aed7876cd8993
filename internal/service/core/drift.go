package core

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
)

// publish hands the journal's network policy to the units that apply it. The
// caller holds c.admission.
func (c *core) publish(ctx context.Context, how api.Apply) error {
	state, err := c.state()
	if c.probing {
		state.Network = state.Network.ForProbe()
	}
	if err == nil {
		err = c.policyFile.Write(state.Network)
	}
	// What an earlier attempt owed is still owed.
	c.owed.Narrowed, c.owed.Reload = c.owed.Narrowed || how.Narrowed, c.owed.Reload || how.Reload
	if err == nil {
		err = tell(ctx, c.keeper, api.KeeperApply, c.owed)
	}
	if c.published = err == nil; c.published {
		c.owed = api.Apply{}
	}
	return err
}

// ensurePublished is publish, unless that has been done.
func (c *core) ensurePublished(ctx context.Context) error {
	if c.published {
		return nil
	}
	return c.publish(ctx, api.Apply{})
}

// audit returns nil if gar-host proves the topology. On drift it latches the
// gate. The caller holds c.admission.
func (c *core) audit(ctx context.Context, withContainer bool) error {
	var jars []string
	if withContainer {
		deployment, err := c.deployed()
		if err != nil {
			return err
		}
		jars = jarPaths(deployment)
	}
	// A firewall that takes no policy may have drifted, so look regardless.
	publishErr := c.ensurePublished(ctx)
	drift, err := api.HostAudit.Call(ctx, c.host, jars)
	if err != nil || drift == (api.Drift{}) {
		return errors.Join(publishErr, err)
	}
	return c.drifted(ctx, drift)
}

// drifted closes the gate and reports why. Ending the lease would not close a
// firewall that has been changed, so its rules are put back too.
func (c *core) drifted(ctx context.Context, drift api.Drift) error {
	what := inert.Clip(cmp.Or(drift.Network, drift.Container, drift.Firewall), 200)
	refusal := fault.New(fault.ExternalIntervention, "%s", what)
	switch {
	case drift.Network != "":
		refusal.Hint = "undo that or reboot the appliance, then: garctl gate open"
	case drift.Container != "":
		refusal.Hint = "garctl server stop, garctl server start, garctl gate open"
	default:
		refusal.Hint = "the rules have been put back; find out who changed them, then: garctl gate open"
	}
	c.warnings.set("drift", refusal)

	var errs []error
	if drift.Firewall != "" {
		errs = append(errs, c.publish(ctx, api.Apply{Reload: true, Narrowed: true}))
	}
	if state, err := c.state(); err != nil || state.Gate.Latch != what || drift.Firewall != "" {
		c.recordAnyway("drift", evidence.Event{AgentID: itself, Decision: "observed", ResourceID: audit.Text(what)})
		errs = append(errs, c.latch(ctx, itself, what))
	}
	if err := errors.Join(errs...); err != nil {
		slog.Error("the gate may not be closed after drift", "drift", what, "error", err)
	}
	return refusal
}

// patrol is the audit that nobody asked for. Being unable to look closes
// nothing, since gar-host and containerd may restart under players. The caller
// holds c.admission.
func (c *core) patrol(ctx context.Context, admitting bool) {
	state, err := c.state()
	if err != nil {
		return
	}
	// An operation replaces the container behind the closed gate, and proves it before it opens.
	if err := c.audit(ctx, state.Writer == "" || admitting); fault.Is(err, fault.ExternalIntervention) {
		return
	} else if err != nil {
		c.warnings.set("audit", fault.New(fault.PreconditionUnavailable, "the network cannot be checked: %v", err))
		return
	}
	c.warnings.set("audit", nil)

	// The keeper is asked first: one that has just restarted answers only once
	// it has emptied the lease.
	if order, err := ask(ctx, c.keeper, api.KeeperStatus); err != nil || order.Held {
		return
	}
	if lease, err := ask(ctx, c.host, api.HostLease); err == nil && lease.Open {
		_ = c.drifted(ctx, api.Drift{Firewall: "the firewall holds a lease that the keeper did not make"})
	}
}
