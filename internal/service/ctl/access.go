package ctl

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/chore"
	"gar/internal/fault"
	"gar/internal/rpc"
)

type accessCmd struct {
	List    accessListCmd    `cmd:"" help:"List held commands, requests for access, and grants."`
	Show    accessShowCmd    `cmd:"" help:"Show the card of one."`
	Approve accessApproveCmd `cmd:"" help:"Run a held command once, or grant the verbs of a request."`
	Deny    accessDenyCmd    `cmd:"" help:"Turn one down."`
	Revoke  accessRevokeCmd  `cmd:"" help:"End a grant."`
}

// chores returns the open requests that are wanted, oldest first.
func (o *owner) chores(ctx context.Context, all bool, wanted func(api.Chore) bool) ([]api.Chore, error) {
	cards, err := call(ctx, o, api.AccessList, all)
	return slices.DeleteFunc(cards, func(card api.Chore) bool { return !wanted(card) }), err
}

func isWaiting(card api.Chore) bool { return card.Status == chore.Waiting }

// listChores prints those that are wanted.
func (o *owner) listChores(ctx context.Context, all bool, wanted func(api.Chore) bool, none string) error {
	cards, err := o.chores(ctx, all, wanted)
	if err != nil {
		return err
	} else if o.json {
		return o.printJSON(cards)
	}
	var rows table
	for _, card := range cards {
		until := "-"
		if !card.Status.Ended() && card.Status != chore.Sending {
			until = when(card.Deadline.Time())
		}
		rows.add(card.ID, card.Status, card.Frozen.Principal, until, describeChore(card))
	}
	o.list("ID STATUS FROM UNTIL WHAT", rows, none)
	return nil
}

// actOnChore calls a method on the request that t names, and says how that then stands.
func (o *owner) actOnChore(ctx context.Context, method rpc.Method[string, api.Chore], t target) error {
	id, err := t.required()
	if err != nil {
		return err
	}
	return show(ctx, o, method, id, o.choreOutcome)
}

type accessListCmd struct {
	All bool `help:"List the latest commands and requests, whatever became of them."`
}

func (c accessListCmd) Run(ctx context.Context, o *owner) error {
	return o.listChores(ctx, c.All, func(card api.Chore) bool { return c.All || !card.Status.Unsettled() }, "Nothing waits, and nothing is granted.")
}

type accessShowCmd struct{ target }

func (c accessShowCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return show(ctx, o, api.AccessShow, id, o.choreCard)
}

type accessApproveCmd struct {
	target
	Digest string         `help:"Approve only if it has this digest."`
	Once   bool           `xor:"uses" help:"For one command. This is the default, unless --for is given."`
	Uses   *int           `xor:"uses" placeholder:"N" help:"For this many commands."`
	For    *time.Duration `placeholder:"2h" help:"For this long: 24h by default, 720h at most."`
}

func (c accessApproveCmd) terms() (terms chore.Terms, _ error) {
	if c.Once {
		c.Uses = new(1)
	}
	if c.Uses != nil {
		terms.Uses = *c.Uses
	}
	if c.For != nil {
		terms.ForMS = c.For.Milliseconds()
	}
	if c.Uses != nil && *c.Uses < 1 || c.For != nil && *c.For < time.Second {
		return terms, fault.New(fault.InvalidRequest, "a grant needs at least one use and one second").WithHint("to grant nothing: garctl access deny")
	}
	return terms, nil
}

// Run asks first unless the owner has named the request, since they may not know which one waits.
func (c accessApproveCmd) Run(ctx context.Context, o *owner) error {
	terms, err := c.terms()
	if err != nil {
		return err
	}
	card, err := o.namedOrOnlyChore(ctx, c.optional())
	if err != nil {
		return err
	}
	if err := cmp.Or(card.Undecided(), terms.Fit(card.Request)); err != nil {
		return err
	}
	if o.choreCard(card); c.optional() == "" {
		if err := o.agreed(ctx, "Approve?"); err != nil {
			return err
		}
	}
	return show(ctx, o, api.AccessApprove, api.Allowance{ID: card.ID, Digest: cmp.Or(c.Digest, card.Digest), Terms: terms}, o.choreOutcome)
}

func (o *owner) namedOrOnlyChore(ctx context.Context, id string) (api.Chore, error) {
	if id != "" {
		return call(ctx, o, api.AccessShow, id)
	}
	cards, err := o.chores(ctx, false, isWaiting)
	switch {
	case err != nil:
		return api.Chore{}, err
	case len(cards) == 0:
		return api.Chore{}, fault.New(fault.NotFound, "no command or request for access is waiting")
	case len(cards) > 1:
		return api.Chore{}, fault.New(fault.InvalidRequest, "%d are waiting: say which one, with --id", len(cards)).WithHint("garctl access list")
	}
	return cards[0], nil
}

type accessDenyCmd struct{ target }

func (c accessDenyCmd) Run(ctx context.Context, o *owner) error {
	card, err := o.namedOrOnlyChore(ctx, c.optional())
	if err != nil {
		return err
	}
	return show(ctx, o, api.AccessDeny, card.ID, o.choreOutcome)
}

type accessRevokeCmd struct{ target }

func (c accessRevokeCmd) Run(ctx context.Context, o *owner) error {
	return o.actOnChore(ctx, api.AccessRevoke, c.target)
}

func isChoreID(id string) bool {
	prefix, _, _ := strings.Cut(id, "-")
	return prefix == chore.CommandPrefix || prefix == chore.AccessPrefix
}

// reviewChore shows a card, and does what the owner answers.
func (o *owner) reviewChore(ctx context.Context, card api.Chore) (err error) {
	o.choreCard(card)
	question, answer := "Run it once, now?", "yes"
	if !card.IsCommand() {
		o.say("For more than one use: garctl access approve %s --uses N, or --for 2h", card.ID)
		question = "Grant one use?"
	}
	if !o.yes {
		if answer, err = o.choose(ctx, question, "yes", "no", "reject"); err != nil {
			return err
		}
	}
	switch answer {
	case "yes":
		return show(ctx, o, api.AccessApprove, api.Allowance{ID: card.ID, Digest: card.Digest}, o.choreOutcome)
	case "reject":
		return show(ctx, o, api.AccessDeny, card.ID, o.choreOutcome)
	}
	o.say("%s keeps waiting.", card.ID)
	return nil
}
