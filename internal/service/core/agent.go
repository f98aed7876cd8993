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
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
	"gar/internal/verdict"
)

// A toolFunc is a tool with its types hidden. It decides whether a call is let
// in, and does nothing until the run that it returns is called.
type toolFunc func(session.Session, jsontext.Value) (toolRun, error)

type toolRun func(context.Context) (any, error)

type toolbox map[string]toolFunc

func offer[In, Out any](tools toolbox, t tool.Tool[In, Out], f func(context.Context, session.Session, In) (Out, error)) {
	all := tool.All()
	described := all[slices.IndexFunc(all, func(d tool.Description) bool { return d.Name == string(t) })]
	tools[string(t)] = func(s session.Session, arguments jsontext.Value) (toolRun, error) {
		if err := described.Allow(s.Scope); err != nil {
			return nil, err
		}
		var in In
		if len(arguments) > 0 {
			if err := json.Unmarshal(arguments, &in, json.RejectUnknownMembers(true)); err != nil {
				return nil, fault.New(fault.InvalidRequest, "%v", rpc.Explain(err)).WithHint("follow the tool's input schema")
			}
		}
		return func(ctx context.Context) (any, error) { return f(ctx, s, in) }, nil
	}
}

// admit returns the run of a call, and the name under which it is recorded,
// which is never one that the agent made up.
func (tools toolbox) admit(s session.Session, call api.ToolCall) (name string, _ toolRun, _ error) {
	f, known := tools[call.Name]
	if !known {
		return "unknown", nil, fault.New(fault.InvalidRequest, "there is no tool %q", inert.Clip(call.Name, 64))
	}
	run, err := f(s, call.Arguments)
	return call.Name, run, err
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
	offer(tools, tool.ListVerbs, c.listVerbs)
	c.offerRehearsals(tools)
	c.offerChores(tools)

	mux := rpc.NewMux(appliance.FrontUID)
	for _, mux := range []rpc.Mux{mux, mux.At(api.ByKey)} {
		api.AgentCheck.Handle(mux, func(ctx context.Context, _ rpc.None) (session.Scope, error) {
			s, err := c.authenticate(ctx)
			if err != nil {
				return session.Scope{}, c.refusals.count(s.ID, err)
			}
			return s.Scope, nil
		})
		api.AgentRefused.Handle(mux, c.noteRefusal)
		api.AgentCall.Handle(mux, func(ctx context.Context, call api.ToolCall) (jsontext.Value, error) {
			return c.callTool(ctx, tools, call)
		})
	}
	api.AgentTurnedAway.Handle(mux, func(_ context.Context, n uint32) (rpc.None, error) {
		c.refusals.add(store.RefusalKind{By: bySSH, Code: fault.Unauthenticated}, int(n))
		return rpc.None{}, nil
	})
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
		s = c.sessionIn(tx, id)
		return s.Live(time.Now())
	})
	return s, err
}

// noteRefusal counts a request that gar has refused, against its session if it has one.
func (c *core) noteRefusal(ctx context.Context, _ rpc.None) (rpc.None, error) {
	s, err := c.authenticate(ctx)
	c.refusals.add(store.RefusalKind{Principal: s.ID, By: byTransport, Code: fault.InvalidRequest}, 1)
	if err == nil {
		c.blame(s.ID, fault.New(fault.InvalidRequest, "it broke the transport's rules"))
	}
	return rpc.None{}, nil
}

// callTool puts each call either in the tally or in one tool.call record, which
// is on disk before the tool runs. If the tool then refuses it, or makes an
// intent of it, a tool.result record says so before the agent is answered.
func (c *core) callTool(ctx context.Context, tools toolbox, call api.ToolCall) (jsontext.Value, error) {
	started := time.Now()
	s, err := c.authenticate(ctx)
	if err = cmp.Or(err, s.Suspended()); err == nil {
		err = cmp.Or(c.stateRoom(verdict.OwnerReserve), c.quotas.spend(s.ID, c.settings.Limits, started))
	}
	if err != nil {
		return nil, c.refusals.count(s.ID, err)
	}

	name, run, refusal := tools.admit(s, call)
	event := c.attempt(s.ID, name, call.Arguments, started)
	c.quotas.charge(s.ID, len(event.ResourceID))
	if err := c.record("tool.call", decided(event, refusal)); err != nil {
		return nil, c.refusals.count(s.ID, err)
	}
	if refusal != nil {
		c.blame(s.ID, refusal)
		return nil, refusal
	}

	var out any
	refusal = c.switches.carry(ctx, s.ID, func(ctx context.Context) (err error) {
		out, err = run(ctx)
		return err
	})
	made, _ := out.(tool.Intent)
	if event.TraceID == "" && made.ID != "" || refusal != nil {
		event.TraceID = cmp.Or(event.TraceID, made.ID)
		c.quotas.charge(s.ID, recordSize+len(event.ResourceID))
		c.recordAnyway("tool.result", decided(event, refusal))
	}
	if refusal == nil {
		return json.Marshal(out)
	}
	// A model is told to try a dependency's name as a project's.
	if name != string(tool.StageArtifact) || !fault.Is(refusal, fault.NotFound) {
		c.blame(s.ID, refusal)
	}
	return nil, refusal
}
