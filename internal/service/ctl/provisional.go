package ctl

import (
	"context"

	"gar/internal/api"
)

type provisionalCmd struct {
	List    provisionalListCmd    `cmd:"" help:"List the commands that will be undone unless they are kept."`
	Confirm provisionalConfirmCmd `cmd:"" help:"Keep one."`
	Revert  provisionalRevertCmd  `cmd:"" help:"Undo one now."`
}

type provisionalListCmd struct{}

func (provisionalListCmd) Run(ctx context.Context, o *owner) error {
	return o.listChores(ctx, false, func(card api.Chore) bool { return card.Status.Unsettled() }, "No command is provisional.")
}

type provisionalConfirmCmd struct{ target }

func (c provisionalConfirmCmd) Run(ctx context.Context, o *owner) error {
	return o.actOnChore(ctx, api.ProvisionalConfirm, c.target)
}

type provisionalRevertCmd struct{ target }

func (c provisionalRevertCmd) Run(ctx context.Context, o *owner) error {
	return o.actOnChore(ctx, api.ProvisionalRevert, c.target)
}
