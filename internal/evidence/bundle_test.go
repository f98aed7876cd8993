package evidence

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
)

func bundleOf(lines iter.Seq2[Line, error], head Checkpoint) string {
	var b strings.Builder
	about := Bundle{Key: testPublic, Source: Head{Seq: head.Seq, Hash: head.Hash}}
	return must(&b, WriteBundle(&b, about, lines)).String()
}

// bundled returns lines of the sample as a bundle.
func bundled(lines ...[]string) string {
	text := strings.Join(slices.Concat(lines...), "\n")
	again := func(yield func(Line, error) bool) { Lines(strings.NewReader(text))(yield) }
	return bundleOf(again, checkpointIn(sample(Version, "read")[7]))
}

func verifyBundle(text string) Result {
	return must(Verifier{Key: testPublic}.Bundle(strings.NewReader(text)))
}

func TestBundleVerifiesAsItsLogDoesInAnyLayout(t *testing.T) {
	log := sample(Version, "read")
	sorted := jsontext.Value(bundled(log)) // This puts the checkpoints first.
	for name, text := range map[string]string{
		"as written": bundled(log),
		"pretty":     indented(bundled(log)),
		"sorted":     string(*must(&sorted, sorted.Canonicalize())),
		"with more":  strings.Replace(bundled(log), "{", `{"howToVerify":["x"],`, 1),
	} {
		if diff := cmp.Diff(verify(log), verifyBundle(text)); diff != "" || !IsBundle(strings.NewReader(text)) {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestBundleDamageIsNamed(t *testing.T) {
	log, forged := sample(Version, "read"), sample(Version, "write")
	forged[3], forged[7] = log[3], log[7]
	whole := bundled(log)
	edit := func(from, to string) string { return strings.Replace(whole, from, to, 1) }
	for name, c := range map[string]struct{ bundle, want string }{
		"record edited":        {bundled(edited(1, "read", "write")), "[content@2]"},
		"record deleted":       {edit(log[1]+",", ""), "[sequence@3 chain@3]"},
		"first deleted":        {edit(log[0]+",", ""), "[sequence@2 chain@2]"},
		"last deleted":         {edit(",\n"+log[6], ""), "[checkpoint@6]"},
		"filtered":             {bundled(log[:1], log[2:]), "[sequence@3 chain@3]"},
		"all rechained":        {bundled(forged), "[checkpoint@3 checkpoint@6]"},
		"checkpoints removed":  {bundled(log[:3], log[4:7]), "[unanchored@6]"},
		"repeated member":      {edit(`"seq":2`, `"seq":2,"seq":2`), "[malformed@2 sequence@3 chain@3]"},
		"checkpoint as record": {edit(log[0], log[0]+","+log[3]), "[malformed@2]"},
		"record as checkpoint": {edit(log[7], log[7]+","+log[0]), "[malformed@7]"},
		"false first":          {edit(`"firstSeq":1`, `"firstSeq":2`), "[sequence@1]"},
		"false last":           {edit(`"lastSeq":6`, `"lastSeq":7`), "[sequence@7]"},
		"false start":          {edit(`FirstRecord":"0`, `FirstRecord":"1`), "[chain@1]"},
		"false gap":            {edit(`"isContiguous":true`, `"isContiguous":false`), "[sequence@6]"},
		"false head":           {edit(`"sourceHeadSeq":6`, `"sourceHeadSeq":5`), "[sequence@6]"},
		"false head hash":      {edit(`"sourceHeadHash":"`, `"sourceHeadHash":"0`), "[chain@6]"},
		"unknown version":      {edit("-v2", "-v9"), "[version@1]"},
		"two arrays":           {edit(`"records"`, `"records":[],"records"`), "[malformed@1]"},
		"another case":         {edit(`"records"`, `"Records":[],"records"`), "[malformed@1]"},
		"no continuity":        {edit(`"continuity"`, `"other"`), "[malformed@1]"},
		"huge member":          {edit(`"keyId":"`, `"keyId":"`+strings.Repeat("x", maxLine)), "[malformed@1]"},
		"cut short":            {whole[:len(whole)/2], "[malformed@1]"},
		"text follows":         {whole + whole, "[malformed@1]"},
	} {
		if got := verifyBundle(c.bundle); got.Intact || fmt.Sprint(got.Problems) != c.want {
			t.Errorf("%s: got %+v, want problems %s", name, got, c.want)
		}
	}
}

func TestBundleOfAPartSaysSo(t *testing.T) {
	log := sample(Version, "read")
	for name, bundle := range map[string]string{"newest": bundled(log[4:]), "oldest": bundled(log[:4])} {
		if got := verifyBundle(bundle); !got.Intact || !got.Partial || got.Records != 3 || got.UnanchoredRecords != 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}

	// Other writers add the checkpoints on either side of a range.
	before := strings.Replace(bundled(log[4:6]), `"checkpoints":[`, `"checkpoints":[`+log[3], 1)
	if got := verifyBundle(before); fmt.Sprint(got.Problems) != "[unanchored@5]" {
		t.Errorf("with only the checkpoint before it: %+v", got)
	}
	after := strings.Replace(bundled(log[:6]), log[3], log[3]+","+log[7], 1)
	if got := verifyBundle(after); fmt.Sprint(got.Problems) != "[checkpoint@6]" {
		t.Errorf("with the checkpoint after it: %+v", got)
	}
	got := must(Verifier{Key: testPublic, Partial: true}.Bundle(strings.NewReader(after)))
	if !got.Intact || !got.Partial || got.SignedThrough != 3 || got.UnanchoredRecords != 2 {
		t.Errorf("as a part with the checkpoint after it: %+v", got)
	}
}

func TestEmptyBundleIsEmpty(t *testing.T) {
	for _, bundle := range []string{bundled(), strings.ReplaceAll(bundled(), "[\n]", "null")} {
		if got := verifyBundle(bundle); !got.Empty() {
			t.Errorf("got %+v for %s", got, bundle)
		}
	}
}

func TestKeyInsideABundleIsNotTrusted(t *testing.T) {
	other := slices.Clone(testPublic)
	other[0]++
	got := must(Verifier{Key: other}.Bundle(strings.NewReader(bundled(sample(Version, "read")))))
	if fmt.Sprint(got.Problems) != "[checkpoint@3 checkpoint@6]" {
		t.Errorf("got %+v", got)
	}
}

func TestLogIsNotABundle(t *testing.T) {
	log := strings.NewReader(strings.Join(sample(Version, "read"), "\n"))
	if _, err := (Verifier{}).Bundle(log); !errors.Is(err, ErrNotBundle) || IsBundle(log) {
		t.Errorf("got %v", err)
	}
}

// A failingDisk has only so many reads in it.
type failingDisk struct {
	io.ReaderAt
	reads int
}

func (d *failingDisk) ReadAt(p []byte, offset int64) (int, error) {
	if d.reads--; d.reads < 0 {
		return 0, io.ErrClosedPipe
	}
	return d.ReaderAt.ReadAt(p, offset)
}

func TestBundleErrorsAreNotVerdicts(t *testing.T) {
	bundle := bundled(sample(Version, "read"))
	for reads := 0; ; reads++ {
		got, err := Verifier{Key: testPublic}.Bundle(&failingDisk{strings.NewReader(bundle), reads})
		if got.Intact {
			break
		} else if !errors.Is(err, io.ErrClosedPipe) {
			t.Fatalf("after %d reads: %+v, %v", reads, got, err)
		}
	}
	if err := WriteBundle(io.Discard, Bundle{}, Lines(strings.NewReader("x"))); !errors.Is(err, ErrMalformed) {
		t.Errorf("a malformed line is exported: %v", err)
	}
}

// FuzzBundle holds that what another reader finds in an intact bundle is
// genuine as far as it is said to be signed.
func FuzzBundle(f *testing.F) {
	log := sample(Version, "read")
	genuine := readAll([]byte(strings.Join(log, "\n")))
	f.Add(bundled(log[2:5]))
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Verifier{Key: testPublic}.Bundle(strings.NewReader(text))
		if err != nil || !got.Intact {
			return
		}
		var other struct {
			Records []Record `json:"records"`
		}
		if err := json.Unmarshal([]byte(text), &other); err != nil {
			t.Fatal(err)
		}
		for _, r := range other.Records {
			if r.Seq <= got.SignedThrough && !cmp.Equal(r, genuine[r.Seq-1]) {
				t.Fatalf("%+v passes", r)
			}
		}
	})
}
