package verb

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"gar/internal/inert"
	"gar/internal/session"
)

// Limits on a catalogue.
const (
	maxVerbs    = 200
	maxWords    = 16
	maxChoices  = 100
	maxAbout    = 200
	minDeadline = time.Second
	maxDeadline = 7 * 24 * time.Hour
)

var commandName = regexp.MustCompile(`^\w[\w:.-]*$`)

// A mistake is what is wrong with a key of a verb.
type mistake struct {
	key   string
	cause error
}

// check returns the first thing that is wrong with v, or nil.
func (v Verb) check() *mistake {
	for _, name := range slices.Sorted(maps.Keys(v.Args)) {
		if err := v.checkArg(name); err != nil {
			return &mistake{"args." + name, err}
		}
	}
	for _, step := range []struct {
		key   string
		check func() error
	}{
		{"name", func() error {
			return need(session.ValidVerb(v.Name), "it must be up to 64 small letters, digits, dots, dashes and underscores, as in warp.set")
		}},
		{"about", func() error {
			return need(v.About == inert.Clip(v.About, maxAbout), "it must be one line of plain text, of at most %d bytes", maxAbout)
		}},
		{"command", v.checkTemplate},
		{"class", v.checkClass},
		{"reading", func() error { return v.checkReading(v.Reading) }},
		{"sets", func() error { return v.checkValue(v.Sets, v.Reading) }},
		{"check", func() error {
			if err := v.checkReading(v.Check.Reading); err != nil {
				return err
			}
			return v.checkValue(v.Check.Is, v.Check.Reading)
		}},
		{"undo", func() error { return v.checkUndo(v.Undo) }},
		{"deadline", func() error { return checkDeadline(v.Deadline.Duration) }},
	} {
		if err := step.check(); err != nil {
			return &mistake{step.key, err}
		}
	}
	for _, value := range slices.Sorted(maps.Keys(v.UndoIf)) {
		if err := v.checkLine(v.UndoIf[value]); err != nil {
			return &mistake{"undo_if." + value, err}
		}
	}
	return nil
}

func need(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func checkDeadline(d time.Duration) error {
	return need(minDeadline <= d && d <= maxDeadline, `it must be between "1s" and "7d"`)
}

func (v Verb) checkArg(name string) error {
	switch p := "{" + name + "}"; {
	case name == before || placeholder.FindString(p) != p:
		return errors.New("an argument's name is small letters, digits and underscores, and is not before")
	case strings.Count(v.Template, p) != 1:
		return fmt.Errorf("the command must have %s exactly once", p)
	}
	return v.Args[name].check()
}

func (v Verb) checkTemplate() error {
	if err := v.checkWords(v.Template); err != nil {
		return err
	}
	slots := v.slots()
	for i, s := range slots {
		if _, known := v.Args[s.name]; s.name != "" && !known {
			return fmt.Errorf(`{%s} has no type; add a line such as args.%[1]s = { type = "word" }`, s.name)
		}
		if last := i == len(slots)-1; !last && s.Type == Text {
			return fmt.Errorf("{%s} is text, which takes the rest of the command, so it must come last", s.name)
		} else if !last && s.Optional && !slots[i+1].Optional {
			return fmt.Errorf("{%s} is optional, so all that follows it must be", s.name)
		}
	}
	return v.checkDenials(v.Template)
}

// checkWords returns nil if a line's template names its command, and keeps each argument to a word of its own.
func (v Verb) checkWords(template string) error {
	words := strings.Fields(template)
	switch {
	case len(words) == 0 || len(words) > maxWords:
		return fmt.Errorf(`it must have 1 to %d words, as in "warp {name}"`, maxWords)
	case !commandName.MatchString(strings.TrimPrefix(words[0], vanilla)):
		return errors.New("it must begin with a command's name, and not with an argument")
	}
	for _, word := range words {
		if strings.ContainsAny(word, "{}") && placeholder.FindString(word) != word {
			return fmt.Errorf("in %s, an argument must be a word of its own, in small letters, as in {player}", quote(word))
		}
	}
	return nil
}

// checkDenials tries a template with each listed value of each argument.
func (v Verb) checkDenials(template string) error {
	values := v.sample()
	if err := Permitted(placeholder.ReplaceAllString(template, "x")); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(v.Args)) {
		for _, values[name] = range v.Args[name].samples() {
			if err := Permitted(fill(template, values)); err != nil {
				return err
			}
		}
	}
	return nil
}

