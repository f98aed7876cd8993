package verb

import (
	"cmp"
	_ "embed" // for the shipped verbs
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"gar/internal/inert"
	"gar/internal/session"
	"gar/internal/settings"
)

const (
	format          = 1
	defaultDeadline = 10 * time.Minute
)

//go:embed shipped.toml
var shippedFile string

// Template is the owner's file before they have edited it.
//
//go:embed template.toml
var Template string

type file struct {
	Format int `toml:"format"`
	// Deadline is that of every verb without its own.
	Deadline *settings.Duration `toml:"deadline"`
	// Disable names shipped verbs, or groups of them.
	Disable []string `toml:"disable"`
	Verbs   []Verb   `toml:"verb"`
}

var shipped = sync.OnceValue(func() Catalogue {
	c, err := Catalogue{}.with(shippedFile, FromGAR)
	if err != nil {
		panic(err)
	}
	return c
})

// Shipped returns the catalogue of an owner who has no verbs of their own.
func Shipped() Catalogue { return shipped() }

// Parse returns the shipped verbs as the owner's file changes and adds to
// them. An error names the line that is at fault.
func Parse(data []byte) (Catalogue, error) {
	if len(data) > settings.MaxFile {
		return Catalogue{}, fmt.Errorf("it is larger than %d KiB", settings.MaxFile>>10)
	}
	return Shipped().with(settings.Text(data), FromOwner)
}

// with returns c with the verbs of a file, each of which replaces any of its name.
func (c Catalogue) with(text string, origin Origin) (Catalogue, error) {
	f, at, err := decode(text)
	if err != nil {
		return Catalogue{}, err
	}
	deadline := *cmp.Or(f.Deadline, &settings.Duration{Duration: defaultDeadline})
	if err := checkDeadline(deadline.Duration); err != nil {
		return Catalogue{}, at.errorf(top, "deadline", "deadline: %v", err)
	}
	for _, name := range f.Disable {
		if !c.Has(name) {
			return Catalogue{}, at.errorf(top, "disable", "disable: no shipped verb is named %s", quote(name))
		}
	}

	var next Catalogue
	for _, v := range c.verbs {
		replaced := slices.ContainsFunc(f.Verbs, func(own Verb) bool { return own.Name == v.Name })
		if !replaced && !session.NamesVerb(f.Disable, v.Name) {
			if v.Class == Recoverable {
				v.Deadline = deadline
			}
			next.verbs = append(next.verbs, v)
		}
	}
	for i, v := range f.Verbs {
		v = v.tidied()
		v.Origin, v.Deadline = origin, cmp.Or(v.Deadline, deadline)
		m := v.check()
		if m == nil {
			m = next.admits(v)
		}
		if m != nil {
			return Catalogue{}, at.errorf(i, m.key, "verb %s: %s: %v", quote(v.Name), inert.Clip(m.key, 64), m.cause)
		}
		if v.Class != Recoverable {
			v.Deadline = settings.Duration{}
		}
		next.verbs = append(next.verbs, v)
	}
	return next, nil
}

// Has reports whether a name, or a group's, is that of any verb.
func (c Catalogue) Has(name string) bool {
	return slices.ContainsFunc(c.verbs, func(v Verb) bool { return session.NamesVerb([]string{name}, v.Name) })
}

// tidied fills in what v may leave out, and drops the slashes that an admin types.
func (v Verb) tidied() Verb {
	tidy := func(line string) string { return strings.TrimPrefix(strings.Trim(line, " "), "/") }
	v.Class, v.Template, v.Undo = cmp.Or(v.Class, Unclassified), tidy(v.Template), tidy(v.Undo)
	for value, line := range v.UndoIf {
		v.UndoIf[value] = tidy(line)
	}
	return v
}

// admits returns nil if there is room in c for v, and no command would match it and another.
func (c Catalogue) admits(v Verb) *mistake {
	if len(c.verbs) >= maxVerbs {
		return &mistake{"name", fmt.Errorf("a catalogue has at most %d verbs", maxVerbs)}
	}
	if _, taken := c.Find(v.Name); taken {
		return &mistake{"name", errors.New("an earlier verb has that name")}
	}
	slots := v.slots()
	for _, other := range c.verbs {
		if both, found := overlap(slots, other.slots()); found {
			return &mistake{"command", fmt.Errorf("%s would match both this and %s; narrow one, or replace that by taking its name", quote(both), other.Name)}
		}
	}
	return nil
}

func decode(text string) (f file, at positions, err error) {
	err = toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return f, nil, fmt.Errorf("line %d: there is no key %s", line, quote(strings.Join(unknown.Errors[0].Key(), ".")))
	}
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return f, nil, fmt.Errorf("line %d: %w", line, explain(bad, strings.Split(text+"\n", "\n")[line-1]))
	}
	if err != nil {
		return f, nil, err
	}
	at = locate(text)
	if f.Format != format {
		return f, nil, at.errorf(top, "format", "the file must begin with format = %d, the only one that this release reads", format)
	}
	return f, at, nil
}

// explain words an error of the decoder for whoever wrote the line.
func explain(bad *toml.DecodeError, line string) error {
	if cause := settings.Unseen(line); cause != nil {
		return cause
	}
	if strings.Contains(bad.Error(), "cannot decode") || strings.Contains(bad.Error(), "cannot store") {
		return fmt.Errorf(`%s has the wrong kind of value; write text as "true", a number as 5, a list as ["a"], and each verb under [[verb]]`,
			quote(strings.Join(bad.Key(), ".")))
	}
	return errors.New(inert.Clip(strings.TrimPrefix(bad.Error(), "toml: "), 200))
}
