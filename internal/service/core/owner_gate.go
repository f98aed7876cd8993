package core

import (
	"cmp"
	"context"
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
	err := c.commit(func(tx *change) error {
		if c.ownerCloses.Load() != closes {
			return fault.New(fault.ExternalIntervention, "the gate was closed while the server was starting")
		}
		tx.edit(func(s *store.State) {
			s.Gate.Latch, s.Gate.Until, s.Network.Only = "", nil, req.Only
			if req.ForMS != 0 {
				until := clock.Monotonic() + time.Duration(req.ForMS)*time.Millisecond
				s.Gate.Until = &network.Deadline{BootID: c.bootID, NS: until.Nanoseconds()}
			}
		})
		// An address may be the owner's own, so only their number is recorded.
		tx.recordOwner("gate.open", fmt.Sprintf("for %d ms, only %d ranges", req.ForMS, len(req.Only)))
		return cmp.Or(unlocked(tx.Tx), tx.State().Network.Validate())
	})
	if err != nil {
		return api.Gate{}, err
	}
	c.published = false
	if err := c.openGate(ctx, session.Owner, v.Process.RunID); err != nil {
		return api.Gate{}, err
	}
	c.warnings.set("drift", nil)
	return c.gateStatus(ctx, rpc.None{})
}

// ownerClose closes twice: at once, which also ends an opening that waits for
// GARGuard, and again when the latch keeps any other from following.
func (c *core) ownerClose(ctx context.Context, _ rpc.None) (rpc.None, error) {
	ctx = context.WithoutCancel(ctx)
	c.ownerCloses.Add(1)
	_ = tell(ctx, c.keeper, api.KeeperClose, api.ClosedByOwner)

	c.admission.Lock()
	defer c.admission.Unlock()
	return rpc.None{}, c.latch(ctx, session.Owner, api.ClosedByOwner)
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
