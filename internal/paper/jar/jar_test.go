package jar

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gar/internal/inert"
	"gar/internal/plugin"
)

const (
	java21 = "\xca\xfe\xba\xbe\x00\x00\x00\x41"
	java25 = "\xca\xfe\xba\xbe\x00\x00\x00\x45"

	minimal = "name: Homes\nversion: 1\nmain: a.B\n"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// zipWith returns a zip of the entries that add makes.
func zipWith(add func(*zip.Writer)) []byte {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	add(w)
	return must(&b, w.Close()).Bytes()
}

// zipOf returns a zip of names and contents in turn.
func zipOf(files ...string) []byte {
	return zipWith(func(w *zip.Writer) {
		for file := range slices.Chunk(files, 2) {
			must(io.WriteString(must(w.Create(file[0])), file[1]))
		}
	})
}

func bukkitJar(descriptor string) []byte { return zipOf(bukkitFormat, descriptor, "a/B.class", java21) }
func paperJar(descriptor string) []byte  { return zipOf(paperFormat, descriptor, "a/B.class", java21) }

func inspectBytes(jar []byte) (plugin.Descriptor, error) {
	return Inspect(bytes.NewReader(jar), int64(len(jar)))
}

func TestBothFormatsAreRead(t *testing.T) {
	none := []string{}
	for name, c := range map[string]struct {
		jar  []byte
		want plugin.Descriptor
	}{
		"plugin.yml": {
			zipOf(bukkitFormat, minimal+`
api-version: 1.20
depend: [My Vault]
softdepend: [Maps]
loadbefore: [Shop]
provides: [Beds]
libraries: [g:a:1]
paper-plugin-loader: a.L
awareness: [!@UTF8 ""]`, "a/B.class", java21, "META-INF/versions/25/a/B.class", java25),
			plugin.Descriptor{
				Format: bukkitFormat, APIVersion: "1.20", Depend: []string{"My_Vault"}, SoftDepend: []string{"Maps"},
				Provides: []string{"Beds"}, Libraries: []string{"g:a:1"}, Loader: "a.L", LoadBefore: []string{"Shop"},
			},
		},
		"paper-plugin.yml wins": {
			zipOf(bukkitFormat, "[", paperFormat, minimal+`
api-version: '26.2'
loader: a.L
bootstrapper: a.Boot
provides: Beds
dependencies:
  bootstrap: {Core: {required: true, load: BEFORE}}
  server: {Vault: {join-classpath: false, load: before}, Maps: {required: no, load: AFTER}, Core: {required: false}}`, "a/B.class", java21),
			plugin.Descriptor{
				Format: paperFormat, APIVersion: "26.2", Depend: []string{"Core", "Vault"}, SoftDepend: []string{"Maps"},
				Provides: []string{"Beds"}, Libraries: none, Loader: "a.L", LoadAfter: []string{"Vault"}, LoadBefore: []string{"Maps"},
				Bootstrap: &plugin.Bootstrap{Class: "a.Boot", Depend: []string{"Core"}, LoadAfter: []string{"Core"}},
			},
		},
		"first form of paper-plugin.yml": {
			paperJar(minimal + "api-version: '1.19'\ndependencies: [{name: Vault, required: true}, {name: Maps}]\nload-before: [{name: Maps}]"),
			plugin.Descriptor{
				Format: paperFormat, APIVersion: "1.19", Depend: []string{"Vault"}, SoftDepend: []string{"Maps"},
				Provides: none, Libraries: none, LoadBefore: []string{"Maps"}, Bootstrap: &plugin.Bootstrap{},
			},
		},
	} {
		c.want.Name, c.want.Version, c.want.Main, c.want.JavaRelease = "Homes", "1", "a.B", 21
		got, err := inspectBytes(c.jar)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: error %v\n%s", name, err, diff)
		}
	}
}

