package core

import (
	"context"
	"strings"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/evidence"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
)

func (c *core) ownerMux() rpc.Mux {
	mux := rpc.NewMux(appliance.OwnerUID)
	api.Login.Handle(mux, c.login)

	own(c, mux, api.GetStatus, c.status)
	own(c, mux, api.Diagnose, c.diagnose)
	own(c, mux, api.Rescue, c.rescue)
	own(c, mux, api.AuditPrune, c.pruneEvidence)
	own(c, mux, api.QualifyPropose, c.planQualification)
	own(c, mux, api.QualifyBegin, c.beginQualification)
	own(c, mux, api.QualifyCancel, c.cancelQualification)
	own(c, mux, api.QualifyWatch, c.watchQualification)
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
	own(c, mux, api.ArtifactInspect, c.inspectArtifact)
	own(c, mux, api.ArtifactList, c.listArtifacts)
	own(c, mux, api.PluginList, func(ctx context.Context, _ rpc.None) (tool.Plugins, error) { return c.plugins(ctx) })
	own(c, mux, api.StrayList, c.listStrays)
	own(c, mux, api.StrayAdopt, c.adoptStray)
	own(c, mux, api.ServerMute, c.mute)
	own(c, mux, api.ServerStart, c.ownerStart)
	own(c, mux, api.ServerStop, c.ownerStop)
	own(c, mux, api.ServerErrors, c.recentErrors)
	c.offerInstall(mux)
	c.offerAudit(mux)
	c.offerMoving(mux)
	c.offerConsole(mux)
	c.offerFiles(mux)
	c.offerPoints(mux)
	c.offerBackups(mux)
	c.offerNotify(mux)
	c.offerSettings(mux)
	c.offerPolicy(mux)
	c.offerSetup(mux)
	c.offerSessions(mux)
	c.offerSSH(mux)
	c.offerOS(mux)
	c.ownCatalog(mux)
	c.ownRehearsals(mux)
	c.ownChores(mux)
	return mux
}

// own offers a method to an owner who has given the passphrase.
func own[In, Out any](c *core, mux rpc.Mux, method rpc.Method[In, Out], f func(context.Context, In) (Out, error)) {
	guard(c, mux, method, f, c.logins.check)
}

// guard offers a method to the callers that admit lets through, and records its
// refusals. What it allows, f records with the change itself.
func guard[In, Out any](c *core, mux rpc.Mux, method rpc.Method[In, Out], f func(context.Context, In) (Out, error), admit func(context.Context) error) {
	action := strings.ReplaceAll(string(method[1:]), "/", ".")
	method.Handle(mux, func(ctx context.Context, in In) (out Out, err error) {
		if err := admit(ctx); err != nil {
			return out, err
		}
		if out, err = f(ctx, in); err != nil && ctx.Err() == nil {
			c.recordAnyway("owner", decided(evidence.Event{AgentID: session.Owner, Action: action}, err))
		}
		return out, err
	})
}

// ownerEvent is the evidence of something that the owner did.
func ownerEvent(action, resource string) evidence.Event {
	return decided(evidence.Event{AgentID: session.Owner, Action: action, ResourceID: resource}, nil)
}

// recordOwner queues that.
func (c *change) recordOwner(action, resource string) {
	c.record("owner", ownerEvent(action, resource))
}
