package core

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verdict"
)

// A toolFunc is a tool with its types hidden.
type toolFunc func(context.Context, session.Session, jsontext.Value) (any, error)

type toolbox map[string]toolFunc

func offer[In, Out any](tools toolbox, t tool.Tool[In, Out], f func(context.Context, session.Session, In) (Out, error)) {
	all := tool.All()
	needs := all[slices.IndexFunc(all, func(d tool.Description) bool { return d.Name == string(t) })].Needs
	tools[string(t)] = func(ctx context.Context, s session.Session, arguments jsontext.Value) (any, error) {
		if err := s.Scope.Has(needs); err != nil {
			return nil, err
		}
		var in In
		if len(arguments) > 0 {
			if err := json.Unmarshal(arguments, &in, json.RejectUnknownMembers(true)); err != nil {
				return nil, fault.New(fault.InvalidRequest, "%v", rpc.Explain(err)).WithHint("follow the tool's input schema")
			}
		}
		return f(ctx, s, in)
	}
}

func (c *core) agentMux() rpc.Mux {
	tools := toolbox{}
	offer(tools, tool.InspectServerIdentity, c.identity)
	offer(tools, tool.GetHealth, c.getHealth)
	offer(tools, tool.GetPlayers, c.getPlayers)
	offer(tools, tool.GetPerformance, c.getPerformance)
	offer(tools, tool.GetRecentErrors, func(ctx context.Context, _ session.Session, page tool.Page) (tool.Errors, error) {
		return c.recentErrors(ctx, page)
	})
	offer(tools, tool.ListPlugins, c.listPlugins)
	offer(tools, tool.GetRecentChanges, c.recentChanges)
	offer(tools, tool.GetBackupStatus, c.copies)
	offer(tools, tool.ProposePluginChange, c.proposeChange)
	offer(tools, tool.GetOperation, c.progress)
	c.offerCatalog(tools)
	c.offerRehearsals(tools)

	mux := rpc.NewMux(appliance.FrontUID)
	for _, mux := range []rpc.Mux{mux, mux.At(api.ByKey)} {
		api.AgentCheck.Handle(mux, func(ctx context.Context, _ rpc.None) (session.Scope, error) {
			s, err := c.authenticate(ctx)
			return s.Scope, err
		})
		api.AgentCall.Handle(mux, func(ctx context.Context, call api.ToolCall) (jsontext.Value, error) {
			return c.callTool(ctx, tools, call)
		})
	}
	return mux
}

// authenticate reads the session anew each time, so revocation is immediate.
func (c *core) authenticate(ctx context.Context) (s session.Session, err error) {
	err = c.store.View(func(tx *store.Tx) error {
		id, found := tx.Bearers().Get(session.HashBearer(rpc.Bearer(ctx)))
		unknown := "the bearer token is missing or unknown"
		if strings.HasPrefix(rpc.Called(ctx), "/"+api.ByKey+"/") {
			id, found = tx.Keys().Get(rpc.Bearer(ctx))
			unknown = "this key has no session"
		}
		if !found {
			return fault.New(fault.Unauthenticated, "%s", unknown).WithHint("the owner issues one with: garctl agent issue")
		}
		s, _ = tx.Sessions().Get(id)
		return s.Live(time.Now())
	})
	if err != nil {
		return s, c.refusals.count(s.ID, err)
	}
	return s, nil
}

// callTool answers only once the call is in the evidence log.
func (c *core) callTool(ctx context.Context, tools toolbox, call api.ToolCall) (jsontext.Value, error) {
	started := time.Now()
	s, err := c.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(c.stateRoom(verdict.OwnerReserve), c.quotas.spend(s.ID, c.settings.Limits, started)); err != nil {
		return nil, c.refusals.count(s.ID, err)
	}

	name := inert.Clip(call.Name, 64)
	var out any
	if f, ok := tools[call.Name]; ok {
		out, err = f(ctx, s, call.Arguments)
	} else {
		err = fault.New(fault.InvalidRequest, "there is no tool %q", name)
	}
	event := evidence.Event{AgentID: s.ID, Action: name, StartedAt: started}
	if err := cmp.Or(c.record("tool.call", decided(event, err)), err); err != nil {
		return nil, err
	}
	return json.Marshal(out)
}