func TestVersionIsWhatJavaWouldPrint(t *testing.T) {
	for written, want := range map[string]string{
		"1.10": "1.10", "'010'": "010", "-017": "-15", "09": "09", "0b11": "3", "0xFF": "255", "2_0": "20",
		"2:08": "128", "0o7": "0o7", "Off": "false", "y": "y", "!!str 010": "010",
		"2025-03-04": "Tue Mar 04 00:00:00 UTC 2025", "[a, [~]]": "[a, [null]]", "{version}": "{version=null}",
		"3\nversion: 4": "4", "5\n<<: {version: 6}": "5",
		`"1\e[2J\u202e\n2"`:      "1[2J 2",
		strings.Repeat("v", 999): strings.Repeat("v", maxVersion-len("…")) + "…",
	} {
		got, err := inspectBytes(bukkitJar("name: Homes\nmain: a.B\nversion: " + written))
		if got.Version != want {
			t.Errorf("version: %s reads as %q, error %v; want %q", written, got.Version, err, want)
		}
	}
}

func TestEachRefusalSaysWhy(t *testing.T) {
	laughs := minimal + "a0: &a0 [x, x]\n"
	for i := range 24 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	hugeEntry := zipWith(func(w *zip.Writer) {
		must(w.CreateRaw(&zip.FileHeader{Name: "zeros", UncompressedSize64: 1 << 40}))
	})
	hugeDirectory := zipWith(func(w *zip.Writer) {
		for i := range maxRead/60_000 + 1 {
			must(w.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), Comment: strings.Repeat("x", 60_000)}))
		}
	})
	const paper = minimal + "api-version: '1.21'\n"
	for want, jar := range map[string][]byte{
		"file is empty":             nil,
		"web page":                  []byte("\n<!DOCTYPE html><title>Just a moment</title>"),
		"cut short":                 bukkitJar(minimal)[:100],
		"zip of jars":               zipOf("A.jar", "", "B.jar", ""),
		"no plugin.yml":             zipOf("a/B.class", java21),
		`"a.B" is not in the jar`:   zipOf(bukkitFormat, minimal, "META-INF/versions/21/a/B.class", java21),
		"not a Java class file":     zipOf(bukkitFormat, minimal, "a/B.class", "class B {}"),
		`holds "plugin.yml" twice`:  zipOf(bukkitFormat, minimal, bukkitFormat, minimal),
		"under META-INF/versions":   zipOf(bukkitFormat, minimal, "META-INF/versions/21/plugin.yml", minimal),
		"unpacks to more than":      hugeEntry,
		"too many entries":          hugeDirectory,
		"larger than 1 MiB":         bukkitJar(minimal + strings.Repeat("#", maxDescriptor)),
		"expands too far":           bukkitJar(laughs),
		"nests too deeply":          bukkitJar(minimal + "a: &a [*a]"),
		"plugin.yml: it is empty":   bukkitJar(""),
		"not a mapping":             bukkitJar("- name"),
		"more than one":             bukkitJar(minimal + "---\n" + minimal),
		"version is not defined":    bukkitJar(minimal + "version:"),
		`refuses the name "My Bed"`: bukkitJar(minimal + "name: My Bed"),
		`refuses the name "../[2J"`: bukkitJar(minimal + `name: "../\e[2J"`),
		"reserves the name":         bukkitJar(minimal + "name: PAPER"),
		"only dots":                 bukkitJar(minimal + "name: .."),
		"longer than 64":            bukkitJar(minimal + "name: " + strings.Repeat("n", 9000)),
		"under org.bukkit":          bukkitJar(minimal + "main: org.bukkit.B"),
		"not the name of a class":   bukkitJar(minimal + `main: "a.\u200bB"`),
		"depend must be a list":     bukkitJar(minimal + "depend: Vault"),
		"more than 256 entries":     bukkitJar(minimal + "depend: [" + strings.Repeat("a,", maxList+1) + "]"),
		"STARTUP or POSTWORLD":      bukkitJar(minimal + "load: later"),
		"commands must be":          bukkitJar(minimal + "commands: [home]"),
		"api-version is not":        paperJar(minimal),
		"not a version":             paperJar(minimal + "api-version: 26"),
		"older than 1.19":           paperJar(minimal + "api-version: '1.18.2'"),
		"under io.papermc.paper":    paperJar(paper + "bootstrapper: io.papermc.paper.B"),
		"a Fabric mod":              zipOf("fabric.mod.json", "{}"),
		"is a server":               zipOf("META-INF/versions.list", "", manifestName, ""),
		"preview features":          zipOf(bukkitFormat, minimal, "a/B.class", "\xca\xfe\xba\xbe\xff\xff\x00\x45"),
		"Java cannot open":          zipOf(bukkitFormat, minimal, "caf\xe9.txt", ""),
		"Java cannot read":          zipWith(func(w *zip.Writer) { must(w.CreateRaw(&zip.FileHeader{Name: "a", Method: 12})) }),
		"has a folder":              zipOf(bukkitFormat, minimal, paperFormat+"/", ""),
		"true or false":             paperJar(paper + "dependencies: {server: {Vault: {required: maybe}}}"),
	} {
		if _, err := inspectBytes(jar); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q in it", err, want)
		}
	}
}

