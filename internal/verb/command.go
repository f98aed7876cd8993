package verb

import (
	"regexp"
	"strings"

	"gar/internal/fault"
	"gar/internal/observe"
)

// before is the placeholder for the value that an undo restores.
const before = "before"

var placeholder = regexp.MustCompile(`\{([a-z][a-z0-9_]*)\}`)

// A Command is a verb with its arguments. It stands alone, so one that is
// stored means the same whatever becomes of the catalogue.
type Command struct {
	Verb Verb `json:"verb"`
	// Line is what the console is sent.
	Line string `json:"line"`
	// Reading is the value that it changes, if that can be read, and Expect what that becomes.
	Reading observe.ReadingName `json:"reading,omitzero"`
	Expect  string              `json:"expect,omitzero"`
	// Check keeps it once it holds. If it is zero, only the owner can.
	Check Check `json:"check,omitzero"`
	// Values are those of the arguments that were given.
	Values map[string]string `json:"values,omitempty"`
}

// A Check holds when a reading has a value.
type Check struct {
	Reading observe.ReadingName `json:"reading"`
	Want    string              `json:"want"`
}

func (v Verb) build(values map[string]string) (Command, error) {
	delete(values, "") // the literals
	c := Command{
		Verb: v, Values: values, Line: fill(v.Template, values),
		Reading: reading(v.Reading, values), Expect: fill(v.Sets, values),
		Check: Check{reading(v.Check.Reading, values), fill(v.Check.Is, values)},
	}
	if err := Permitted(c.Line); err != nil {
		return Command{}, err
	}
	return c, nil
}

// Undo returns the line that gives c's reading the value that it had earlier.
func (c Command) Undo(earlier string) (string, error) {
	template, found := c.Verb.UndoIf[earlier]
	if !found {
		template = c.Verb.Undo
	}
	if template == "" || !found && !c.Verb.restorable(earlier) {
		return "", fault.New(fault.RecoveryUnsafe, "%s has no undo from the value %s", c.Verb.Name, quote(earlier))
	}
	line := fill(strings.ReplaceAll(template, "{"+before+"}", earlier), c.Values)
	if err := Permitted(line); err != nil {
		return "", err
	}
	return line, nil
}

// link matches a URL, an IPv4 address, or what could be a domain name.
var link = regexp.MustCompile(`://|\d(?:\.\d+){3}|[\pL\pN\p{Cf}]\.[\pL\p{Cf}]{2}`)

// links reports whether c's text could send its readers elsewhere.
func (c Command) links() bool {
	for name, value := range c.Values {
		if c.Verb.Args[name].Type == Text && link.MatchString(value) {
			return true
		}
	}
	return false
}

var number = regexp.MustCompile(`^-?\d{1,18}(\.\d{1,18})?$`)

// restorable reports whether a value, which a plugin could have forged, is of
// the sort that v sets. A number may be outside the bounds that bind an agent.
func (v Verb) restorable(value string) bool {
	arg := Arg{Type: Word}
	if m := placeholder.FindStringSubmatch(v.Sets); m != nil {
		arg = v.Args[m[1]]
	}
	if (arg.Type == Integer || arg.Type == Word) && number.MatchString(value) {
		return true
	}
	_, ok := arg.read(value)
	return ok
}

// fill puts values in a template, in one pass, so that none is read as a placeholder.
func fill(template string, values map[string]string) string {
	filled := placeholder.ReplaceAllStringFunc(template, func(p string) string { return values[p[1:len(p)-1]] })
	return strings.Join(strings.Fields(filled), " ")
}

func reading(template string, values map[string]string) observe.ReadingName {
	kind, key, _ := strings.Cut(fill(template, values), " ")
	return observe.ReadingName{Kind: observe.ReadingKind(kind), Key: key}
}
