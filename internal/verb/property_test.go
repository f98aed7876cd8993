package verb

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// secondCommand is written apart from the denials: it finds what would end a
// line for Java or a terminal, turn it around, or be expanded by the game.
var secondCommand = regexp.MustCompile(`[\x00-\x1f\x7f-\x{9f}\x{2028}-\x{202e}\x{2066}-\x{2069}§]|@[aenprs]`)

// holds fails unless a command is one line of its own verb, as is its undo of some verb's.
func holds(t interface{ Fatalf(string, ...any) }, catalogue Catalogue, c Command, earlier string) {
	if secondCommand.MatchString(c.Line) {
		t.Fatalf("%q is not one plain line", c.Line)
	}
	words := strings.Split(c.Line, " ")
	for i, word := range strings.Fields(c.Verb.Template) {
		if word[0] != '{' && words[i] != word {
			t.Fatalf("%q is not of the form %q", c.Line, c.Verb.Template)
		}
	}
	for _, v := range catalogue.Verbs() {
		if _, m := v.bind(strings.Fields(strings.TrimPrefix(c.Line, vanilla))); (m == nil) != (v.Name == c.Verb.Name) {
			t.Fatalf("%q was built by %s; it fits %s: %t", c.Line, c.Verb.Name, v.Name, m == nil)
		}
	}
	if undo, err := c.Undo(earlier); err == nil {
		if undone := strings.Split(undo, " "); secondCommand.MatchString(undo) || undone[0] != words[0] || len(undone) != len(words) {
			t.Fatalf("%q is undone by %q", c.Line, undo)
		}
	}
}

func TestNoArgumentYieldsASecondCommandOrAnotherVerb(t *testing.T) {
	catalogue := parse(t, examples)
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"\n", "\r", "\t", " ", "\u0085", "\u2028", "\u202e", "\u00a0", "\x00", "\xff", ";", "/", "@", "a", "§", "-", "{player}", "{before}",
		"op Steve", "stop", "add", "remove", "peaceful", "true", "false", "1",
	}))
	odd := rapid.Map(rapid.SliceOfN(piece, 1, 3), func(pieces []string) string { return strings.Join(pieces, "") })
	for _, v := range catalogue.Verbs() {
		holds(t, catalogue, match(t, catalogue, fill(v.Template, v.sample())), "true")
		rapid.Check(t, func(t *rapid.T) {
			typed := placeholder.ReplaceAllStringFunc(v.Template, func(p string) string {
				good := rapid.SampledFrom(v.Args[strings.Trim(p, "{}")].samples())
				return rapid.OneOf(good, odd).Draw(t, p)
			})
			if c, err := catalogue.Match(typed); err == nil {
				holds(t, catalogue, c, odd.Draw(t, "earlier"))
				// Other words can spell another form of a command, which is then decided as that.
				if name := strings.Fields(v.Template)[0]; strings.Fields(c.Line)[0] != name {
					t.Fatalf("an argument of %s made %q", v.Name, c.Line)
				}
			}
		})
	}
}

func FuzzMatch(f *testing.F) {
	for _, v := range Shipped().Verbs() {
		f.Add(fill(v.Template, v.sample()), "false")
	}
	f.Fuzz(func(t *testing.T, typed, earlier string) {
		if c, err := Shipped().Match(typed); err == nil {
			holds(t, Shipped(), c, earlier)
		}
	})
}