func TestOversizedJarIsRefusedUnread(t *testing.T) {
	if _, err := Inspect(nil, MaxSize+1); err == nil || !strings.Contains(err.Error(), "512 MiB") {
		t.Errorf("error = %v", err)
	}
}

func TestServerMustBeRunnableAndVersioned(t *testing.T) {
	const runnable = "Manifest-Version: 1.0\r\nmain-class: \r\n a.Main\r\n\r\n"
	for _, c := range []struct {
		jar  []byte
		want string
	}{
		{zipOf(manifestName, runnable, versionName, `{"id": "26.2", "stable": true}`), "26.2"},
		{zipOf(versionName, `{"id": "26.2"}`), "no Main-Class"},
		{zipOf(manifestName, "A: b\n\nName: x\nMain-Class: a.Main\n", versionName, `{"id": "26.2"}`), "no Main-Class"},
		{zipOf(manifestName, runnable), "no version.json"},
		{zipOf(manifestName, runnable, versionName, `{"id": "../x"}`), "no Minecraft version"},
		{[]byte("<html>"), "web page"},
	} {
		got, err := InspectServer(bytes.NewReader(c.jar), int64(len(c.jar)))
		if got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

// assertSafe fails unless every string in an outcome is inert and bounded.
func assertSafe(t rapid.TB, d plugin.Descriptor, err error) {
	t.Helper()
	texts := []string{d.Name, d.Version, d.Main, d.APIVersion, d.Loader, fmt.Sprint(err)}
	for _, list := range [][]string{d.Depend, d.SoftDepend, d.Provides, d.Libraries} {
		if err == nil && (list == nil || len(list) > maxList) {
			t.Errorf("list = %#v", list)
		}
		texts = append(texts, list...)
	}
	texts = slices.Concat(texts, d.LoadBefore, d.LoadAfter)
	if b := d.Bootstrap; b != nil {
		texts = slices.Concat(texts, []string{b.Class}, b.Depend, b.LoadBefore, b.LoadAfter)
	}
	for _, text := range texts {
		if text != inert.Clip(text, maxError) {
			t.Errorf("unsafe text %q", text)
		}
	}
}

func FuzzArchive(f *testing.F) {
	f.Add(bukkitJar(minimal))
	f.Add(zipOf(manifestName, "Main-Class: a.B\n", versionName, `{"id":"26.2"}`))
	f.Fuzz(func(t *testing.T, jar []byte) {
		d, err := inspectBytes(jar)
		assertSafe(t, d, err)
		if version, err := InspectServer(bytes.NewReader(jar), int64(len(jar))); version != inert.Line(version) {
			t.Errorf("got %q, %v", version, err)
		}
	})
}

func FuzzDescriptor(f *testing.F) {
	f.Add(minimal + "x: &x {depend: [0x1F, 1:30, 2025-03-04]}\n<<: *x")
	f.Add(minimal + "api-version: '1.21'\ndependencies: {server: {\"\\e\": {required: no}}}")
	f.Add("%YAML 1.2\n---\n" + minimal + "a: &cNo!\t# b\r\nc: [1e9, !!float .5, \"\\ud83d\", !@UTF8 '', !!set {d}]")
	f.Fuzz(func(t *testing.T, descriptor string) {
		for _, jar := range [][]byte{bukkitJar(descriptor), paperJar(descriptor)} {
			d, err := inspectBytes(jar)
			assertSafe(t, d, err)
		}
	})
}
