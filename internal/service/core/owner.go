package core

import (
	"context"
	"crypto/rand"
	"maps"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/passphrase"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
	"gar/internal/tool"
)

const (
	loginLifetime = 15 * time.Minute
	// wrongPause follows a wrong passphrase, and holds up every other guess.
	wrongPause = time.Second
)

// logins are the bearers that the owner's passphrase has been exchanged for.
type logins struct {
	guessing sync.Mutex

	mu      sync.Mutex
	expires map[string]time.Time // by the bearer's hash
}

func (l *logins) add() (bearer string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expires == nil {
		l.expires = map[string]time.Time{}
	}
	maps.DeleteFunc(l.expires, func(_ string, expiry time.Time) bool { return time.Now().After(expiry) })
	bearer = rand.Text()
	l.expires[session.HashBearer(bearer)] = time.Now().Add(loginLifetime)
	return bearer
}

func (l *logins) has(bearer string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Now().Before(l.expires[session.HashBearer(bearer)])
}

func (c *core) ownerMux() rpc.Mux {
	mux := rpc.NewMux(appliance.OwnerUID)
	api.Setup.Handle(mux, c.setup)
	api.Login.Handle(mux, c.login)

	own(c, mux, api.GetStatus, c.status)
	own(c, mux, api.AgentIssue, c.issueSession)
	own(c, mux, api.AgentList, c.listSessions)
	own(c, mux, api.AgentRevoke, c.revokeSession)
	own(c, mux, api.IntentList, c.listIntents)
	own(c, mux, api.IntentShow, c.showIntent)
	own(c, mux, api.IntentPropose, c.ownerPropose)
	own(c, mux, api.IntentApprove, c.approve)
	own(c, mux, api.IntentReject, c.reject)
	own(c, mux, api.IntentRevoke, c.revoke)
	own(c, mux, api.OperationList, c.listOperations)
	own(c, mux, api.OperationWatch, c.watchOperation)
	own(c, mux, api.OperationResolve, c.resolveOperation)
	own(c, mux, api.GateStatus, c.gateStatus)
	own(c, mux, api.GateConfigure, c.configureGate)
	own(c, mux, api.EgressList, c.egress)
	own(c, mux, api.EgressEdit, c.changeEgress)
	own(c, mux, api.GateOpen, c.ownerOpen)
	own(c, mux, api.GateClose, c.ownerClose)
	own(c, mux, api.ArtifactAdd, c.addArtifact)
	own(c, mux, api.ArtifactList, c.listArtifacts)
	own(c, mux, api.PluginList, func(ctx context.Context, _ rpc.None) (tool.Plugins, error) { return c.plugins(ctx) })
	own(c, mux, api.ServerInstall, c.installServer)
	own(c, mux, api.ServerStart, c.ownerStart)
	own(c, mux, api.ServerStop, c.ownerStop)
	own(c, mux, api.ServerErrors, c.recentErrors)
	return mux
}

// own offers a method to an owner who has given the passphrase, and records
// its refusals. What it allows, f records with the change itself.
func own[In, Out any](c *core, mux rpc.Mux, method rpc.Method[In, Out], f func(context.Context, In) (Out, error)) {
	action := strings.ReplaceAll(string(method[1:]), "/", ".")
	method.Handle(mux, func(ctx context.Context, in In) (out Out, err error) {
		if !c.logins.has(rpc.Bearer(ctx)) {
			return out, c.refusals.count(session.Owner, fault.New(fault.Unauthenticated, "the passphrase has not been given"))
		}
		if out, err = f(ctx, in); err != nil && ctx.Err() == nil {
			c.recordAnyway("owner", decided(evidence.Event{AgentID: session.Owner, Action: action}, err))
		}
		return out, err
	})
}

// recordOwner queues the evidence of something that the owner did.
func (c *change) recordOwner(action, resource string) {
	c.record("owner", decided(evidence.Event{AgentID: session.Owner, Action: action, ResourceID: resource}, nil))
}

func (c *core) setup(_ context.Context, phrase string) (rpc.None, error) {
	defer debug.FreeOSMemory() // Argon2's memory is several times all else here
	return rpc.None{}, c.commit(func(tx *change) error {
		if tx.State().Passphrase != nil {
			return fault.New(fault.InvalidRequest, "this appliance already has an owner")
		}
		verifier, err := passphrase.New(phrase)
		tx.edit(func(s *store.State) { s.Passphrase = verifier })
		tx.recordOwner("setup", "")
		return err
	})
}

func (c *core) login(ctx context.Context, phrase string) (string, error) {
	state, err := c.state()
	if err != nil {
		return "", err
	}
	if state.Passphrase == nil {
		return "", fault.New(fault.Unauthenticated, "this appliance has no owner yet").WithHint("garctl setup")
	}
	c.logins.guessing.Lock()
	defer c.logins.guessing.Unlock()
	defer func() { go debug.FreeOSMemory() }()
	if !state.Passphrase.Accepts(phrase) {
		_ = clock.Sleep(context.WithoutCancel(ctx), wrongPause)
		return "", c.refusals.count(session.Owner, fault.New(fault.Unauthenticated, "wrong passphrase"))
	}
	return c.logins.add(), nil
}

func (c *core) status(ctx context.Context, _ rpc.None) (api.Status, error) {
	v := c.health(ctx)
	status := api.Status{Health: v.Health, Software: v.software(), Players: v.players(), Warnings: c.warnings.all()}
	err := c.store.View(func(tx *store.Tx) error {
		state := tx.State()
		d := state.Deployment
		status.Server, status.Generation, status.Plugins = d.Server, d.Generation, len(d.Plugins)
		status.Pending = len(c.pendingCards(tx))
		if op, found := tx.Operations().Get(state.Latest); found {
			status.Operation = new(tool.OperationOf(op))
		}
		if err := unlocked(tx); err != nil && !fault.Is(err, fault.TargetBusy) {
			status.Warnings = append(status.Warnings, fault.From(err))
		}
		return nil
	})
	return status, err
}
