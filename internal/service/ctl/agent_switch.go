package ctl

import (
	"context"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/operation"
	"gar/internal/rpc"
)

// A selection is one session, or all.
type selection struct {
	target
	All bool `help:"Every session that there is now."`
}

// throw suspends or resumes the selection, and says what became of each session and its work.
func (c selection) throw(ctx context.Context, o *owner, method rpc.Method[api.Selection, api.Switched], state string) error {
	if c.All == (c.optional() != "") {
		return fault.New(fault.InvalidRequest, "give either a session's ID or --all").WithHint("garctl agent list")
	}
	return show(ctx, o, method, api.Selection{ID: c.optional(), All: c.All}, func(switched api.Switched) {
		if len(switched.Sessions) == 0 {
			o.say("There are no sessions.")
		}
		for _, s := range switched.Sessions {
			o.say("%s (%s) is %s.", s.ID, s.Name, state)
		}
		for _, op := range switched.Operations {
			if op.Status == operation.Queued || method == api.AgentResume {
				o.say("%s.", describeOperation(op))
			} else {
				o.say("%s has begun, and goes on. To stop it, if no jar is replaced yet: garctl intent revoke %s", op.ID, op.IntentID)
			}
		}
		if switched.Unsaved != nil {
			var rows table
			rows.warn([]*fault.Error{switched.Unsaved})
			o.print(rows)
		}
	})
}

type agentSuspendCmd struct{ selection }

func (c agentSuspendCmd) Run(ctx context.Context, o *owner) error {
	return c.throw(ctx, o, api.AgentSuspend, "suspended")
}

type agentResumeCmd struct{ selection }

func (c agentResumeCmd) Run(ctx context.Context, o *owner) error {
	return c.throw(ctx, o, api.AgentResume, "no longer suspended")
}
