package ctl

import (
	"cmp"
	"context"

	"gar/internal/api"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

type intentCmd struct {
	List      intentListCmd     `cmd:"" help:"List the proposals that wait for a decision."`
	Show      intentShowCmd     `cmd:"" help:"Show a proposal's card, with its digest."`
	Rehearse  intentRehearseCmd `cmd:"" help:"Try a proposal on a clone with no network, while players play on."`
	Rehearsal rehearsalCmd      `cmd:"" help:"List, read and cancel rehearsals."`
	Approve   intentApproveCmd  `cmd:"" help:"Approve exactly this digest, and follow the change."`
	Reject    intentRejectCmd   `cmd:"" help:"Turn a proposal down."`
	Revoke    intentRevokeCmd   `cmd:"" help:"Take an approval back, until a jar is replaced."`
}

type intentListCmd struct {
	All bool `help:"List the latest ones, decided or not."`
}

func (c intentListCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.IntentList, c.All, func(cards []api.Card) {
		var rows table
		for _, card := range cards {
			rows.add(card.ID, card.Status, card.Frozen.Principal, describeChanges(card.Frozen))
		}
		o.list("ID STATUS FROM CHANGE", rows, nothingWaits)
	})
}

func describeChanges(f intent.Frozen) string {
	switch {
	case f.Restore != nil:
		return f.Restore.String()
	case f.Server != nil:
		return describeJar(*f.Server)
	}
	return cmp.Or(join(f.Changes, "; ", plugin.Change.String), "restart the server")
}

func describeJar(s plugin.Server) string {
	return "change the server's jar to one for Minecraft " + s.MinecraftVersion
}

type intentShowCmd struct {
	target
}

func (c intentShowCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return show(ctx, o, api.IntentShow, id, o.card)
}

type intentApproveCmd struct {
	target
	Digest string `required:"" help:"All 64 digits, from the card."`
	approval
}

func (c intentApproveCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return c.approve(ctx, o, id, c.Digest)
}

type intentRejectCmd struct {
	target
	Digest string `required:"" help:"All 64 digits, from the card."`
}

func (c intentRejectCmd) Run(ctx context.Context, o *owner) error {
	return o.decide(ctx, api.IntentReject, c.target, c.Digest)
}

type intentRevokeCmd struct {
	target
	Digest string `help:"Revoke only if this is its digest."`
}

func (c intentRevokeCmd) Run(ctx context.Context, o *owner) error {
	return o.decide(ctx, api.IntentRevoke, c.target, c.Digest)
}

func (o *owner) decide(ctx context.Context, method rpc.Method[api.Decision, tool.Intent], t target, digest string) error {
	id, err := t.required()
	if err != nil {
		return err
	}
	return show(ctx, o, method, api.Decision{ID: id, Digest: digest}, func(i tool.Intent) { o.say("%s is %s.", i.ID, i.Status) })
}
