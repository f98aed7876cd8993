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
	"gar/internal/inert"
	"gar/internal/intent"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
	"gar/internal/verdict"
)

// How much of a result a card shows.
const (
	filesOnCard  = 8
	errorsOnCard = 3
)

var verdictMeanings = map[rehearsal.Verdict]string{
	rehearsal.Pass:         "it verified on a clone",
	rehearsal.Partial:      "it verified on a clone, but some other plugins need a network",
	rehearsal.NotChecked:   "it needs a network, so a clone cannot tell",
	rehearsal.Inconclusive: "the clone leaves doubt",
	rehearsal.Fail:         "it failed on a clone",
}

type intentRehearseCmd struct {
	target
	Again  bool `help:"Rehearse it anew, even if there is a recent result."`
	NoWait bool `help:"Return once the rehearsal is queued."`
}

func (c intentRehearseCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	r, err := call(ctx, o, api.RehearsalBegin, tool.Rehearse{IntentID: id, Again: c.Again})
	if err != nil {
		return err
	}
	if c.NoWait {
		return o.result(r, fmt.Sprintf("%s is %s. To watch: garctl intent rehearsal show --follow %[1]s", r.ID, r.Status))
	}
	return o.followRehearsal(ctx, r)
}

type rehearsalCmd struct {
	List   rehearsalListCmd   `cmd:"" help:"List the latest rehearsals, yours and the agents'."`
	Show   rehearsalShowCmd   `cmd:"" help:"Show all that a rehearsal found."`
	Log    rehearsalLogCmd    `cmd:"" help:"Print what its clone logged."`
	Cancel rehearsalCancelCmd `cmd:"" help:"End one, and free its slot."`
}

type rehearsalListCmd struct{}

func (rehearsalListCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.RehearsalList, rpc.None{}, func(list []api.Rehearsal) {
		var rows table
		for _, r := range list {
			rows.add(r.ID, r.IntentID, r.Principal, when(r.AskedAt), strings.TrimSpace(r.Outcome()+" "+howFar(r)))
		}
		o.list("ID INTENT FOR ASKED OUTCOME", rows, "Nothing has been rehearsed.")
	})
}

type rehearsalShowCmd struct {
	target
	Follow bool `help:"Wait until it has ended."`
}

func (c rehearsalShowCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	if !c.Follow {
		return show(ctx, o, api.RehearsalWatch, api.Sighting{ID: id}, o.rehearsal)
	}
	r, err := call(ctx, o, api.RehearsalWatch, api.Sighting{ID: id})
	if err != nil {
		return err
	}
	return o.followRehearsal(ctx, r)
}

type rehearsalLogCmd struct {
	target
	Unchanged bool `help:"Print the log of the start before the change."`
}

func (c rehearsalLogCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return show(ctx, o, api.RehearsalLogs, id, func(logs rehearsal.Logs) {
		lines := logs.Changed
		if c.Unchanged {
			lines = logs.Unchanged
		} else if len(lines) == 0 {
			o.say("The clone logged nothing with the change. For the start before it: garctl intent rehearsal log --unchanged %s", id)
		}
		for _, line := range lines {
			o.say("%s", line)
		}
	})
}

type rehearsalCancelCmd struct {
	target
}

func (c rehearsalCancelCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return show(ctx, o, api.RehearsalCancel, id, func(r api.Rehearsal) { o.say("%s is %s.", r.ID, r.Status) })
}

// awaitRehearsal says how far r is until it has ended.
func (o *owner) awaitRehearsal(ctx context.Context, r api.Rehearsal) (_ api.Rehearsal, err error) {
	for said := (api.Sighting{}); err == nil && r.Status.Active(); r, err = patiently(ctx, o, api.RehearsalWatch, said) {
		if r.Sighting() != said {
			o.say("%s: %s", r.ID, howFar(r))
		}
		said = r.Sighting()
	}
	return r, err
}

// followRehearsal prints r once it has ended, and fails unless it speaks for the change.
func (o *owner) followRehearsal(ctx context.Context, r api.Rehearsal) error {
	r, err := o.awaitRehearsal(ctx, r)
	switch {
	case err != nil:
		return err
	case o.json:
		err = o.printJSON(r)
	default:
		o.rehearsal(r)
	}
	if err == nil && !passed(r.Run) {
		return errUndone
	}
	return err
}

// rehearse returns a rehearsal of an intent that has ended. Unless again is set, a recent one will do.
func (o *owner) rehearse(ctx context.Context, id string, again bool) (api.Rehearsal, error) {
	r, err := call(ctx, o, api.RehearsalBegin, tool.Rehearse{IntentID: id, Again: again})
	if err != nil {
		return r, err
	}
	return o.awaitRehearsal(ctx, r)
}

