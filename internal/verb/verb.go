// Package verb says which console commands an agent can ask for, builds their
// lines, and decides what becomes of each.
//
// Nothing that an agent types reaches the console as it was typed. It picks a
// [Verb] and gives values of that verb's types, and the line is built from
// those and the verb's template.
package verb

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"gar/internal/settings"
)

// A Class is the worst that a verb can do.
type Class string

// The classes.
const (
	// Harmless changes nothing that anyone would want back.
	Harmless Class = "harmless"
	// Recoverable changes one value, which the verb's undo can put back.
	Recoverable  Class = "recoverable"
	Irreversible Class = "irreversible"
	Unclassified Class = "unclassified"
)

// An Origin is who defined a verb.
type Origin string

// The origins.
const (
	FromGAR   Origin = "shipped"
	FromOwner Origin = "owner"
)

// A Verb is one form of one command. In its templates, {name} stands for an argument.
type Verb struct {
	Name     string         `json:"name" toml:"name"`
	About    string         `json:"about,omitzero" toml:"about"`
	Template string         `json:"command" toml:"command"`
	Class    Class          `json:"class" toml:"class"`
	Args     map[string]Arg `json:"args,omitempty" toml:"args"`

	// Reading is the kind and key of the value that the verb changes, and Sets
	// what that value becomes.
	Reading string `json:"reading,omitzero" toml:"reading"`
	Sets    string `json:"sets,omitzero" toml:"sets"`
	// UndoIf restores each earlier value that it has, and Undo any other, as {before}.
	Undo   string            `json:"undo,omitzero" toml:"undo"`
	UndoIf map[string]string `json:"undo_if,omitempty" toml:"undo_if"`
	// Check keeps a provisional command. Without one, only the owner can.
	Check Condition `json:"check,omitzero" toml:"check"`
	// Deadline is how long a provisional command has to be kept.
	Deadline settings.Duration `json:"deadline,omitzero" toml:"deadline"`

	Origin Origin `json:"origin" toml:"-"`
}

// A Condition is the templates of a reading and of the value that it should have.
type Condition struct {
	Reading string `json:"reading" toml:"reading"`
	Is      string `json:"is" toml:"is"`
}

// Digest changes with anything that changes what v does, so that an approval
// of a verb is not one of whatever later takes its name.
func (v Verb) Digest() string {
	v.About, v.Origin, v.Deadline = "", "", settings.Duration{}
	encoded, _ := json.Marshal(v, json.Deterministic(true)) // it was read from TOML, which is UTF-8
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

// Usage returns the command as a manual would give it: kick <player> [<reason>].
func (v Verb) Usage() string {
	var words []string
	for _, s := range v.slots() {
		switch {
		case s.name == "":
			words = append(words, s.Values[0])
		case s.Optional:
			words = append(words, "[<"+s.name+">]")
		default:
			words = append(words, "<"+s.name+">")
		}
	}
	return strings.Join(words, " ")
}

// A slot is a word of a template. A literal has no name, and is a choice of one.
type slot struct {
	name string
	Arg
}

// vanilla is the namespace of the game's own commands.
const vanilla = "minecraft:"

// slots returns what is typed for v, which is without the game's namespace.
func (v Verb) slots() []slot {
	var slots []slot
	for word := range strings.FieldsSeq(strings.TrimPrefix(v.Template, vanilla)) {
		if m := placeholder.FindStringSubmatch(word); m != nil {
			slots = append(slots, slot{m[1], v.Args[m[1]]})
		} else {
			slots = append(slots, slot{Arg: Arg{Type: Choice, Values: []string{word}}})
		}
	}
	return slots
}

// A Catalogue is verbs of which no two match the same command. The zero value has none.
type Catalogue struct{ verbs []Verb }

// Verbs returns every verb, by name.
func (c Catalogue) Verbs() []Verb {
	return slices.SortedFunc(slices.Values(c.verbs), func(a, b Verb) int { return cmp.Compare(a.Name, b.Name) })
}

// Find returns the verb of a name.
func (c Catalogue) Find(name string) (Verb, bool) {
	if i := slices.IndexFunc(c.verbs, func(v Verb) bool { return v.Name == name }); i >= 0 {
		return c.verbs[i], true
	}
	return Verb{}, false
}
