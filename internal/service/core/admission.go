package core

import (
	"cmp"
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

func (c *core) observeAdmission(ctx context.Context) tool.Admission {
	lease, err := ask(ctx, c.host, api.HostLease)
	admission := tool.Admission{Provenance: from("nftables", err), Lease: lease}
	if err == nil && !lease.Open {
		// The reason is only a courtesy, so neither error matters.
		state, _ := c.state()
		order, _ := ask(ctx, c.keeper, api.KeeperStatus)
		admission.Reason = cmp.Or(state.Gate.Bars(c.bootID, clock.Monotonic()), order.Reason)
	}
	return admission
}

// closeGate ends the lease first and records that afterwards: closing must
// work whatever else does not.
func (c *core) closeGate(ctx context.Context, by, reason string) error {
	defer c.announce()
	err := tell(ctx, c.keeper, api.KeeperClose, reason)
	c.recordAnyway("gate", decided(c.gateEvent(by, "close", reason), err))
	return err
}

func (c *core) gateEvent(by, action, what string) evidence.Event {
	return evidence.Event{AgentID: by, Action: action, ResourceID: audit.Text(what), TraceID: c.underWay()}
}

// noteLapse records that the keeper's order has ended without a close.
func (c *core) noteLapse(order api.OrderStatus) {
	event := c.gateEvent(itself, "closed", order.Reason)
	event.Decision = "observed"
	c.recordAnyway("gate", event)
}

// latch keeps the gate closed until the owner opens it. The caller holds
// c.admission.
func (c *core) latch(ctx context.Context, by, reason string) error {
	closeErr := c.closeGate(ctx, by, reason)
	return cmp.Or(closeErr, c.commitAnyway(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Gate.Latch = reason })
		return nil
	}))
}

// openGate admits players to one run of the server, on the owner's standing
// terms. The caller holds c.admission, and has seen that nothing bars it.
func (c *core) openGate(ctx context.Context, by, runID string) error {
	state, err := c.state()
	if err != nil {
		return err
	}
	order := api.Order{RunID: runID, ByOwner: by == session.Owner}
	if until := state.Gate.Until; until != nil {
		order.UntilNS = until.NS
	}
	return c.order(ctx, by, order)
}

// order completes an order and gives it to the keeper, once the topology is proved.
func (c *core) order(ctx context.Context, by string, order api.Order) error {
	defer c.announce()
	if err := c.audit(ctx, true); err != nil {
		return err
	}
	order.BootID, order.LeaseMS, order.WaitMS = c.bootID, c.settings.Lease.Milliseconds(), c.settings.Timeouts.Drain.Milliseconds()
	event := c.gateEvent(by, "open", order.RunID)
	if err := c.record("gate", decided(event, nil)); err != nil {
		return err
	}
	err := tell(ctx, c.keeper, api.KeeperOpen, order)
	if err != nil {
		c.recordAnyway("gate", decided(event, err))
	}
	return err
}

// barred returns why the owner's wish keeps the gate closed, or "". It first
// takes over a close that went straight to the keeper. The caller holds
// c.admission.
func (c *core) barred(ctx context.Context) (why string, order api.OrderStatus, err error) {
	if order, err = ask(ctx, c.keeper, api.KeeperStatus); err != nil {
		return "", order, err
	}
	state, err := c.state()
	if err == nil && order.OwnerClosed && state.Gate.Latch == "" {
		return api.ClosedByOwner, order, c.latch(ctx, session.Owner, api.ClosedByOwner)
	}
	return state.Gate.Bars(c.bootID, clock.Monotonic()), order, err
}

// watch looks after the gate and the firewall until ctx ends, whatever the
// server or an operation is doing.
func (c *core) watch(ctx context.Context) {
	var (
		admitting          bool
		audited, collected time.Time
	)
	for first := true; first || clock.Sleep(ctx, tick) == nil; first = false {
		c.admission.Lock()
		if why, order, err := c.barred(ctx); err == nil {
			if why != "" && order.Held {
				_ = c.closeGate(ctx, itself, why) // and again at the next tick
			}
			if admitting && !order.Held {
				c.noteLapse(order)
			}
			admitting = order.Held
		}
		if time.Since(audited) >= c.settings.Audit.Duration {
			audited = time.Now()
			c.patrol(ctx, admitting)
		}
		c.admission.Unlock()

		if time.Since(collected) >= collectEvery {
			collected = time.Now()
			_ = c.collectRefusals(ctx) // they keep until the next time
		}
	}
}
