package core

import (
	"context"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/store"
)

func (c *core) status(ctx context.Context, _ rpc.None) (api.Status, error) {
	v := c.health(ctx)
	status := api.Status{Health: v.Health, Software: v.software(), Players: v.players(), Warnings: c.warnings.all()}
	live, _ := ask(ctx, c.host, api.HostLive) // only for a hint
	warn := func(err error) {
		if err != nil && !fault.Is(err, fault.TargetBusy) {
			status.Warnings = append(status.Warnings, fault.From(err))
		}
	}
	err := c.store.View(func(tx *store.Tx) error {
		state := tx.State()
		d := state.Deployment
		status.Server, status.Generation, status.Plugins = d.Server, d.Generation, len(d.Plugins)
		status.Pending, status.Qualification = len(c.pendingCards(tx)), c.qualification(state)
		status.Backup, status.Suspended, status.Chores = c.backupStatus(tx), c.suspended(tx), c.countChores(tx)
		for _, s := range status.Suspended {
			if s.Suspension.Automatic {
				warn(fault.From(s.Suspended()).WithHint("see what it tried: garctl audit show --agent %s; then: garctl agent resume %[1]s, or revoke", s.ID))
			}
		}
		if op, found := tx.Operations().Get(state.Scheduled); found {
			status.Scheduled = new(c.viewOf(tx, op))
		}
		if op, found := tx.Operations().Get(state.Latest); found {
			status.Operation = new(c.viewOf(tx, op))
		}
		if op, found := tx.Operations().Get(state.Released); found {
			warn(lateWarning(op, state))
		}
		warn(awaitingTrust(tx))
		if installed(state) != nil && live.UUID != "" {
			warn(fault.New(fault.ExternalIntervention, "the data volume holds a server that the journal does not know").WithHint(adoptHint))
		} else {
			warn(unlocked(tx))
		}
		return nil
	})
	return status, err
}
