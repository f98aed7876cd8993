package core

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/durable"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/settings"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verb"
)

func (c *core) offerPolicy(mux rpc.Mux) {
	own(c, mux, api.PolicyShow, c.showVerbs)
	own(c, mux, api.PolicyWrite, c.writeVerbs)
	own(c, mux, api.PolicyExplain, c.explainCommand)
}

func (c *core) listVerbs(_ context.Context, s session.Session, at tool.Cursor) (result tool.Verbs, _ error) {
	if at.Cursor != "" && !session.ValidVerb(at.Cursor) {
		return result, errCursor
	}
	inScope := views(slices.Values(c.verbs().Verbs()), func(v verb.Verb) (tool.Verb, bool) {
		return tool.VerbOf(v, s.Scope), v.Name > at.Cursor && s.Scope.ListsVerb(v.Name) == nil
	})
	var more bool
	if result.Verbs, more = take(inScope, tool.MaxLimit); more {
		result.NextCursor = result.Verbs[len(result.Verbs)-1].Name
	}
	return result, nil
}

// knownVerbs returns nil if each name in a scope is that of a verb or a group.
func (c *core) knownVerbs(scope session.Scope) error {
	catalogue := c.verbs()
	for _, name := range scope.Verbs {
		if name != session.AllVerbs && !catalogue.Has(name) {
			return fault.New(fault.InvalidRequest, "no verb is named %q", name).WithHint("garctl policy list")
		}
	}
	return nil
}

func (c *core) showVerbs(context.Context, rpc.None) (api.Policy, error) { return c.shownVerbs(), nil }

func (c *core) shownVerbs() api.Policy {
	c.verbsFile.mu.Lock()
	defer c.verbsFile.mu.Unlock()
	c.loadVerbs()
	p := api.Policy{Verbs: c.verbsFile.inForce.Verbs(), File: c.verbsFile.text}
	if err := c.verbsFile.mistake; err != nil {
		p.Mistake = err.Error()
	}
	return p
}

func (c *core) writeVerbs(_ context.Context, req api.SettingsChange) (api.Policy, error) {
	if _, err := verb.Parse(req.After); err != nil {
		return api.Policy{}, fault.New(fault.InvalidRequest, "%v", err).WithHint("the verbs in force are as they were")
	}
	text := []byte(settings.Text(req.After))
	err := c.store.Hold(func(*store.Tx) error {
		if c.shownVerbs().File != req.Before {
			return fault.New(fault.ExternalIntervention, "the verbs were changed meanwhile")
		}
		if err := c.record("owner", ownerEvent("policy.write", fmt.Sprintf("%x", sha256.Sum256(text)))); err != nil {
			return err
		}
		return durable.WriteFile(c.stateFile(appliance.VerbsFile), text, 0o600)
	})
	return c.shownVerbs(), err
}

// explainCommand decides as run_command would, and sends, spends and stores nothing.
func (c *core) explainCommand(ctx context.Context, q api.PolicyQuery) (_ api.Explanation, err error) {
	catalogue := c.verbs()
	if len(q.File) > 0 {
		if catalogue, err = verb.Parse(q.File); err != nil {
			return api.Explanation{}, fault.New(fault.InvalidRequest, "%v", err)
		}
	}
	s := session.Session{Scope: verb.Widest()}
	if q.Agent != "" {
		err := c.store.View(func(tx *store.Tx) (err error) {
			s, err = findSession(tx, q.Agent)
			return err
		})
		if err != nil {
			return api.Explanation{}, err
		}
		s = c.switches.current(s)
		if err := cmp.Or(s.Live(time.Now()), s.Suspended()); err != nil {
			return api.Explanation{Trace: verb.Trace{}.Denied(verb.BySession, err)}, nil
		}
	}
	command, err := catalogue.Match(q.Command)
	if err != nil {
		return api.Explanation{Trace: verb.Refused(err)}, nil
	}
	return api.Explanation{Trace: verb.Decide(command, c.facts(ctx, s, command)), Line: command.Line}, nil
}