// mustPass returns nil if a rehearsal speaks for an intent.
func (o *owner) mustPass(ctx context.Context, id string) error {
	r, err := o.rehearse(ctx, id, false)
	if err != nil || passed(r.Run) {
		return err
	}
	return fault.New(fault.VerificationFailed, "%s ended %s, so nothing was changed", r.ID, r.Outcome()).
		WithHint("garctl intent rehearsal show %s; to go on all the same, leave out --rehearse", r.ID)
}

func passed(r rehearsal.Run) bool { return r.Result != nil && r.Result.Verdict.Good() }

func howFar(r api.Rehearsal) string {
	if r.Position > 0 {
		return fmt.Sprintf("number %d in the queue", r.Position)
	}
	return string(r.Phase)
}

// rehearsal prints all that is known of r.
func (t *terminal) rehearsal(r api.Rehearsal) {
	t.say("%s, for %s, asked at %s.", r.Run, r.Principal, when(r.AskedAt))
	var rows table
	if r.Result == nil {
		rows.add("Status", strings.TrimSpace(string(r.Status)+" "+howFar(r)))
	} else {
		t.findings(r.Result.NewErrors)
		rows.addResult(r.Run, rehearsal.MaxFiles, 0)
		rows.addAll("Checked", r.Result.Checked)
		rows.addAll("Not checked", r.Result.NotChecked)
	}
	if f := r.Failure; f != nil {
		rows.addAll("Why", slices.DeleteFunc([]string{f.Message, f.Hint}, func(s string) bool { return s == "" }))
	}
	rows.add("Digest", r.Digest)
	t.print(rows)
}

// addRehearsals adds the latest result of a card's, and the outcome of any other
// run, so that a good result cannot hide a bad one.
func (tb *table) addRehearsals(card api.Card) {
	if !rehearsal.Suits(card.Frozen) {
		return
	}
	latest := slices.IndexFunc(card.Rehearsals, func(r rehearsal.Run) bool { return r.Result != nil })
	switch {
	case latest >= 0:
		tb.addResult(card.Rehearsals[latest], filesOnCard, errorsOnCard)
	case card.Status == intent.AwaitingApproval && card.Frozen.Principal != session.Owner:
		tb.add("Rehearsal", "none; to try it on a clone: garctl intent rehearse --id "+card.ID)
	default:
		tb.add("Rehearsal", "none")
	}
	for n, r := range card.Rehearsals {
		if n != latest && r.Failure != nil {
			tb.add("  also", fmt.Sprintf("%s: %s, %s", r.ID, r.Status, r.Failure.Message))
		} else if n != latest {
			tb.add("  also", r.ID+": "+r.Outcome())
		}
	}
}

// addResult adds the result of r, naming so many of its files and errors.
func (tb *table) addResult(r rehearsal.Run, files, errors int) {
	result := r.Result
	tb.add("Rehearsal", fmt.Sprintf("%s: %s (%s, %s)", result.Verdict, verdictMeanings[result.Verdict], r.ID, when(r.StartedAt)))
	if r.Old(time.Now()) {
		tb.add("  old", "the server's data has moved on since: garctl intent rehearse --id "+r.IntentID)
	}
	tb.addAll("  problem", result.Problems)
	for _, u := range result.Unchecked {
		tb.add("  not checked", fmt.Sprintf("%s: %s", u.Plugin, u.Reason))
	}
	took := func(ms int64) string {
		if ms == 0 {
			return "never ready"
		}
		return seconds(ms)
	}
	tb.add("  start", took(result.StartBeforeMS)+" unchanged, "+took(result.StartAfterMS)+" with the change")

	if n := len(result.NewErrors); n < verdict.MaxNewErrors {
		tb.add("  new errors", n)
	} else {
		tb.add("  new errors", fmt.Sprint(n, " or more"))
	}
	for _, f := range result.NewErrors[:min(len(result.NewErrors), errors)] {
		tb.add("", "| "+inert.Clip(cmp.Or(f.Plugin, "the server")+": "+cmp.Or(f.Cause, f.Message), 160))
	}
	count := fmt.Sprintf("%d changed in plugins/", result.Files.Total())
	if !result.Files.Complete {
		count += ", and not all could be compared"
	}
	tb.add("  files", count)
	shown := result.Files.First[:min(len(result.Files.First), files)]
	for _, f := range shown {
		tb.add("", fmt.Sprintf("| %s %s", f.Fate, f.Path))
	}
	if more := result.Files.Total() - len(shown); more > 0 {
		tb.add("", fmt.Sprintf("and %d more", more))
	}
}
