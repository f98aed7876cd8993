package jar

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const complete = minimal + "api-version: '1.21'\n"

// The verdicts are those of Paper's two parsers, on SnakeYAML 2.2 and Configurate 4.2.
func TestTheFormatsRefuseDifferentThings(t *testing.T) {
	for _, c := range []struct{ text, bukkit, paper string }{
		{"a:\tb", "line 5 has a tab", ""},
		{"a: 'b'\t", "has a tab", ""},
		{"a: [b,\tc]", "has a tab", ""},
		{"a: b\n\t\nc: d", "has a tab", ""},
		{"a:\n\tb: c", "line 6 has a tab", ""},
		{"a: b\tc\t# d:\te\nf: \"g\n\th\"\ni: |\n  \tj", "", ""},
		{"a:\n  - b\n\t  - c", "has a tab", "line"},
		{"a: caf\xe9", "not in UTF-8", ""},
		{"a: \x1b", "control characters", "control characters"},
		{"a: @version@", "has @version@, which the plugin's build", "has @version@"},
		{"a: [${author}]", "has ${author}", "has ${author}"},
		{"a: &cNo!\nb: &c你好\nc: &cDon't do that", "", ""},
		{"a: &c&lNo", "line 5", "line 5"},
		{`a: "\ud83d\ude00 \\/"` + "\nb: 'c\\'", "", ""},
		{`a: "don\'t"`, "unknown escape", "unknown escape"},
		{`a: "\/home"`, "unknown escape", "unknown escape"},
		{"a: !op", "needs quotes", "needs quotes"},
		{"a: !!int b", "not a valid !!int", "not a valid !!int"},
		{"a: &a [b]\nc: [" + strings.Repeat("*a,", 50) + "]", "", ""},
		{"a: &a [b]\nc: [" + strings.Repeat("*a,", 51) + "]", "50 aliases", "50 aliases"},
		{"commands: {home: go}", `the command "home" must be a mapping`, ""},
		{"commands: {null: {}}", "is null", "is null"},
		{"permissions: [a]", "must be a mapping", "must be a mapping"},
		{"permissions: {a: b}", "", `the permission "a" must be a mapping`},
		{"permissions: {a: {default: everyone}}", "", "true, false, op or not op"},
		{"permissions: {a: {children: {b: 'true'}}}", "", `the permission "b"`},
		{"permissions: {a: {default: Not Op, children: {b: yes, c: {children: [d]}, e: }}, f: }", "", ""},
		{"authors: Someone", "must be a list", ""},
		{"author: [One, Two]", "", "author must be text"},
		{"description: [One]", "", ""},
		{"awareness: [UTF8]", "only tags", ""},
		{"paper-plugin-loader:", "has no value", ""},
		{"load: later", "STARTUP or POSTWORLD", ""},
		{"has-open-classloader: maybe", "", "true or false"},
		{"api-version: 1.20", "", "without quotes"},
		{"dependencies: {Vault: {required: true}}", "", `only server and bootstrap, not "Vault"`},
		{"dependencies: {server: {Vault: [a]}}", "", "must be a mapping"},
	} {
		for format, want := range map[string]string{bukkitFormat: c.bukkit, paperFormat: c.paper} {
			_, err := parseDescriptor(format, []byte(complete+c.text+"\n"))
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s with %q: error %v, want %q", format, c.text, err, want)
			}
		}
	}
}

func TestDescriptorIsReadHoweverItWasSaved(t *testing.T) {
	utf16 := must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(complete))
	for _, text := range []string{
		"\uFEFF" + complete, strings.ReplaceAll(complete, "\n", "\r\n"), strings.ReplaceAll(complete, "\n", "\r"),
		"%YAML 1.2\n---\n" + complete + "...\n", utf16,
	} {
		for _, format := range []string{bukkitFormat, paperFormat} {
			d, err := parseDescriptor(format, []byte(text))
			if read := d.Name == "Homes" && d.APIVersion == "1.21"; read == (text == utf16 && format == paperFormat) {
				t.Errorf("%s %q: %+v, %v", format, text, d, err)
			}
		}
	}
}

