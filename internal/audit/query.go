package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
)

// A Span is the time from Since up to, but without, Until. A zero end is open.
type Span struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// ParseSpan reads both ends as people type them. Either may be empty. Each end
// takes in all that it names, so from "yesterday" until "yesterday" is that day.
func ParseSpan(since, until string, now time.Time) (s Span, _ error) {
	var sinceErr, untilErr error
	if since != "" {
		s.Since, _, sinceErr = ParseTime(since, now)
	}
	if until != "" {
		_, s.Until, untilErr = ParseTime(until, now)
	}
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return Span{}, err
	}
	if until != "" && !s.Since.Before(s.Until) {
		return Span{}, fault.New(fault.InvalidRequest, "--since must be before --until")
	}
	return s, nil
}

// Whole reports whether s leaves no time out.
func (s Span) Whole() bool { return s.Since.IsZero() && s.Until.IsZero() }

// Meets reports whether any time from earliest through latest is in s.
func (s Span) Meets(earliest, latest time.Time) bool {
	return !latest.Before(s.Since) && (s.Until.IsZero() || earliest.Before(s.Until))
}

// A Filter selects the records that meet all of its members. An empty one selects all.
type Filter struct {
	Span
	// Agents are principals, any of which will do.
	Agents   []string `json:"agents,omitzero"`
	Decision string   `json:"decision,omitzero"`
	Event    string   `json:"event,omitzero"`
	Intent   string   `json:"intent,omitzero"`
}

// Facts are what a Filter asks of a record, besides its time.
type Facts struct{ Agent, Decision, Event, Intent string }

// Terms returns a word for each fact. Case plays no part.
func (f Facts) Terms() []string {
	terms := []string{"agent=" + f.Agent, "decision=" + f.Decision, "event=" + f.Event, "intent=" + f.Intent}
	for i, term := range terms {
		terms[i] = strings.ToLower(term)
	}
	return slices.DeleteFunc(terms, func(term string) bool { return strings.Index(term, "=") == len(term)-1 })
}

// Needs returns the lists of terms that f stands for: it selects a record that has all of any one.
func (f Filter) Needs() (lists [][]string) {
	agents := f.Agents
	if len(agents) == 0 {
		agents = []string{""}
	}
	for _, agent := range agents {
		lists = append(lists, Facts{agent, f.Decision, f.Event, f.Intent}.Terms())
	}
	return lists
}
