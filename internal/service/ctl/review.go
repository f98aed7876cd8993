package ctl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/session"
)

const nothingWaits = "No proposal is waiting."

// tryOnClone is the answer that rehearses. It is not "rehearse", so that "r" means reject.
const tryOnClone = "try-on-clone"

type reviewCmd struct {
	target
	approval
}

// waiting returns what is to be reviewed: the one that is named, or all.
func (c reviewCmd) waiting(ctx context.Context, o *owner) ([]api.Card, []api.Chore, error) {
	switch id := c.optional(); {
	case isChoreID(id):
		card, err := call(ctx, o, api.AccessShow, id)
		return nil, []api.Chore{card}, cmp.Or(err, card.Undecided())
	case id != "":
		card, err := call(ctx, o, api.IntentShow, id)
		return []api.Card{card}, nil, cmp.Or(err, card.Waiting())
	}
	cards, err := call(ctx, o, api.IntentList, false)
	if err != nil {
		return nil, nil, err
	}
	chores, err := o.chores(ctx, false, isWaiting)
	return cards, chores, err
}

// Run approves the digest on the card that it printed, so what the owner read
// is what runs. Commands come first, and it stops after one approval of a
// change, since that makes the other cards stale.
func (c reviewCmd) Run(ctx context.Context, o *owner) error {
	cards, chores, err := c.waiting(ctx, o)
	switch n := len(cards) + len(chores); {
	case err != nil:
		return err
	case n == 0:
		return o.done(nil, nothingWaits)
	case o.yes && n > 1:
		return fault.New(fault.InvalidRequest, "%d proposals are waiting, and --yes answers for only one", n).
			WithHint("name it with --id")
	case o.yes && len(chores) > 0 && c.optional() == "":
		return fault.New(fault.InvalidRequest, "%s is waiting, and --yes answers for it only if it is named", chores[0].ID).
			WithHint("read it: garctl review %s", chores[0].ID)
	case len(cards) == 0 && (c.At != nil || c.WhenEmpty || c.Rehearse):
		return fault.New(fault.InvalidRequest, "%s can be neither scheduled nor rehearsed", chores[0].ID).
			WithHint("leave out --at, --when-empty and --rehearse")
	}

	for _, card := range chores {
		// A command that cannot run must not keep the owner from the change that would mend the server.
		if err := o.reviewChore(ctx, card); refused(err) && len(cards)+len(chores) > 1 {
			o.complain(fault.From(err))
		} else if err != nil {
			return err
		}
	}
	for _, card := range slices.Backward(cards) {
		terms := c.approval
		answer, err := terms.consider(ctx, o, card)
		if err != nil {
			return err
		}
		if answer == "later" {
			if timed, err := terms.askWhen(ctx, o); err != nil {
				return err
			} else if timed {
				answer = "yes"
			}
		}
		switch answer {
		case "yes":
			return terms.approve(ctx, o, card.ID, card.Digest)
		case "reject":
			if err := o.decide(ctx, api.IntentReject, target{ID: card.ID}, card.Digest); err != nil {
				return err
			}
		default:
			o.say("%s keeps waiting.", card.ID)
		}
	}
	return nil
}

// consider shows a card, and returns the owner's answer once that is not to rehearse it.
func (a *approval) consider(ctx context.Context, o *owner, card api.Card) (string, error) {
	if err := a.present(ctx, o, card); err != nil || o.yes {
		return "yes", err
	}
	for {
		answer, err := o.choose(ctx, "Approve?", "yes", "no", "later", "reject", tryOnClone)
		if err != nil || answer != tryOnClone {
			return answer, err
		}
		if _, err = o.rehearse(ctx, card.ID, true); refused(err) {
			o.complain(fault.From(err))
			continue
		} else if err != nil {
			return "", err
		}
		if card, err = call(ctx, o, api.IntentShow, card.ID); err != nil {
			return "", err
		}
		o.card(card)
	}
}

// heading begins a card. The agent's words come first and the facts last, so
// that no amount of words can push the facts off the screen.
func (t *terminal) heading(id, principal, author string, at time.Time, words string) {
	t.say("")
	if principal == session.Owner {
		t.say("%s, your own change", id)
	} else {
		t.say("%s, from %s (%s) at %s", id, principal, author, when(at))
		if words != "" {
			t.say("")
			t.say("The agent's own words, which nothing has checked:")
			t.quote(words)
		}
	}
	t.say("")
}

// card prints an intent.
func (t *terminal) card(card api.Card) {
	f := card.Frozen
	t.heading(card.ID, f.Principal, card.Author, f.CreatedAt, f.Request.Rationale)

	var rows table
	if r := f.Restore; r != nil {
		rows.add("Change", r)
		rows.add("  as of", when(r.TakenAt))
	} else if f.Server == nil && len(f.Changes) == 0 {
		rows.add("Change", describeChanges(f))
	}
	if f.Server != nil {
		rows.add("Change", describeJar(*f.Server))
		rows.add("  old jar", f.Target.Tuple.ServerJar)
		rows.add("  new jar", f.Server.SHA256)
	}
	for _, change := range f.Changes {
		rows.add("Change", change)
		if change.From != nil {
			rows.add("  old jar", change.From.SHA256)
		}
		if change.To != nil {
			rows.add("  new jar", change.To.SHA256)
			rows.add("  source", change.To.Source)
		}
	}
	dependents := "none"
	if len(f.Preflight.Dependents) > 0 {
		dependents = strings.Join(f.Preflight.Dependents, ", ")
	}
	rows.add("Dependents", dependents)
	for _, warning := range f.Preflight.Warnings {
		rows.add("Warning", warning)
	}
	rows.addRehearsals(card)
	downtime := "one restart, not measured yet"
	if card.DowntimeMS > 0 {
		downtime = "about " + seconds(card.DowntimeMS)
	}
	rows.add("Downtime", fmt.Sprintf("%s, after a warning of %d s to any players", downtime, card.CountdownMS/1000))
	rows.add("Rollback", "covers the whole folder: jars, plugin data and worlds,")
	rows.add("", "but no outside database")
	for _, db := range f.Preflight.Outside {
		rows.add("Warning", fmt.Sprintf("%s uses %s (%s), which a rollback will not cover.", db.Plugin, db.Kind, db.File))
		rows.add("", "Back it up first. If the change fails, you are asked what to do.")
	}
	if card.Status == intent.AwaitingApproval {
		rows.add("Expires", when(f.ExpiresAt))
	} else {
		rows.add("Status", card.Status)
	}
	rows.add("Digest", card.Digest)
	t.print(rows)
	t.say("")
}
