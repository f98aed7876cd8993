package ctl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"gar/internal/evidence"
	"gar/internal/inert"
)

// record prints r on one line. Like all in this file, it shows only hashed members.
func (t *terminal) record(r evidence.Record) {
	e := r.Event
	about := e.ResourceID
	if e.TraceID != "" && e.TraceID != about {
		about = words(e.TraceID, about)
	}
	t.say("%s", words(
		fmt.Sprintf("%6d  %s  %-9s ", r.Seq, r.Timestamp.Local().Format(time.DateTime), cmp.Or(e.AgentID, "-")),
		r.EventName, e.Action, about, outcomeOf(e), ifAny("(%s)", e.Risk)))
}

func outcomeOf(e evidence.Event) string { return ifAny("-> %s", words(e.Decision, e.ReasonCode)) }

func ifAny(format, text string) string {
	if text == "" {
		return ""
	}
	return fmt.Sprintf(format, text)
}

func words(parts ...string) string {
	return strings.TrimRight(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "), " ")
}

// A timeline tells the records of one intent as a story.
type timeline struct {
	*terminal
	date string
	// change is what the intent changes, which is told once.
	change string
	// looks counts the calls by which an agent only asked how it was going.
	looks int
}

func (tl *timeline) add(r evidence.Record) {
	e, at := r.Event, r.Timestamp.Local()
	if r.EventName == "tool.call" && e.Decision == "allow" && strings.HasPrefix(e.Action, "get_") {
		tl.looks++
		return
	}
	if tl.date == "" {
		tl.say("%s", words(e.TraceID, ifAny("with the digest %s", e.DecisionID)))
	}
	if date := at.Format("Monday, 2006-01-02 (MST)"); date != tl.date {
		tl.date = date
		tl.say("%s", date)
	}
	tl.say("%s", words(fmt.Sprintf("%6d  %s  %-9s ", r.Seq, at.Format("15:04:05.000"), cmp.Or(e.AgentID, "-")), happening(r)))

	detail := e.Risk
	if r.EventName == "intent" && tl.change == "" {
		tl.change = detail
	} else if r.EventName == "intent" {
		detail = strings.TrimSuffix(strings.TrimSuffix(detail, tl.change), ": ")
	}
	const width = 72 // which keeps a hash on one line
	for part := range strings.SplitSeq(detail, "; ") {
		for _, line := range inert.Wrap(part, width) {
			tl.say("        %s", line)
		}
	}
}

func (tl *timeline) end(intent string) {
	if tl.looks > 0 {
		tl.say("Calls that only looked: %d. To list them: garctl audit show --intent %s --event tool.call", tl.looks, intent)
	}
}

// happening says what r is within its intent's story.
func happening(r evidence.Record) string {
	e := r.Event
	switch r.EventName {
	case "intent":
		return words(e.Action, outcomeOf(e))
	case "operation.step":
		return words(e.ResourceID, e.Action, outcomeOf(e))
	case "void":
		return "record " + e.ResourceID + " did not take effect"
	}
	return words(r.EventName, e.Action, e.ResourceID, outcomeOf(e))
}
