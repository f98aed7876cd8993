package ctl

import (
	"context"

	"gar/internal/api"
	"gar/internal/rpc"
)

type gateCmd struct {
	Status gateStatusCmd `cmd:"" help:"Say whether players are let in, and if not, why."`
	Open   gateOpenCmd   `cmd:"" help:"Let players in, once the server is ready."`
	Close  gateCloseCmd  `cmd:"" help:"Cut every player off, until you open the gate again."`
}

type gateStatusCmd struct{}

func (gateStatusCmd) Run(ctx context.Context, o *owner) error {
	status, err := call(ctx, o, api.GetStatus, rpc.None{})
	if err != nil {
		return err
	}
	return o.result(status.Health.Admission, describeGate(status.Health.Admission))
}

type gateOpenCmd struct{}

func (gateOpenCmd) Run(ctx context.Context, o *owner) error {
	_, err := call(ctx, o, api.GateOpen, rpc.None{})
	return o.done(err, "The gate is open.")
}

type gateCloseCmd struct{}

func (gateCloseCmd) Run(ctx context.Context, o *owner) error {
	down, err := o.coreIsDown(ctx)
	switch {
	case err != nil:
	case down:
		_, err = api.KeeperClose.Call(ctx, o.keeper, api.ClosedByOwner)
	default:
		_, err = call(ctx, o, api.GateClose, rpc.None{})
	}
	return o.done(err, "The gate is closed.")
}
