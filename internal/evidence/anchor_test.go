package evidence

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func checkpointIn(line string) Checkpoint { return must(ParseAnchors([]byte(line)))[0] }

func TestAnchorsShowWhatTheLogCannot(t *testing.T) {
	log, other := sample(Version, "read"), sample(Version, "write")
	unsigned, superseded := edited(7, "12:00", "12:01")[7], edited(7, "-v2", "-v1")[7]
	for name, c := range map[string]struct {
		log, anchors []string
		want         string
	}{
		"the log grew":        {log, []string{log[3], log[7]}, "[]"},
		"cut":                 {log[:4], log[7:], "[rollback@3]"},
		"emptied":             {nil, log[7:], "[rollback@0]"},
		"checkpoint removed":  {log[:7], log[7:], "[missing_anchor@6]"},
		"signed twice":        {other, log[7:], "[forked@6]"},
		"invalid comes first": {log[:4], []string{unsigned}, "[anchor_invalid@6]"},
		"in the old format":   {log, []string{superseded}, "[anchor_invalid@6]"},
		"each has its say":    {other[:4], []string{log[3], log[7]}, "[forked@3 rollback@3]"},
		"before unanchored":   {log[:3], log[3:4], "[missing_anchor@3 unanchored@3]"},
	} {
		v := Verifier{Key: testPublic, Anchors: must(ParseAnchors([]byte(strings.Join(c.anchors, "\n"))))}
		got := must(v.Log(strings.NewReader(strings.Join(c.log, "\n"))))
		if fmt.Sprint(got.Problems) != c.want || got.Intact != (c.want == "[]") {
			t.Errorf("%s: got %+v, want problems %s", name, got, c.want)
		}
	}
}

func utf16(text string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
}

func indented(text string) string {
	value := jsontext.Value(text)
	return string(*must(&value, value.Indent()))
}

func TestAnchorsAreFoundAsPeopleSaveThem(t *testing.T) {
	log := sample(Version, "read")
	line := log[7]
	if got := checkpointIn(line).String(); got != line {
		t.Errorf("%s is printed as %s", line, got)
	}
	wrapped := regexp.MustCompile(`.{40}`).ReplaceAllString(line, "$0\r\n> ")
	for name, file := range map[string]string{
		"byte-order mark": "\ufeff" + line + "\r\n",
		"UTF-16":          utf16(line + "\r\n"),
		"pretty":          indented(line),
		"in an array":     "[" + line + "]",
		"chat":            "GAR {bot} 12:01\nBackup done. Anchor: ```json\n" + line + "\n``` 👍",
		"quoted mail":     "On Monday GAR wrote:\r\n> " + wrapped,
		"curly quotes":    regexp.MustCompile(`"([^"]*)"`).ReplaceAllString(line, "“$1”\u200b"),
		"in a message":    `{"content":` + strconv.Quote("Anchor: "+line) + `}`,
		"twice":           line + "\n" + line,
		"the log's tail":  strings.Join(log[4:], "\n"),
	} {
		got, err := ParseAnchors([]byte(file))
		if diff := cmp.Diff([]Checkpoint{checkpointIn(line)}, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestDamagedAnchorIsNeverPassedOver(t *testing.T) {
	log := sample(Version, "read")
	older, latest := log[3]+"\n", log[7]
	for file, want := range map[string]string{
		"":                           "holds no checkpoint",
		log[0]:                       "holds no checkpoint",
		older + latest[:30]:          "cut short",
		older + latest[:100]:         "cut short",
		latest[:100] + "…\n" + older: "cut short",
		older + latest[100:]:         "cut short",
		older + strings.Replace(latest, `"count":6,`, "", 1): "count is missing",
	} {
		if _, err := ParseAnchors([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func TestKeyIsReadAsPeopleSaveIt(t *testing.T) {
	text := base64.StdEncoding.EncodeToString(testPublic)
	for _, file := range []string{text, "\ufeff" + text + "\r\n", utf16(text + "\r\n"), "\u00a0" + text[:20] + "\n  " + text[20:]} {
		if key, err := ParsePublicKey([]byte(file)); err != nil || !key.Equal(testPublic) {
			t.Errorf("%q: got %x, %v", file, key, err)
		}
	}
	for _, file := range []string{"", text[:24], text + "\n" + text, `{"verificationKey":"` + text + `"}`} {
		if _, err := ParsePublicKey([]byte(file)); err == nil {
			t.Errorf("%q passes for a key", file)
		}
	}
}

func FuzzParseAnchors(f *testing.F) {
	f.Add("> " + sample(Version, "read")[3])
	f.Fuzz(func(t *testing.T, file string) {
		anchors, err := ParseAnchors([]byte(file))
		if (err == nil) != (len(anchors) > 0) {
			t.Fatal(anchors, err)
		}
		for _, a := range anchors {
			if again := checkpointIn(a.String()); again.String() != a.String() {
				t.Fatalf("%s is read back as %s", a, again)
			}
		}
	})
}
