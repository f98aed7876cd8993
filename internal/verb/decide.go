package verb

import (
	"fmt"

	"gar/internal/fault"
	"gar/internal/session"
)

// A Decision is what becomes of a command.
type Decision string

// The decisions.
const (
	Run Decision = "run"
	// Provisional runs it, and undoes it at its deadline unless it is kept.
	Provisional Decision = "provisional"
	// Hold freezes it for the owner to approve once.
	Hold Decision = "hold"
	Deny Decision = "deny"
)

// A Source is the rule that decided.
type Source string

// The sources, in the order in which they are asked.
const (
	// BySession is a session that has ended or is suspended.
	BySession   Source = "session"
	ByDenial    Source = "hard_denial"
	ByCatalogue Source = "catalogue"
	ByMode      Source = "mode"
	ByScope     Source = "scope"
	// ByGrant costs a use of the grant.
	ByGrant   Source = "grant"
	ByClass   Source = "class"
	ByReading Source = "reading"
)

// A Trace is a decision and how it came about.
type Trace struct {
	Decision Decision `json:"decision" jsonschema:"run, provisional, hold or deny"`
	Source   Source   `json:"source" jsonschema:"what decided: hard_denial, catalogue, mode, scope, grant, class or reading"`
	Verb     string   `json:"verb" jsonschema:"the verb that matched; empty if none did"`
	Class    Class    `json:"class,omitzero"`
	Reason   string   `json:"reason"`
	Next     string   `json:"next_step"`
	// Code is that of a denial.
	Code fault.Code `json:"code,omitzero"`
}

// Err returns the refusal of a command that is denied, and otherwise nil.
func (t Trace) Err() error {
	if t.Decision != Deny {
		return nil
	}
	return &fault.Error{Code: t.Code, Message: t.Reason, Hint: t.Next}
}

// Refused returns the trace of an error of [Catalogue.Match].
func Refused(err error) Trace {
	if fault.Is(err, fault.ScopeDenied) {
		return Trace{}.Denied(ByDenial, err)
	}
	return Trace{}.Denied(ByCatalogue, err)
}

// Facts are what a decision rests on besides the command.
type Facts struct {
	Scope session.Scope
	// Grant is the ID of a grant that covers the verb and has a use left, if there is one.
	Grant string
	// Before is the value of the command's reading, unless Unreadable says why none is known.
	Before, Unreadable string
}

// Decide says what becomes of a command. A harmless one needs no grant, so it never costs a use.
func Decide(c Command, f Facts) Trace {
	t := Trace{Verb: c.Verb.Name, Class: c.Verb.Class}
	if err := Permitted(c.Line); err != nil {
		return t.Denied(ByDenial, err)
	}
	if err := f.Scope.Mode.Acts(); err != nil {
		return t.Denied(ByMode, err)
	}
	if err := f.Scope.AllowVerb(t.Verb); err != nil {
		return t.Denied(ByScope, err)
	}
	const atOnce = "it runs at once, and stays"
	switch {
	case t.Class == Harmless && c.links():
		return t.held(ByClass, t.Verb+" is harmless only without a link or an address, which players would trust as the server's")
	case t.Class == Harmless:
		return t.decided(Run, ByClass, t.Verb+" is harmless", atOnce)
	case f.Grant != "":
		return t.decided(Run, ByGrant, fmt.Sprintf("the owner approved %s in advance, in %s", t.Verb, f.Grant), atOnce+"; that spends one use")
	case t.Class != Recoverable:
		return t.held(ByClass, fmt.Sprintf("%s is %s", t.Verb, t.Class))
	case c.Verb.Reading == "":
		return t.held(ByReading, t.Verb+" has no reading, so there is no earlier value to restore")
	case f.Unreadable != "":
		return t.held(ByReading, "the earlier value cannot be read: "+f.Unreadable)
	}
	if _, err := c.Undo(f.Before); err != nil {
		return t.held(ByReading, err.Error())
	}
	return t.provisional(c.Verb)
}

// Outlook is [Decide] where there is no server to read: it assumes no grant,
// and an earlier value that can be restored.
func (v Verb) Outlook(scope session.Scope) Trace {
	t := Decide(Command{Verb: v, Line: v.Template}, Facts{Scope: scope, Unreadable: "there is no server"})
	if t.Source == ByReading && v.Reading != "" {
		t = t.provisional(v)
		t.Reason += ", provided that its earlier value can be read"
	}
	return t
}

// Widest returns the scope that lists every verb.
func Widest() session.Scope {
	return session.Scope{Capabilities: []session.Capability{session.Operate}, Verbs: []string{session.AllVerbs}}
}

func (t Trace) decided(d Decision, by Source, reason, next string) Trace {
	t.Decision, t.Source, t.Reason, t.Next = d, by, reason, next
	return t
}

// Denied returns t as the refusal err.
func (t Trace) Denied(by Source, err error) Trace {
	f := fault.From(err)
	t.Code = f.Code
	return t.decided(Deny, by, f.Message, f.Hint)
}

func (t Trace) held(by Source, reason string) Trace {
	return t.decided(Hold, by, reason, "it waits until the owner approves it, once, with: garctl review")
}

func (t Trace) provisional(v Verb) Trace {
	unless := ""
	if v.Check != (Condition{}) {
		unless = "its check passes or "
	}
	deadline, _ := v.Deadline.MarshalText() // it cannot fail
	return t.decided(Provisional, ByClass, t.Verb+" is recoverable",
		fmt.Sprintf("it runs at once, and is undone after %s unless %sthe owner keeps it with: garctl provisional confirm", deadline, unless))
}
