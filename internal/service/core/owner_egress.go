package core

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/network"
	"gar/internal/rpc"
	"gar/internal/store"
)

// These bound the evidence that the server can cause.
const (
	collectEvery = time.Minute
	repeatsEvery = time.Hour
)

// unrecorded holds repeated refusals until they are worth a record. The
// journal's write lock guards it.
type unrecorded struct {
	attempts network.Attempts
	since    time.Time
}

// collectRefusals moves what the server was refused into the journal.
func (c *core) collectRefusals(ctx context.Context) error {
	attempts := network.Attempts{}
	var errs []error
	for _, peer := range []rpc.Client{c.resolver, c.keeper} {
		refused, err := ask(ctx, peer, api.Refused)
		errs = append(errs, err)
		attempts.AddAll(refused)
	}
	if len(attempts) > 0 {
		errs = append(errs, c.commitAnyway(func(tx *change) error {
			c.noteRefusals(tx, attempts, time.Now())
			return nil
		}))
	}
	return errors.Join(errs...)
}

// noteRefusals records a new destination at once, and mere repeats hourly.
func (c *core) noteRefusals(tx *change, attempts network.Attempts, now time.Time) {
	known := tx.Refusals()
	merged := network.Merge(known, attempts, now)
	tx.SetRefusals(merged)

	u := &c.unrecorded
	if u.attempts == nil {
		u.attempts = network.Attempts{}
	}
	u.attempts.AddAll(attempts)
	isNew := func(r network.Refusal) bool {
		return !slices.ContainsFunc(known, func(k network.Refusal) bool { return k.Destination == r.Destination })
	}
	if slices.ContainsFunc(merged, isNew) || now.Sub(u.since) >= repeatsEvery {
		tx.record("egress", evidence.Event{AgentID: "server", Action: "connect", Decision: "deny", ResourceID: u.attempts.Summary()})
		*u = unrecorded{since: now}
	}
}

// egress leaves out the refusals that the owner has since allowed.
func (c *core) egress(ctx context.Context, _ rpc.None) (egress api.Egress, _ error) {
	collectErr := c.collectRefusals(ctx)
	err := c.store.View(func(tx *store.Tx) error {
		policy := tx.State().Network
		egress = api.Egress{
			Allowed: policy.Allowed, Public: policy.Public, Complete: collectErr == nil,
			Refused: slices.DeleteFunc(tx.Refusals(), func(r network.Refusal) bool { return policy.Allows(r.Destination) }),
		}
		return nil
	})
	return egress, err
}

func (c *core) changeEgress(ctx context.Context, req api.EgressChange) (api.Egress, error) {
	what := fmt.Sprintf("allow %v, deny %v", req.Allow, req.Deny)
	if req.Public != nil {
		what += fmt.Sprintf(", public %t", *req.Public)
	}
	how := api.Apply{Narrowed: len(req.Deny) > 0 || req.Public != nil && !*req.Public}
	err := c.editPolicy(ctx, how, "egress.change", what, func(s *store.State) (err error) {
		if req.Public != nil {
			s.Network.Public = *req.Public
		}
		s.Network.Allowed, err = network.Edit(s.Network.Allowed, req.Allow, req.Deny)
		return err
	})
	if err != nil {
		return api.Egress{}, err
	}
	return c.egress(ctx, rpc.None{})
}
