package ctl

import (
	"context"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/machine"
	"gar/internal/operation"
)

// approval holds the choices that come with any approval.
type approval struct {
	WhenEmpty       bool    `xor:"when" help:"Wait until nobody is online."`
	At              *string `xor:"when" placeholder:"TIME" help:"Wait until this time: 04:00, \"2030-01-31 04:00\" or RFC 3339."`
	RollBackInDoubt bool    `help:"If verification is inconclusive, roll back instead of waiting for you."`
	Rehearse        bool    `help:"First try it on a clone, and go on unasked only if it passes there."`
	NoWait          bool    `help:"Return once the change is queued."`
}

// approve approves the intent that has this ID and digest, and follows it
// unless it is for later.
func (a approval) approve(ctx context.Context, o *owner, id, digest string) (err error) {
	d := api.Decision{ID: id, Digest: digest, RollBackInDoubt: a.RollBackInDoubt, Schedule: operation.Schedule{WhenEmpty: a.WhenEmpty}}
	if a.At != nil {
		if d.Schedule.At, err = parseTime(*a.At, time.Now()); err != nil {
			return err
		}
	}
	if a.Rehearse {
		if err := o.mustPass(ctx, id); err != nil {
			return err
		}
	}
	op, err := call(ctx, o, api.IntentApprove, d)
	switch {
	case err != nil:
		return err
	case op.Status == operation.Queued && !op.Schedule.Now():
		return o.result(op, describeOperation(op)+". A reboot ends the approval. To take it back: garctl intent revoke --id "+id)
	case a.NoWait:
		return o.result(op, "Approved as "+op.ID+". To watch: garctl operation show --follow")
	}
	o.say("Approved as %s.", op.ID)
	return o.follow(ctx, op, 0)
}

// askWhen sets the schedule from the owner's answer, and reports whether there was one.
func (a *approval) askWhen(ctx context.Context, o *owner) (bool, error) {
	for {
		answer, err := o.ask(ctx, `When? ["empty", or a time such as 04:00] `)
		if answer = strings.TrimSpace(answer); answer == "" || err != nil {
			return false, err
		}
		if a.WhenEmpty, a.At = strings.EqualFold(answer, "empty"), nil; a.WhenEmpty {
			return true, nil
		}
		if _, err = parseTime(answer, time.Now()); err == nil {
			a.At = &answer
			return true, nil
		}
		o.say("%v.", err)
	}
}

// parseTime reads a time in the zone of now. A time of day is the next one.
func parseTime(text string, now time.Time) (time.Time, error) {
	if today, ok := machine.TimeOn(now, text); ok && today.After(now) {
		return today, nil
	} else if tomorrow, _ := machine.TimeOn(now.AddDate(0, 0, 1), text); ok {
		return tomorrow, nil
	}
	typed := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	for _, layout := range []string{"2006-01-02 15:04", "2006-01-02T15:04", time.DateTime, "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, typed, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidRequest, "%q is not a time such as 04:00 or 2030-01-31 04:00", text)
}

// present prints a card, after its rehearsal if one is wanted. An owner who is
// then asked has read the result, and may overrule it.
func (a *approval) present(ctx context.Context, o *owner, card api.Card) (err error) {
	if a.Rehearse {
		if _, err = o.rehearse(ctx, card.ID, false); err == nil {
			card, err = call(ctx, o, api.IntentShow, card.ID)
		}
		a.Rehearse = o.yes
	}
	if err == nil {
		o.card(card)
	}
	return err
}

// offer shows the owner's own intent, and approves it on a yes.
func (a approval) offer(ctx context.Context, o *owner, card api.Card) error {
	if err := a.present(ctx, o, card); err != nil {
		return a.settle(ctx, o, card, err)
	}
	return a.settle(ctx, o, card, o.agreed(ctx, "Go ahead?"))
}

// settle approves the owner's own intent unless there is an objection. One that
// is not approved here is cancelled, so that it does not wait among the agents'.
func (a approval) settle(ctx context.Context, o *owner, card api.Card, objection error) error {
	err := objection
	if err == nil {
		if err = a.approve(ctx, o, card.ID, card.Digest); !refused(err) {
			return err
		}
	}
	// If this fails too, the intent expires by itself.
	_, _ = call(ctx, o, api.IntentReject, api.Decision{ID: card.ID, Digest: card.Digest})
	return err
}
