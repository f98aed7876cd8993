package logindex

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/audit"
	"gar/internal/evidence"
)

var epoch = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// recordAt is one of a log of n. Forty records of intent-1 are spread over all of it,
// and the clock is a year behind for record 77.
func recordAt(seq, n int) evidence.Record {
	hash := strings.Repeat("a", 64)
	r := evidence.Record{
		Version: evidence.Version, Seq: uint64(seq), EventName: "tool.call", Timestamp: epoch.Add(time.Duration(seq) * time.Second), PrevHash: hash, Hash: hash,
		Event: evidence.Event{AgentID: fmt.Sprint("agent-", seq/100%3), Action: "get_health", Decision: "allow", TenantID: hash[:32], BackendID: hash[:36]},
	}
	if seq%(n/40) == 0 {
		r.EventName, r.Event.TraceID = "intent", "intent-1"
	}
	if seq == 77 {
		r.Timestamp, r.Event.Decision, r.Event.TraceID = epoch.AddDate(-1, 0, 0), "deny", "intent-10"
	}
	return r
}

func writeLog(t testing.TB, n, perSegment int) evidence.View {
	dir := t.TempDir()
	for first := 1; first <= n; first += perSegment {
		f, err := os.Create(filepath.Join(dir, evidence.Segment{Number: first/perSegment + 1}.Name()))
		must(t, err)
		w := bufio.NewWriter(f)
		for seq := first; seq < first+perSegment && seq <= n; seq++ {
			must(t, cmp.Or(json.MarshalWrite(w, recordAt(seq, n)), w.WriteByte('\n')))
		}
		must(t, cmp.Or(w.Flush(), f.Close()))
	}
	v, err := evidence.ReadView(dir)
	must(t, err)
	return v
}

func all(t testing.TB, x *Index, v evidence.View, f audit.Filter, after uint64) (seqs []uint64) {
	for page := (Page{Through: after, More: true}); page.More; {
		var err error
		page, err = x.After(t.Context(), v, f, page.Through)
		must(t, err)
		for _, r := range page.Records {
			seqs = append(seqs, r.Seq)
		}
	}
	return seqs
}

func TestSearchFindsWhatAScanWould(t *testing.T) {
	const n = 3000
	v, x := writeLog(t, n, 1100), &Index{Dir: t.TempDir()}
	for name, c := range map[string]struct {
		filter  audit.Filter
		selects func(seq int) bool
	}{
		"all":      {audit.Filter{}, func(int) bool { return true }},
		"intent":   {audit.Filter{Intent: "intent-1"}, func(seq int) bool { return seq%75 == 0 }},
		"decision": {audit.Filter{Decision: "DENY"}, func(seq int) bool { return seq == 77 }},
		"agents":   {audit.Filter{Agents: []string{"agent-1", "agent-2"}, Event: "intent"}, func(seq int) bool { return seq%75 == 0 && seq/100%3 > 0 }},
		"nobody":   {audit.Filter{Agents: []string{"agent-9"}}, func(int) bool { return false }},
		"set back": {audit.Filter{Span: audit.Span{Until: epoch}}, func(seq int) bool { return seq == 77 }},
		"span": {
			audit.Filter{Span: audit.Span{Since: epoch.Add(1000 * time.Second), Until: epoch.Add(2300 * time.Second)}},
			func(seq int) bool { return seq >= 1000 && seq < 2300 },
		},
	} {
		var want []uint64
		for seq := 1; seq <= n; seq++ {
			if c.selects(seq) {
				want = append(want, uint64(seq))
			}
		}
		if got := all(t, x, v, c.filter, 0); !slices.Equal(got, want) {
			t.Errorf("%s: got %d records, want %d", name, len(got), len(want))
		}
		for _, last := range []int{0, 1, 900} {
			after, err := x.BeforeLast(t.Context(), v, c.filter, last)
			must(t, err)
			if got := all(t, x, v, c.filter, after); !slices.Equal(got, want[max(len(want)-last, 0):]) {
				t.Errorf("%s: the last %d are %v", name, last, got)
			}
		}
	}
}

func TestSearchReadsNoHistoryThatItDoesNotShow(t *testing.T) {
	v, dir := writeLog(t, 3000, 1100), t.TempDir()
	must(t, (&Index{Dir: dir}).Update(t.Context(), v))
	must(t, os.Remove(filepath.Join(v.Dir, v.Segments[1].Name())))
	restarted := &Index{Dir: dir}
	if got := all(t, restarted, v, audit.Filter{Intent: "intent-10"}, 0); !slices.Equal(got, []uint64{77}) {
		t.Errorf("an old intent: %v", got)
	}
	if got := all(t, restarted, v, audit.Filter{Span: audit.Span{Since: epoch.Add(2991 * time.Second)}}, 0); len(got) != 10 {
		t.Errorf("the last ten seconds: %v", got)
	}
}

func TestIndexIsMadeAgainWhenItIsCutOrAnotherLogs(t *testing.T) {
	v, dir := writeLog(t, 3000, 1100), t.TempDir()
	must(t, (&Index{Dir: dir}).Update(t.Context(), v))
	must(t, os.Truncate(filepath.Join(dir, "000001.jsonl"), 100))
	must(t, os.Rename(filepath.Join(dir, "000003.jsonl"), filepath.Join(dir, "000002.jsonl")))
	x := &Index{Dir: dir}
	if got := all(t, x, v, audit.Filter{Intent: "intent-1"}, 0); len(got) != 40 {
		t.Errorf("%d records", len(got))
	}
	v.Segments = v.Segments[1:]
	must(t, x.Update(t.Context(), v))
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("after pruning: %v", left)
	}
}

func TestNoFlippedBitInTheIndexHidesARecord(t *testing.T) {
	v, dir := writeLog(t, 40, 30), t.TempDir()
	must(t, (&Index{Dir: dir}).Update(t.Context(), v))
	file := filepath.Join(dir, v.Segments[0].Name())
	stored, err := os.ReadFile(file)
	must(t, err)
	for i := range stored {
		damaged := slices.Clone(stored)
		damaged[i] ^= 1
		must(t, os.WriteFile(file, damaged, 0o600))
		if got := all(t, &Index{Dir: dir}, v, audit.Filter{Decision: "allow"}, 0); len(got) != 40 {
			t.Fatalf("%d records with a bit flipped in byte %d", len(got), i)
		}
	}
}

func BenchmarkMillionRecords(b *testing.B) {
	const n = 1_000_000
	v, dir := writeLog(b, n, 20_000), b.TempDir()
	began := time.Now()
	must(b, (&Index{Dir: dir}).Update(b.Context(), v))
	b.Logf("indexing %d MB anew took %v", v.Size()/1e6, time.Since(began))
	for name, c := range map[string]struct {
		filter audit.Filter
		last   int
	}{
		"tail":      {audit.Filter{}, 20},
		"tail-deny": {audit.Filter{Decision: "deny"}, 20},
		"recent":    {audit.Filter{Span: audit.Span{Since: epoch.Add((n - 600) * time.Second)}}, 0},
		"intent":    {audit.Filter{Intent: "intent-1"}, 0},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				x := &Index{Dir: dir} // as after a restart
				after, err := x.BeforeLast(b.Context(), v, c.filter, c.last)
				must(b, err)
				if c.last == 0 {
					after = 0
				}
				if len(all(b, x, v, c.filter, after)) == 0 {
					b.Fatal("nothing was found")
				}
			}
		})
	}
}
