package core

import (
	"context"
	"errors"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

func (c *core) observeAdmission(ctx context.Context) tool.Admission {
	lease, err := ask(ctx, c.host, api.HostLease)
	admission := tool.Admission{Provenance: from("nftables", err), Lease: lease}
	if err == nil && !lease.Open {
		order, _ := ask(ctx, c.keeper, api.KeeperStatus) // the reason is only a courtesy
		admission.Reason = order.Reason
	}
	return admission
}

// closeGate ends the lease first and records that afterwards: closing must
// work whatever else does not.
func (c *core) closeGate(ctx context.Context, by, reason string) error {
	defer c.announce()
	err := tell(ctx, c.keeper, api.KeeperClose, reason)
	c.recordAnyway("gate", decided(evidence.Event{AgentID: by, Action: "close", ResourceID: reason}, err))
	return err
}

// openGate admits players to one run of the server. The caller holds
// c.admission, and has seen the latch clear.
func (c *core) openGate(ctx context.Context, by string, run observe.Process) error {
	defer c.announce()
	if err := c.record("gate", decided(evidence.Event{AgentID: by, Action: "open", ResourceID: run.RunID}, nil)); err != nil {
		return err
	}
	return tell(ctx, c.keeper, api.KeeperOpen, api.Order{
		BootID: c.bootID, RunID: run.RunID, ByOwner: by == session.Owner,
		LeaseMS: c.settings.Lease.Milliseconds(), WaitMS: c.settings.Timeouts.Drain.Milliseconds(),
	})
}

// latched reports whether the owner has closed the gate. It first takes over
// a close that went straight to the keeper. The caller holds c.admission.
func (c *core) latched(order api.OrderStatus) (bool, error) {
	state, err := c.state()
	if err != nil || state.Latched || !order.OwnerClosed {
		return state.Latched, err
	}
	return true, c.commitAnyway(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Latched = true })
		tx.record("gate", decided(evidence.Event{AgentID: session.Owner, Action: "close", ResourceID: order.Reason}, nil))
		return nil
	})
}

func (c *core) ownerOpen(ctx context.Context, _ rpc.None) (rpc.None, error) {
	if err := c.store.View(unlocked); err != nil {
		return rpc.None{}, err
	}
	closes := c.ownerCloses.Load()
	v := c.awaitServing(ctx, true)
	if !v.serving() {
		return rpc.None{}, fault.New(fault.PreconditionUnavailable, "%s", v.unready()).WithHint("garctl server start")
	}

	c.admission.Lock()
	defer c.admission.Unlock()
	err := c.commit(func(tx *change) error {
		if c.ownerCloses.Load() != closes {
			return fault.New(fault.ExternalIntervention, "the gate was closed while the server was starting")
		}
		tx.edit(func(s *store.State) { s.Latched = false })
		return unlocked(tx.Tx)
	})
	if err != nil {
		return rpc.None{}, err
	}
	return rpc.None{}, c.openGate(ctx, session.Owner, v.process())
}

// ownerClose closes twice: at once, which also ends an opening that waits for
// GARGuard, and again when the latch keeps any other from following.
func (c *core) ownerClose(ctx context.Context, _ rpc.None) (rpc.None, error) {
	ctx = context.WithoutCancel(ctx)
	c.ownerCloses.Add(1)
	_ = tell(ctx, c.keeper, api.KeeperClose, api.ClosedByOwner)

	c.admission.Lock()
	defer c.admission.Unlock()
	err := c.commitAnyway(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Latched = true })
		return nil
	})
	return rpc.None{}, errors.Join(err, c.closeGate(ctx, session.Owner, api.ClosedByOwner))
}
