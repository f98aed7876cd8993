package core

import (
	"cmp"
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

// restartOf returns the intent that changes nothing.
func restartOf(tx *change, requestID string) (intent.Frozen, error) {
	preflight, err := tx.State().Deployment.Check(nil)
	return intent.Frozen{Request: intent.Request{ClientRequestID: requestID}, Preflight: preflight}, err
}

func (c *core) proposeRestart(ctx context.Context, _ rpc.None) (api.Card, error) {
	var i intent.Intent
	err := c.commit(func(tx *change) error {
		restart, err := restartOf(tx, "")
		if err == nil {
			i, err = c.freeze(tx, restart)
		}
		return err
	})
	if err != nil {
		return api.Card{}, err
	}
	return c.showIntent(ctx, i.Frozen.ID)
}

// restartIfDue approves a restart in the owner's name, whose settings ask for
// it. Each time in the schedule is one request, so it happens once at most.
func (h *housekeeper) restartIfDue(ctx context.Context) error {
	now := h.localNow()
	due := h.settings.Restarts.Latest(now)
	if now.Sub(due) > operation.MaxLate {
		return nil
	}
	requestID, asked := "restart-"+due.UTC().Format(time.RFC3339), false
	var state store.State
	err := h.store.View(func(tx *store.Tx) error {
		state = tx.State()
		_, asked = tx.IntentFor(session.Owner, requestID)
		return nil
	})
	if err != nil || asked || state.Writer != "" || state.Qualification.Run != nil {
		return err
	}
	if v := h.look(ctx); !v.Ready || v.Process.Started.After(due) {
		return nil
	}
	if h.warnings.has("verification") {
		return fault.New(fault.VerificationFailed, "the server has not passed its checks").WithHint("garctl server restart")
	}
	defer h.sign()
	return h.commit(func(tx *change) error {
		state := tx.State()
		if state.Qualification.Run != nil || !state.Wanted {
			return nil
		}
		restart, restartErr := restartOf(tx, requestID)
		i, err := h.freeze(tx, restart)
		i.Status = intent.Approved
		tx.PutIntent(i)
		tx.recordIntent(itself, "approve", i)
		return cmp.Or(restartErr, err, tx.admit(new(h.operationFor(i, state, api.Decision{}))))
	})
}
