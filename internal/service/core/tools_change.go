package core

import (
	"cmp"
	"context"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

func (c *core) proposeChange(ctx context.Context, s session.Session, p tool.Proposal) (tool.Intent, error) {
	request, err := p.Request()
	if err != nil {
		return tool.Intent{}, err
	}
	i, err := c.propose(ctx, s, request)
	if err != nil {
		return tool.Intent{}, err
	}
	return tool.IntentOf(i), nil
}

// propose freezes a well-formed request. It asks nothing of the server's
// process, so it works, and is idempotent, whatever that is doing.
func (c *core) propose(ctx context.Context, s session.Session, request intent.Request) (i intent.Intent, err error) {
	var incoming []plugin.ID
	for _, w := range request.Wishes {
		if w.Artifact != "" && s.Scope.Covers(w.Plugin) {
			incoming = append(incoming, w.Plugin)
		}
	}
	outside, outsideErr := api.ReadDatabases.Call(ctx, c.reader, incoming)
	loading, loadingErr := ask(ctx, c.reader, api.ReadLoading)

	now := time.Now()
	err = c.commit(func(tx *change) error {
		if err := c.withdrawn(tx.Tx, s.ID); err != nil {
			return err
		}
		state := tx.State()
		if earlier, found := tx.IntentFor(s.ID, request.ClientRequestID); found {
			if !earlier.Frozen.Request.Equal(request) {
				return fault.New(fault.IdempotencyConflict, "this client_request_id already names %s, which asks for something else",
					earlier.Frozen.ID).WithHint("use a new client_request_id")
			}
			i = earlier.At(now, c.target(state))
			return nil
		}

		changes, err := plan(tx.Tx, s.Scope, request.Wishes)
		if err != nil {
			return err
		}
		preflight, err := state.Deployment.CheckUnder(loading, changes)
		if err := cmp.Or(err, outsideErr, loadingErr); err != nil {
			return err
		}
		preflight.Outside = outside
		if err := intent.RoomFor(s.ID, c.sweep(tx, now)); err != nil && s.ID != session.Owner {
			return err
		}
		i, err = intent.Freeze(intent.Frozen{
			ID: tx.NextIntentID(), Principal: s.ID, Request: request,
			Target: c.target(state), Changes: changes, Preflight: preflight,
		}, now)
		tx.PutIntent(i)
		tx.recordIntent(s.ID, "propose", i)
		return err
	})
	return i, err
}

// plan looks up what wishes name. Scope comes first, so that a refusal tells
// nothing about what is outside it.
func plan(tx *store.Tx, scope session.Scope, wishes []intent.Wish) (changes []plugin.Change, err error) {
	state := tx.State()
	for _, w := range wishes {
		if err := scope.Allow(w.On(state.Deployment), w.Plugin); err != nil {
			return nil, err
		}
	}
	if err := installed(state); err != nil {
		return nil, err
	}
	for _, w := range wishes {
		var target *plugin.Artifact
		if w.Artifact != "" {
			artifact, found := tx.Artifacts().Get(w.Artifact)
			if !found || !scope.Covers(artifact.Plugin()) {
				return nil, fault.New(fault.NotFound, "there is no artifact %s", w.Artifact).
					WithHint("list_plugins gives the artifacts; the owner adds one, or a session with the capability catalog stages it")
			}
			target = &artifact
		}
		change, err := state.Deployment.Plan(w.On(state.Deployment), w.Plugin, target)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func (c *core) recentChanges(_ context.Context, s session.Session, page tool.Page) (result tool.Changes, _ error) {
	limit, err := page.Size()
	if err != nil {
		return result, err
	}
	err = c.store.View(func(tx *store.Tx) error {
		if i, _ := tx.Intent(page.Cursor); i.Frozen.Principal != s.ID && page.Cursor != "" {
			return errCursor
		}
		target := c.target(tx.State())
		summaries := views(tx.IntentsOf(s.ID, page.Cursor), func(i intent.Intent) (tool.Summary, bool) {
			op, _ := tx.Operations().Get(operation.IDFor(i.Frozen.ID))
			return tool.Summary{Intent: tool.IntentOf(i.At(time.Now(), target)), OperationStatus: op.Status}, true
		})
		var more bool
		if result.Intents, more = take(summaries, limit); more {
			result.NextCursor = result.Intents[len(result.Intents)-1].ID
		}
		return nil
	})
	return result, err
}

func (c *core) progress(_ context.Context, s session.Session, in tool.Reference) (result tool.Progress, _ error) {
	if in.Reference == "" {
		return result, fault.New(fault.InvalidRequest, "reference must name a request, intent, operation or step")
	}
	err := c.store.View(func(tx *store.Tx) error {
		i, found := referent(tx, s.ID, in.Reference)
		if !found {
			return fault.New(fault.NotFound, "this session has no change %q", inert.Clip(in.Reference, 128)).
				WithHint("get_recent_changes lists them")
		}
		result.Intent = tool.IntentOf(i.At(time.Now(), c.target(tx.State())))
		if op, found := tx.Operations().Get(operation.IDFor(i.Frozen.ID)); found {
			result.Operation = new(withoutFileNames(tool.OperationOf(op)))
		}
		return nil
	})
	return result, err
}

// referent returns the principal's own intent that has the reference among
// its IDs. The appliance's IDs go before those that the agent chose.
func referent(tx *store.Tx, principal, reference string) (intent.Intent, bool) {
	id := reference
	operationID, _, _ := strings.Cut(reference, ".")
	if op, found := tx.Operations().Get(operationID); found && op.Has(reference) {
		id = op.IntentID
	}
	if i, found := tx.Intent(id); found && i.Frozen.Principal == principal {
		return i, true
	}
	return tx.IntentFor(principal, reference)
}