func TestPaperPluginReadsDecimalsAsNumbers(t *testing.T) {
	for written, want := range map[string]string{
		"1.10": "1.1", "'1.10'": "1.10", "2.": "2.0", "1.2.0": "1.2.0", "1e3": "1000.0", "20250304.1": "2.02503041E7",
		"0.0001": "1.0E-4", "12e4567": "Infinity", "[3]": "3",
	} {
		if d, err := parseDescriptor(paperFormat, []byte(complete+"version: "+written)); d.Version != want {
			t.Errorf("version: %s reads as %q, error %v; want %q", written, d.Version, err, want)
		}
	}
}

func TestPaperPluginRequiresOnlyWhatPaperWouldAskFor(t *testing.T) {
	for text, want := range map[string]string{
		"dependencies: {server: {Vault: {}}}":                                 "Vault",
		"dependencies: {SERVER: {Vault: anything}}":                           "Vault",
		"dependencies: {server: {Vault: }}":                                   "",
		"dependencies: {server: [Vault]}":                                     "",
		"dependencies: [Vault]":                                               "",
		"depend: [Vault]":                                                     "",
		"dependencies: {bootstrap: {Vault: {}}}":                              "",
		"dependencies: {bootstrap: {Vault: {}}}\nbootstrapper: a.C":           "Vault",
		"dependencies: [{name: Vault, required: true}]\nload-before: [Shop]":  "",
		"dependencies: {server: {Vault: {}}}\nload-before: [{name: Shop}]":    "Vault",
		"dependencies: {server: {Vault: {}, Homes: {join-classpath: false}}}": "Vault",
	} {
		if d, err := parseDescriptor(paperFormat, []byte(complete+text)); err != nil || strings.Join(d.Depend, ",") != want {
			t.Errorf("%s: requires %q, error %v; want %q", text, d.Depend, err, want)
		}
	}
}

func TestWhatIsWrittenIsWhatIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching(`P[A-Za-z0-9_.-]{5,20}`)
		name, depend := word.Draw(t, "name"), rapid.SliceOfDistinct(word, rapid.ID).Draw(t, "depend")
		version := rapid.StringMatching(`[!-~]{1,20}`).Draw(t, "version")
		server := map[string]any{}
		for _, other := range depend {
			server[other] = map[string]bool{"required": true}
		}
		text := fmt.Sprintf("version: '%s'\n", strings.ReplaceAll(version, "'", "''")) + string(must(yaml.Marshal(map[string]any{
			"name": name, "main": "a.B", "api-version": "1.20", "depend": depend, "dependencies": map[string]any{"server": server},
		})))
		text = rapid.SampledFrom([]string{"", "\uFEFF", "# a\tb\n", "---\n"}).Draw(t, "start") + text
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n", " \n\n"}).Draw(t, "line end"))
		for _, jar := range [][]byte{bukkitJar(text), paperJar(text)} {
			d, err := inspectBytes(jar)
			slices.Sort(d.Depend)
			if err != nil || d.Name != name || d.Version != version || !slices.Equal(d.Depend, slices.Sorted(slices.Values(depend))) {
				t.Fatalf("%q reads as %+v, %v", text, d, err)
			}
		}
	})
}

func TestAnyDescriptorGivesOnlyInertText(t *testing.T) {
	key := rapid.SampledFrom(strings.Fields("name version main depend loadbefore provides libraries loader bootstrapper dependencies load-after permissions <<"))
	piece := rapid.SampledFrom([]string{
		"[", "]", "{", "}", ", ", ": ", "\n  ", "- ", "\t", "&a ", "*a", "!!set ", "~", "1.10", "server", "name", `"\e[2J\u202e"`, "\xff", "Vault",
	})
	rapid.Check(t, func(rt *rapid.T) {
		text := complete + key.Draw(rt, "key") + ": " + strings.Join(rapid.SliceOfN(piece, 0, 8).Draw(rt, "value"), "")
		for _, jar := range [][]byte{bukkitJar(text), paperJar(text)} {
			d, err := inspectBytes(jar)
			assertSafe(rt, d, err)
		}
	})
}