// sample returns a value for each argument.
func (v Verb) sample() map[string]string {
	values := map[string]string{}
	for name, arg := range v.Args {
		values[name] = arg.samples()[0]
	}
	return values
}

func (v Verb) checkClass() error {
	undoes := v.Undo != "" || len(v.UndoIf) > 0
	switch {
	case !slices.Contains([]Class{Harmless, Recoverable, Irreversible, Unclassified}, v.Class):
		return errors.New("it must be harmless, recoverable, irreversible or unclassified")
	case v.Class != Recoverable && (undoes || v.Reading != "" || v.Check != Condition{}):
		return errors.New("only a recoverable verb has a reading, a check or an undo")
	case v.Reading != "" && !undoes:
		return errors.New("a recoverable verb with a reading needs undo or undo_if")
	}
	return nil
}

// checkUses returns nil if a template other than the command's has only
// arguments that are always given, and are one word.
func (v Verb) checkUses(template string, also ...string) error {
	for _, m := range placeholder.FindAllStringSubmatch(template, -1) {
		if arg, known := v.Args[m[1]]; !slices.Contains(also, m[1]) && (!known || arg.Optional || arg.Type == Text) {
			return fmt.Errorf("%s must be an argument of the command, and neither text nor optional", m[0])
		}
	}
	return nil
}

func (v Verb) checkReading(template string) error {
	if err := v.checkUses(template); err != nil || template == "" {
		return err
	}
	if kind, _, _ := strings.Cut(template, " "); placeholder.MatchString(kind) {
		return errors.New("the kind of a reading cannot be an argument")
	}
	return reading(template, v.sample()).Check()
}

func (v Verb) checkValue(template, reading string) error {
	switch {
	case (template == "") != (reading == ""):
		return errors.New("a reading and its value go together")
	case template != "" && placeholder.FindString(template) != template && !plainWord.MatchString(template) && !number.MatchString(template):
		return errors.New("a reading's value is one word, or one argument")
	}
	return v.checkUses(template)
}

func (v Verb) checkUndo(template string) error {
	if template == "" {
		return nil
	}
	if err := v.checkLine(template); err != nil {
		return err
	}
	return need(v.Reading == "" || strings.Contains(template, "{"+before+"}"),
		"it must restore {before}; for one line to each earlier value, use undo_if.true and undo_if.false")
}

// checkLine checks the template of an undo.
func (v Verb) checkLine(template string) error {
	if err := v.checkWords(template); err != nil {
		return err
	}
	if err := v.checkUses(template, before); err != nil {
		return err
	}
	return v.checkDenials(template)
}

// overlap returns a command that both slots match, if there is one.
func overlap(a, b []slot) (string, bool) {
	var words []string
	ends := func(slots []slot, i int) bool {
		return i >= len(slots) || slots[i].Optional
	}
	for i := 0; !ends(a, i) || !ends(b, i); i++ {
		x, inA := slotAt(a, i)
		y, inB := slotAt(b, i)
		if !inA || !inB {
			return "", false
		}
		word, ok := x.shared(y)
		if !ok {
			return "", false
		}
		words = append(words, word)
	}
	return strings.Join(words, " "), true
}

// slotAt returns what the word at i must be, if there may be one.
func slotAt(slots []slot, i int) (Arg, bool) {
	s := slots[min(i, len(slots)-1)]
	return s.Arg, i < len(slots) || s.Type == Text
}
