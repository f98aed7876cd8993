package tool

import (
	"gar/internal/session"
	"gar/internal/verb"
)

// ListVerbs is the tool of the capability operate that says what the others take.
const ListVerbs Tool[Cursor, Verbs] = "list_verbs"

func verbTools() []Description {
	return []Description{
		ListVerbs.describe("Console commands",
			"The console commands in this session's scope: how each is typed, what its arguments may be, and what becomes of it without a grant. "+
				"Anything else is refused. Follow next_cursor until it is empty."),
	}
}

// Verbs are a page of those in a session's scope, by name.
type Verbs struct {
	Verbs      []Verb `json:"verbs"`
	NextCursor string `json:"next_cursor"`
}

// A Verb is what an agent needs to use one.
type Verb struct {
	Name      string            `json:"name"`
	About     string            `json:"about,omitzero"`
	Usage     string            `json:"usage" jsonschema:"how it is typed; what is in square brackets may be left out"`
	Arguments map[string]string `json:"arguments,omitempty" jsonschema:"what each may be"`
	Class     verb.Class        `json:"class" jsonschema:"harmless, recoverable, irreversible or unclassified"`
	Decision  verb.Decision     `json:"decision" jsonschema:"without a grant: run, provisional, hold or deny; a provisional one is held too while its earlier value cannot be read"`
	Next      string            `json:"next_step"`
	Origin    verb.Origin       `json:"origin" jsonschema:"shipped or owner"`
}

// VerbOf returns what a session is told of a verb.
func VerbOf(v verb.Verb, scope session.Scope) Verb {
	t := v.Outlook(scope)
	view := Verb{
		Name: v.Name, About: v.About, Usage: v.Usage(), Arguments: map[string]string{},
		Class: v.Class, Decision: t.Decision, Next: t.Next, Origin: v.Origin,
	}
	for name, arg := range v.Args {
		view.Arguments[name] = arg.String()
	}
	return view
}
