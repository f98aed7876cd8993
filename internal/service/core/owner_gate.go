package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/network"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

func (c *core) gateStatus(ctx context.Context, _ rpc.None) (api.Gate, error) {
	state, err := c.state()
	gate := api.Gate{
		Admission: c.observeAdmission(ctx), Reopen: state.Gate.Reopen,
		Only: state.Network.Only, Ports: state.Network.Ports, Message: state.Network.Message,
	}
	if until := state.Gate.Until; until != nil && gate.Open {
		gate.ClosesInMS = (time.Duration(until.NS) - clock.Monotonic()).Milliseconds()
	}
	gate.Warnings = c.warnings.all()
	return gate, err
}

// ownerOpen replaces the owner's standing terms, and returns once the lease
// exists. It asks for no verification: the owner is never locked out.
func (c *core) ownerOpen(ctx context.Context, req api.Open) (api.Gate, error) {
	if req.ForMS != 0 && req.ForMS < time.Second.Milliseconds() {
		return api.Gate{}, fault.New(fault.InvalidRequest, "the gate cannot be opened for less than a second")
	}
	if err := c.store.View(unlocked); err != nil {
		return api.Gate{}, err
	}
	closes := c.ownerCloses.Load()
	v := c.awaitServing(ctx, true)
	if !v.serving() {
		return api.Gate{}, fault.New(fault.PreconditionUnavailable, "%s", v.unready()).WithHint("garctl server start")
	}

	c.admission.Lock()
	defer c.admission.Unlock()
	if c.ownerCloses.Load() != closes {
		return api.Gate{}, fault.New(fault.ExternalIntervention, "the gate was closed while the server was starting")
	}
	before, err := c.setTerms(ctx, req)
	if err != nil {
		return api.Gate{}, err
	}
	if err := c.openGate(ctx, session.Owner, v.Process.RunID); err != nil {
		return api.Gate{}, errors.Join(err, c.restoreTerms(context.WithoutCancel(ctx), before))
	}
	c.warnings.set("drift", nil)
	c.warnings.set("reopen", nil)
	return c.gateStatus(ctx, rpc.None{})
}

// setTerms stores the terms of an opening, and returns the state before it. A
// gate that the owner did not close keeps its list of addresses: behind a
// proxy, reopening after a crash must not admit the world.
func (c *core) setTerms(ctx context.Context, req api.Open) (before store.State, _ error) {
	why, order, err := c.barred(ctx)
	if err != nil {
		return before, err
	}
	c.published = false
	err = c.commit(func(tx *change) error {
		before = tx.State()
		state := before
		state.Gate.Latch, state.Gate.Until = "", nil
		if req.ForMS != 0 {
			until := clock.Monotonic() + time.Duration(req.ForMS)*time.Millisecond
			state.Gate.Until = &network.Deadline{BootID: c.bootID, NS: until.Nanoseconds()}
		}
		if len(req.Only) > 0 || req.Everyone || order.Held || why == api.ClosedByOwner || why == network.TimeIsUp {
			state.Network.Only = req.Only
		}
		tx.SetState(state)
		// An address may be the owner's own, so only their number is recorded.
		tx.recordOwner("gate.open", fmt.Sprintf("for %d ms, only %d ranges", req.ForMS, len(state.Network.Only)))
		return cmp.Or(unlocked(tx.Tx), state.Network.Validate())
	})
	return before, err
}

// restoreTerms undoes setTerms, so that an opening that failed does not happen
// later by itself. A latch that came meanwhile stays.
func (c *core) restoreTerms(ctx context.Context, before store.State) error {
	err := c.commitAnyway(func(tx *change) error {
		tx.edit(func(s *store.State) {
			s.Gate.Latch, s.Gate.Until, s.Network.Only = cmp.Or(s.Gate.Latch, before.Gate.Latch), before.Gate.Until, before.Network.Only
		})
		return nil
	})
	return cmp.Or(err, c.publish(ctx, api.Apply{}))
}

func (c *core) ownerClose(ctx context.Context, _ rpc.None) (rpc.None, error) {
	return rpc.None{}, c.closeForOwner(ctx, api.ClosedByOwner)
}

// closeForOwner tells the keeper before it waits for any lock. That is durable
// by itself, and also ends an opening that waits for GARGuard.
func (c *core) closeForOwner(ctx context.Context, reason string) error {
	ctx = context.WithoutCancel(ctx)
	c.ownerCloses.Add(1)
	_ = tell(ctx, c.keeper, api.KeeperLatch, reason) // the latch below closes it again

	c.admission.Lock()
	defer c.admission.Unlock()
	return c.latch(ctx, session.Owner, reason)
}

// editPolicy changes the network policy, and applies it without a restart.
func (c *core) editPolicy(ctx context.Context, how api.Apply, action, what string, edit func(*store.State) error) error {
	c.admission.Lock()
	defer c.admission.Unlock()
	err := c.commit(func(tx *change) error {
		state := tx.State()
		if err := edit(&state); err != nil {
			return err
		}
		tx.SetState(state)
		tx.recordOwner(action, what)
		return state.Network.Validate()
	})
	if err != nil {
		return err
	}
	return c.publish(context.WithoutCancel(ctx), how)
}

func (c *core) configureGate(ctx context.Context, req api.GateChange) (api.Gate, error) {
	what := fmt.Sprintf("reopen %q, add %v, remove %v", req.Reopen, req.AddPorts, req.RemovePorts)
	err := c.editPolicy(ctx, api.Apply{}, "gate.configure", what, func(s *store.State) (err error) {
		if s.Gate.Reopen = cmp.Or(req.Reopen, s.Gate.Reopen); s.Gate.Reopen != network.Manual && s.Gate.Reopen != network.Verified {
			return fault.New(fault.InvalidRequest, "reopen must be manual or verified")
		}
		if req.Message != nil {
			s.Network.Message = *req.Message
		}
		s.Network.Ports, err = network.Edit(s.Network.Ports, req.AddPorts, req.RemovePorts)
		return err
	})
	if err != nil {
		return api.Gate{}, err
	}
	return c.gateStatus(ctx, rpc.None{})
}
