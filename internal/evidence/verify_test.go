package evidence

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// The key and the known answers come from the conformance corpus of the agw
// project (Apache-2.0).
var (
	testSeed   = sha256.Sum256([]byte("agw-evidence-v2 conformance test key -- public, never use for anything real"))
	testKey    = ed25519.NewKeyFromSeed(testSeed[:])
	testPublic = testKey.Public().(ed25519.PublicKey)
	testTime   = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestKnownAnswers(t *testing.T) {
	plain := Record{Version: Version, Seq: 2, PrevHash: genesis, EventName: "x", Timestamp: testTime, Event: Event{HTTPStatus: -1}}
	wide := Record{
		Version: Version, Seq: 7, PrevHash: strings.Repeat("ab", 32), EventName: "observed.agent.activity", Timestamp: testTime,
		Event: Event{
			AgentID: "agent-ü-東京", Action: "tool.検索", ResourceID: "émoji-🙂", Decision: "observed",
			SourceTenant: "partner-b", Federated: true, Risk: "write", Producer: "observed:recorder",
		},
	}
	c := Checkpoint{
		Version: Version, Seq: 3, Count: 3, Hash: "7a172339898d90eabade825935b3d7ade8c49192f9f3b99a10b9970a3815d300",
		IssuedAt: testTime.Add(3500 * time.Millisecond), KeyID: "corpus-key",
	}
	c.sign(testKey)
	rfc8037Key := must(base64.RawURLEncoding.DecodeString("11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"))

	for want, got := range map[string]string{
		"9d9e438b6aa6b79a929d65af4c463deb03d6d67a77091b4ddeab58b06f944fbb":                         plain.digest(),
		"3f7e675eaaf4885e81869f20dae3655e6837b602e344cda714d7d486ba610db2":                         wide.digest(),
		"rFBMfQU8FnbUZ3jua54w8C6sgsfwMopAXHdQcEQnDt+T2eIU+KWj8hcj0RGMhUtSboYJmHkkzbbrwXjC8kx5Dw==": c.Signature,
		"kPrK_qmxVWaYVA9wwBF6Iuo3vVzz7TxHCTwXBygrS4k":                                              Thumbprint(rfc8037Key),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// sample returns the lines of a log of six records, with checkpoints after the
// third and the sixth.
func sample(version, action string) (log []string) {
	hash := genesis
	for seq := uint64(1); seq <= 6; seq++ {
		r := Record{Version: version, Seq: seq, EventName: "x", Timestamp: testTime, Event: Event{Action: action}, PrevHash: hash}
		r.Hash = r.digest()
		hash = r.Hash
		log = append(log, string(must(json.Marshal(r))))
		if seq%3 == 0 {
			c := Checkpoint{Version: Version, Type: checkpointType, Seq: seq, Hash: hash, Count: seq, IssuedAt: testTime}
			c.sign(testKey)
			log = append(log, string(must(json.Marshal(c))))
		}
	}
	return log
}

func verify(log []string) Result {
	return must(Verify(strings.NewReader(strings.Join(log, "\n")), testPublic))
}

// edited returns the sample with one replacement in one of its lines.
func edited(line int, from, to string) []string {
	log := sample(Version, "read")
	log[line] = strings.Replace(log[line], from, to, 1)
	return log
}

func TestDamageIsNamed(t *testing.T) {
	log, forged := sample(Version, "read"), sample(Version, "write")
	forged[3], forged[7] = log[3], log[7]
	for name, c := range map[string]struct {
		log  []string
		want string
	}{
		"none":                {log, "[]"},
		"record edited":       {edited(1, "read", "write"), "[content@2]"},
		"record deleted":      {slices.Concat(log[:1], log[2:]), "[sequence@3 chain@3]"},
		"records swapped":     {slices.Concat(log[:4], log[5:6], log[4:5], log[6:]), "[sequence@5 chain@5 sequence@4 chain@4 sequence@6 chain@6]"},
		"checkpoints removed": {slices.Concat(log[:3], log[4:7]), "[unanchored@6]"},
		"all rechained":       {forged, "[checkpoint@3 checkpoint@6]"},
		"repeated member":     {edited(1, `"Risk":""`, `"Risk":"","Risk":""`), "[malformed@2 sequence@3 chain@3]"},
		"old checkpoint":      {edited(3, "-v2", "-v1"), "[checkpoint@3]"},
		"checkpoint in parts": {edited(3, `"count":3,`, ""), "[malformed@4]"},
		"record repeated":     {append(log[:4:4], log[0]), "[sequence@1 chain@1]"},
		"oldest missing":      {log[4:], "[sequence@4 chain@4]"},
		"type of any kind":    {edited(1, "{", `{"type":[7],`), "[]"},
		"escaped text":        {edited(1, `"Action":"read"`, `"\u0041ction":"\u0072ead"`), "[]"},
		"checkpoint edited":   {edited(3, "12:00", "12:01"), "[checkpoint@3]"},
		"unknown version":     {edited(1, "-v2", "-v9"), "[version@2 sequence@3 chain@3]"},
		"unhashed member":     {edited(1, "{", `{"note":[1],`), "[]"},
		"null event member":   {edited(1, `"Risk":""`, `"Risk":null`), "[]"},
		"absent event member": {edited(1, `"Risk":"",`, ""), "[]"},
		"same time elsewhere": {edited(1, "12:00:00Z", "14:00:00.000+02:00"), "[]"},
		"white space":         {edited(1, "{", "\r\n\n\t {"), "[]"},
	} {
		got := verify(c.log)
		if fmt.Sprint(got.Problems) != c.want || got.Intact != (c.want == "[]") {
			t.Errorf("%s: got %+v, want problems %s", name, got, c.want)
		}
	}
}

func TestAmbiguousLinesAreMalformed(t *testing.T) {
	for _, edit := range [][2]string{
		{"{", `{"seq":2,`},
		{"{", `{"x":{"a":1,"a":2},`},
		{"{", `{"SEQ":2,`},
		{"{", `{"type":"checkpoint",`},
		{"{", `[{`},
		{"{", `{} {`},
		{"{", "{" + strings.Repeat(" ", maxLine)},
		{`"Risk"`, `"risk"`},
		{`"Risk":""`, `"Risk":1`},
		{`"Risk":""`, "\"Risk\":\"\xff\""},
		{`"eventName":"x",`, ``},
		{`"eventName":"x"`, `"eventName":null`},
		{`"seq":2`, `"seq":"2"`},
		{`"seq":2`, `"seq":2.0`},
		{`"seq":2`, `"seq":2e0`},
		{`"seq":2`, `"seq":02`},
		{`"seq":2`, `"seq":-2`},
		{`"seq":2`, `"seq":18446744073709551616`},
		{`"LatencyMS":0`, `"LatencyMS":- 1`},
		{`"LatencyMS":0`, `"LatencyMS":-`},
		{`"Federated":false`, `"Federated":0`},
		{`"Risk":""`, `"Risk":"\ud800"`},
		{`"Risk":""`, "\"Risk\":\"\t\""},
		{`"Risk":""`, `"Risk":"","\u0052isk":""`},
		{"{", `{"Type":"x",`},
		{"{", `{"type":{"a":1,"a":1},`},
		{"01T12", "01T2"},
		{":00Z", ":60Z"},
		{":00Z", ":00z"},
		{":00Z", ":00.Z"},
		{":00Z", ":00+00:60"},
		{"01T12", "01t12"},
		{"09-01T", "09-31T"},
		{":00Z", ":00+24:00"},
		{":00Z", ":00,5Z"},
		{":00Z", ":00.0000000000Z"},
	} {
		if got := fmt.Sprint(verify(edited(1, edit[0], edit[1])).Problems); got != "[malformed@2 sequence@3 chain@3]" {
			t.Errorf("%.40q: problems = %s", edit, got)
		}
	}
}

func TestMalformedLineIsExplainedAndNotQuoted(t *testing.T) {
	for want, log := range map[string][]string{
		"a name is repeated":                         edited(1, "{", `{"secret":1,"secret":1,`),
		"it is not JSON in UTF-8":                    edited(1, "{", `{"secret":secret,`),
		"it is cut short":                            {`{"secret":`},
		"seq has the wrong type, or is out of range": edited(1, `"seq":2`, `"seq":"secret"`),
		"count is missing":                           edited(3, "count", "secret"),
	} {
		if got := verify(log).WhyMalformed; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestResultShowsTheUnsignedTail(t *testing.T) {
	log := sample(Version, "read")
	want := Result{
		Intact: true, Records: 5, Checkpoints: 1, HeadSeq: 5, SignedThrough: 3, UnanchoredRecords: 2, Problems: []Problem{},
		FirstSeq: 1, HeadHash: readAll([]byte(log[5]))[0].Hash, LastCheckpoint: new(checkpointIn(log[3])),
	}
	if diff := cmp.Diff(want, verify(log[:6])); diff != "" {
		t.Error(diff)
	}
}

func TestSupersededFormatStaysIntact(t *testing.T) {
	if got := verify(sample(supersededVersion, "read")); !got.Intact || got.Problems[0].Kind != SupersededFormat {
		t.Errorf("got %+v", got)
	}
}

func TestProblemsAreBounded(t *testing.T) {
	if got := verify(slices.Repeat([]string{"x"}, 2*maxProblems)); got.Intact || len(got.Problems) != maxProblems {
		t.Errorf("intact %v with %d problems", got.Intact, len(got.Problems))
	}
}

func TestHarmlessProblemsCannotHideDamage(t *testing.T) {
	var r Result
	for range 2 * maxProblems {
		r.report(SupersededFormat, 1)
	}
	if r.report(Forked, 2); !r.Has(Forked) {
		t.Error("the fork is not listed")
	}
}

func TestLogMayBeginLater(t *testing.T) {
	log := sample(Version, "read")
	third := Head{Seq: 3, Hash: checkpointIn(log[3]).Hash}
	for name, c := range map[string]struct {
		v          Verifier
		log        []string
		want       string
		unanchored uint64
	}{
		"after a known head":         {Verifier{After: third}, log[4:], "[]", 0},
		"and not yet signed":         {Verifier{After: third}, log[4:6], "[]", 2},
		"after another head":         {Verifier{After: Head{Seq: 3, Hash: genesis}}, log[4:], "[chain@4]", 0},
		"a known head is binding":    {Verifier{After: third, Partial: true}, log[5:], "[sequence@5 chain@5]", 0},
		"anywhere":                   {Verifier{Partial: true}, log[5:], "[]", 0},
		"at a checkpoint":            {Verifier{Partial: true}, log[3:], "[]", 0},
		"which signs none of it":     {Verifier{Partial: true}, log[3:6], "[unanchored@5]", 2},
		"but only once":              {Verifier{Partial: true}, slices.Concat(log[1:2], log[4:]), "[sequence@4 chain@4]", 0},
		"with an anchor just before": {Verifier{Partial: true, Anchors: []Checkpoint{checkpointIn(log[3])}}, log[4:], "[]", 0},
		"with an older anchor":       {Verifier{Partial: true, Anchors: []Checkpoint{checkpointIn(log[3])}}, log[5:], "[missing_anchor@3]", 0},
	} {
		c.v.Key = testPublic
		got := must(c.v.Log(strings.NewReader(strings.Join(c.log, "\n"))))
		if fmt.Sprint(got.Problems) != c.want || !got.Partial || got.UnanchoredRecords != c.unanchored {
			t.Errorf("%s: got %+v, want a part with problems %s", name, got, c.want)
		}
	}
}

func TestLinesKeepTheirOrderAndStopWhenAsked(t *testing.T) {
	const last = 3 * chunkEntries * chunksAtATime
	var want uint64
	for r, err := range Read(bytes.NewReader(asLog(generate(2*last, 100, "")))) {
		if want++; err != nil || r.Seq != want {
			t.Fatalf("got record %d and %v, want record %d", r.Seq, err, want)
		}
		if want == last {
			return
		}
	}
	t.Errorf("the log ended at %d", want)
}

func TestReadErrorIsNotAVerdict(t *testing.T) {
	broken := errors.New("broken")
	if got, err := Verify(iotest.ErrReader(broken), testPublic); !errors.Is(err, broken) || got.Intact {
		t.Errorf("got %+v, %v", got, err)
	}
}

func readAll(log []byte) (records []Record) {
	for r, err := range Read(bytes.NewReader(log)) {
		records = append(records, must(r, err))
	}
	return records
}

// assertUnforged fails if log verifies and signs anything but the sample.
func assertUnforged(t interface{ Fatal(...any) }, log []byte) {
	result := must(Verify(bytes.NewReader(log), testPublic))
	if !result.Intact {
		return
	}
	genuine := readAll([]byte(strings.Join(sample(Version, "read"), "\n")))
	if diff := cmp.Diff(genuine[:result.SignedThrough], readAll(log)[:result.SignedThrough]); result.SignedThrough > 0 && diff != "" {
		t.Fatal(diff)
	}
}

func TestNoChangeToSignedContentPasses(t *testing.T) {
	genuine := []byte(strings.Join(sample(Version, "read"), "\n"))
	rapid.Check(t, func(t *rapid.T) {
		start := rapid.IntRange(0, len(genuine)).Draw(t, "start")
		end := rapid.IntRange(start, len(genuine)).Draw(t, "end")
		assertUnforged(t, slices.Concat(genuine[:start], rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "new"), genuine[end:]))
	})
}

func FuzzVerify(f *testing.F) {
	f.Add([]byte(strings.Join(sample(Version, "read")[:4], "\n")))
	f.Fuzz(func(t *testing.T, log []byte) { assertUnforged(t, log) })
}

// FuzzPlainDecoder holds the fast decoder to the strict one.
func FuzzPlainDecoder(f *testing.F) {
	f.Add(sample(Version, "é\n")[0])
	f.Add(`{"v":"","seq":0,"eventName":"","timestamp":"2026-09-01T12:00:00.5+01:00","event":{ "LatencyMS" : -0,"Federated":true},"prevHash":"","hash":""}`)
	f.Fuzz(func(t *testing.T, text string) {
		var fast Record
		if d := newDecoder(); d.plain.record([]byte(text), &fast) {
			strict, err := d.anyLine([]byte(text))
			if diff := cmp.Diff(Line{Record: fast}, strict); err != nil || diff != "" {
				t.Fatal(err, diff)
			}
		}
	})
}

// FuzzTime holds parseTime to the format's grammar.
func FuzzTime(f *testing.F) {
	grammar := regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)
	f.Add("2026-09-01T12:00:00.123456789-23:59")
	f.Add("2026-09-01T2:00:00Z")
	f.Fuzz(func(t *testing.T, text string) {
		_, err := time.Parse(time.RFC3339, text)
		if got, want := parseTime(text, new(time.Time)), err == nil && grammar.MatchString(text); got != want {
			t.Fatalf("parseTime(%q) = %v", text, got)
		}
	})
}
