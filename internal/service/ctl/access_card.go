package ctl

import (
	"fmt"
	"strings"

	"gar/internal/api"
	"gar/internal/chore"
)

func describeChore(card api.Chore) string {
	switch {
	case card.Undo != nil:
		return fmt.Sprintf("%s (was %s)", card.Frozen.Line, card.Undo.Before)
	case card.IsCommand():
		return card.Frozen.Line
	case card.Status == chore.Granted:
		return strings.Join(card.VerbNames(), ", ") + ": " + card.Terms()
	}
	return strings.Join(card.VerbNames(), ", ")
}

// choreCard prints a command or a request for access. A command's arguments are
// the agent's too, so its line is quoted like its words.
func (t *terminal) choreCard(card api.Chore) {
	f := card.Frozen
	t.heading(card.ID, f.Principal, card.Author, f.CreatedAt, f.Ask.Rationale)
	if card.IsCommand() {
		t.say("The line for the console:")
		t.quote(f.Line)
		t.say("")
	}

	var rows table
	for _, v := range f.Verbs {
		rows.add("Verb", fmt.Sprintf("%s, %s: %s", v.Name, v.Class, v.Usage))
		if v.About != "" {
			rows.add("", v.About)
		}
	}
	if card.IsCommand() {
		rows.add("Decision", fmt.Sprintf("%s: %s", card.Trace.Decision, card.Trace.Reason))
	} else {
		rows.add("A grant", "runs these with any arguments, unasked, and nothing undoes them")
	}
	if card.Undo != nil {
		rows.add("Undo", card.Undo.Line)
	}
	if card.Status == chore.Waiting {
		rows.add("Expires", when(card.Deadline.Time()))
	} else {
		rows.add("Status", standing(card))
	}
	rows.add("Digest", card.Digest)
	t.print(rows)
	t.choreOutput(card)
	t.say("")
}

func standing(card api.Chore) string {
	switch {
	case card.Status == chore.Granted:
		return fmt.Sprintf("%s until %s, %s", card.Status, when(card.Deadline.Time()), card.Terms())
	case card.Status == chore.Undoing:
		return fmt.Sprintf("%s: %s; that ends once the server is ready and shows the earlier value", card.Status, card.Why)
	case card.Why != "":
		return fmt.Sprintf("%s: %s", card.Status, card.Why)
	}
	return string(card.Status)
}

func (t *terminal) choreOutcome(card api.Chore) {
	if t.say("%s is %s.", card.ID, standing(card)); card.Status == chore.Sent {
		t.choreOutput(card)
	}
}

func (t *terminal) choreOutput(card api.Chore) {
	if card.Output == nil || len(card.Output.Lines) == 0 {
		return
	}
	t.say("The console then printed:")
	for _, line := range card.Output.Lines {
		t.quote(line)
	}
}
