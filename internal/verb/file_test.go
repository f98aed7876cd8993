package verb

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// examples is the template with its examples in force.
var examples = regexp.MustCompile(`(?m)^# (\[\[verb\]\]|[a-z.]+ = .*)$`).ReplaceAllString(Template, "$1")

func parse(t testing.TB, text string) Catalogue {
	t.Helper()
	c, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func match(t testing.TB, c Catalogue, typed string) Command {
	t.Helper()
	command, err := c.Match(typed)
	if err != nil {
		t.Fatal(err)
	}
	return command
}

func TestTheOwnerAddsReplacesAndDisablesVerbs(t *testing.T) {
	c := parse(t, strings.Replace(examples, `"10m"`, `"3s"`, 1)+"[[verb]]\nname = 'say'\ncommand = '/say {text}'\nargs.text.type = 'text'")
	if got := match(t, c, "/HOMES limit 3"); got.Line != "homes limit 3" || got.Verb.Origin != FromOwner || got.Check.Want != "3" {
		t.Errorf("%+v", got)
	}
	if got := match(t, c, "say hi").Verb; got.Class != Unclassified {
		t.Errorf("%+v", got)
	}
	if got := match(t, c, "whitelist add Steve").Verb; got.Deadline.Duration != 3*time.Second {
		t.Errorf("%+v", got)
	}
	if c.Has("ban") || c.Has("whitelist.off") || !c.Has("whitelist") || !Shipped().Has("ban") {
		t.Error("disable took the wrong verbs")
	}
}

func TestDigestFollowsWhatAVerbDoes(t *testing.T) {
	digest := func(from, to string) string {
		return match(t, parse(t, strings.ReplaceAll(examples, from, to)), "homes limit 3").Verb.Digest()
	}
	if same := digest("", ""); same != digest("Set how", "Say how") || same != digest("10m", "1h") || same == digest("max = 10", "max = 11") {
		t.Error("the digest does not change with the bounds alone")
	}
}

func TestFilesAreReadAsEditorsSaveThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(examples)
	for _, saved := range []string{"\ufeff" + examples, strings.ReplaceAll(examples, "\n", "\r\n"), utf16} {
		match(t, parse(t, saved), "homes limit 3")
	}
}

func TestAMistakeIsReportedWithItsLine(t *testing.T) {
	// The line at fault is marked with >.
	const head = "format = 1\n[[verb]]\nname = 'first'\ncommand = 'first'\n\n[[verb]]\n"
	const named, fly = head + "name = 'v'\n", head + "name = 'v'\ncommand = 'fly {who}'\n"
	const recoverable = fly + "args.who.type = 'player'\nclass = 'recoverable'\nreading = 'ban {who}'\nsets = 'true'\n"
	for _, c := range [][2]string{
		{">", "format = 1"},
		{"\n>format = 2", "format = 1"},
		{"format = 1\n>deadline = '30d'", "7d"},
		{"format = 1\n>deadline = 'soon'", "soon"},
		{"format = 1\n>disable = ['fly']", "no shipped verb"},
		{"format = 1\n>verb = [{name = 'v', command = 'op x'}]", "operator"},
		{named + ">comand = 'fly'", "no key"},
		{named + ">command = “fly”", "typographic"},
		{named + ">command = 'fly", "terminated"},
		{named + ">command = 5", "wrong kind"},
		{named + ">name = 'w'", "already"},
		{head + ">name = 'first'\ncommand = 'fly'", "earlier verb"},
		{head + ">name = 'My Verb'\ncommand = 'fly'", "small letters"},
		{"format = 1\n>[[verb]]\nname = 'v'", "1 to 16 words"},
		{named + ">command = 'minecraft:OP Steve'", "operator"},
		{named + ">command = \"fly\\nfly\"", "one line"},
		{named + ">command = 'fly @a'", "selectors"},
		{named + ">command = '{any}'\nargs.any.type = 'text'", "command's name"},
		{named + ">command = 'fly x{a}'\nargs.a.type = 'word'", "word of its own"},
		{named + ">command = 'fly {a}'", "has no type"},
		{named + ">command = 'fly {a} now'\nargs.a.type = 'text'", "must come last"},
		{named + ">command = 'fly {a} now'\nargs.a = {type = 'word', optional = true}", "optional"},
		{named + ">command = 'paper {a}'\nargs.a = {type = 'choice', values = ['heap', 'reload']}", "reloads"},
		{named + ">command = 'whitelist {a} Steve'\nargs.a.type = 'word'", `"whitelist add Steve" would match both this and whitelist.add`},
		{named + ">command = 'minecraft:FIRST {a}'\nargs.a = {type = 'text', optional = true}", "both this and first"},
		{named + ">command = 'time {a}'\nargs.a.type = 'text'", "would match both"},
		{named + ">command = 'time set {a}'\nargs.a = {type = 'integer', min = 24000, max = 30000}", `"time set 24000"`},
		{fly + ">args.who = {type = 'integer'}", "needs a min"},
		{fly + ">[verb.args.who]\ntype = 'string'", "its type"},
		{fly + ">args.who = {type = 'choice', values = ['a b']}", "one word"},
		{fly + "args.who.type = 'player'\n>args.other.type = 'word'", "exactly once"},
		{fly + "args.who.type = 'player'\n>class = 'safe'", "harmless"},
		{fly + "args.who.type = 'player'\n>class = 'harmless'\nundo = 'walk'", "only a recoverable"},
		{fly + "args.who.type = 'player'\nclass = 'recoverable'\n>reading = 'log x'\nundo = 'fly {before}'", "a reading is one of"},
		{recoverable + ">undo = 'walk {who}'", "{before}"},
		{recoverable + ">undo = 'sudo {who} {before}'", "runs other commands"},
		{recoverable + "[verb.undo_if]\ntrue = 'fly {who}'\n>false = 'deop {who}'", "operator"},
		{recoverable + ">undo_if.true = 'fly {whom}'", "must be an argument"},
		{recoverable + "undo = 'fly {before}'\n>check = {reading = 'difficulty'}", "go together"},
	} {
		above, below, _ := strings.Cut(c[0], ">")
		line := fmt.Sprintf("line %d: ", 1+strings.Count(above, "\n"))
		if _, err := Parse([]byte(above + below)); err == nil || !strings.HasPrefix(err.Error(), line) || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%q gives %v; want %s%s", strings.TrimPrefix(c[0], head), err, line, c[1])
		}
	}
}

func TestACatalogueIsBounded(t *testing.T) {
	many := "format = 1\n"
	for i := range maxVerbs {
		many += fmt.Sprintf("[[verb]]\nname = 'v%d'\ncommand = 'v%[1]d'\n", i)
	}
	for file, want := range map[string]string{
		many:                                   "at most 200 verbs",
		strings.Repeat("#", 1<<20):             "larger than 64 KiB",
		"verb = " + strings.Repeat("[", 60000): "line 1",
	} {
		if _, err := Parse([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v; want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(examples))
	f.Add([]byte("format = 1\nverb = [{name = 'v', command = 'v {a}', args.a.type = 'word'}]"))
	f.Fuzz(func(t *testing.T, file []byte) {
		c, _ := Parse(file)
		for _, v := range c.Verbs() {
			if command, err := c.Match(fill(v.Template, v.sample())); err == nil && command.Verb.Name != v.Name {
				t.Errorf("%q is a line of %s, and matches %s", command.Line, v.Name, command.Verb.Name)
			}
		}
	})
}
