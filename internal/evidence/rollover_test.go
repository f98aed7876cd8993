//go:build unix

package evidence

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// segmented returns a log with so many segments, the last of which is not full.
func segmented(t *testing.T, segments int) *fixture {
	f := newFixture(t)
	f.ok(f.Close())
	f.with.SegmentBytes = 3000
	f.open()
	for len(f.View().Segments) < segments {
		f.ok(f.Append("x", Event{Decision: "denied"}))
	}
	return f
}

func (f *fixture) reopen() {
	f.t.Helper()
	f.ok(f.Close())
	f.open()
}

// edit replaces a segment with what change makes of its lines.
func (f *fixture) edit(number int, change func(lines [][]byte) [][]byte) {
	name := Segment{Number: number}.Name()
	f.ok(os.WriteFile(f.path(name), bytes.Join(change(slices.Collect(bytes.Lines(f.read(name)))), nil), 0))
}

func (f *fixture) remove(numbers ...int) {
	for _, n := range numbers {
		f.ok(os.Remove(f.path(Segment{Number: n}.Name())))
	}
}

func (f *fixture) intact() {
	f.t.Helper()
	view := must(f.SignedView())
	f.ok(VerifyCopy(bytes.NewReader(must(io.ReadAll(view.Reader()))), f.PublicKey(), view.Base(), view.Head()))
}

func TestSegmentsEndSignedAndJoinToOneLog(t *testing.T) {
	f := segmented(t, 2)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 20 {
				if _, err := f.AppendAll(Entry{Name: "a"}, Entry{Name: "b"}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	view := must(f.SignedView())
	if result := must(Verify(bytes.NewReader(f.joined()), f.PublicKey())); !result.Intact || result.SignedThrough != f.Head().Seq {
		t.Errorf("got %+v", result)
	}
	for _, s := range view.Sealed() {
		if part := must(Verifier{Key: f.PublicKey(), After: s.base()}.Log(bytes.NewReader(f.read(s.Name())))); !part.Intact || part.SignedThrough != s.LastSeq {
			t.Errorf("%s: %+v", s.Name(), part)
		}
	}
	if diff := cmp.Diff(view, must(ReadView(f.dir))); diff != "" {
		t.Error(diff)
	}
	var backward []Record
	for r, err := range view.Backward() {
		f.ok(err)
		backward = append(backward, r)
	}
	slices.Reverse(backward)
	if diff := cmp.Diff(readAll(f.joined()), backward); diff != "" {
		t.Error(diff)
	}
	for i, r := range backward {
		if r.EventName == "a" && backward[i+1].EventName != "b" {
			t.Errorf("something came between the entries of one call, at %d", r.Seq)
		}
	}
}

func TestSingleFileOfAnySizeIsSealedAsItIs(t *testing.T) {
	f := newFixture(t)
	must(f.AppendAll(slices.Repeat([]Entry{{Name: "x", Event: Event{Action: strings.Repeat("long", 9000)}}}, 30)...))
	f.ok(f.Close())
	before := f.read(LogFile)
	f.with.SegmentBytes = 3000
	f.open()
	f.ok(f.Append("x", Event{}))
	f.reopen()
	if f.intact(); !bytes.Equal(before, f.read(LogFile)) || len(f.View().Segments) != 2 {
		t.Errorf("got %+v", f.View().Segments)
	}
}

func TestRolloverSurvivesACrashAtAnyPoint(t *testing.T) {
	for point, crash := range map[string]func(*fixture){
		"before the signature": func(f *fixture) {
			f.remove(2)
			f.edit(1, func(l [][]byte) [][]byte { return l[:len(l)-1] })
		},
		"within the signature": func(f *fixture) {
			f.remove(2)
			f.edit(1, func(l [][]byte) [][]byte { return append(l[:len(l)-1], l[len(l)-1][:50]) })
		},
		"before the rename": func(f *fixture) { f.ok(os.Rename(f.path("000002.jsonl"), f.path(".000002.jsonl123"))) },
		"after the rename":  func(f *fixture) { f.edit(2, func(l [][]byte) [][]byte { return l[:1] }) },
	} {
		t.Run(point, func(t *testing.T) {
			f := segmented(t, 2)
			f.with.Seen = f.View().Segments[0].head()
			f.ok(f.Close())
			crash(f)
			f.open()
			f.ok(f.Append("x", Event{}))
			f.reopen()
			f.intact()
		})
	}
}

func TestFailedRolloverWritesNothingMoreToTheFullSegment(t *testing.T) {
	f := segmented(t, 1)
	f.ok(os.MkdirAll(f.path("000002.jsonl/in the way"), 0o700))
	for err := error(nil); err == nil; {
		err = f.Append("x", Event{})
	}
	full := f.read(LogFile)
	f.ok(os.RemoveAll(f.path("000002.jsonl")))
	f.ok(f.Append("x", Event{}))
	if f.intact(); !bytes.Equal(full, f.read(LogFile)) {
		t.Error("the full segment changed")
	}
}

func TestDamageToSegmentsIsRefusedAndLeftAlone(t *testing.T) {
	altered := func(l [][]byte) [][]byte {
		l[1] = bytes.Replace(l[1], []byte("denied"), []byte("allows"), 1)
		return l
	}
	for want, damage := range map[string]func(*fixture){
		"between 0 and 000002.jsonl":    func(f *fixture) { f.remove(1) },
		"000002.jsonl is missing":       func(f *fixture) { f.remove(2) },
		"after 000003.jsonl":            func(f *fixture) { f.remove(4) },
		"cut back":                      func(f *fixture) { f.remove(5) },
		"all its segments are missing":  func(f *fixture) { f.ok(os.RemoveAll(f.dir)) },
		"000001.jsonl is not as it was": func(f *fixture) { f.edit(1, func(l [][]byte) [][]byte { return l[:len(l)-1] }) },
		"000002.jsonl is not as it was": func(f *fixture) { f.edit(2, func(l [][]byte) [][]byte { return slices.Delete(l, 1, 2) }) },
		"000003.jsonl has lost":         func(f *fixture) { f.edit(3, func([][]byte) [][]byte { return nil }) },
		"after 000004.jsonl":            func(f *fixture) { f.edit(4, altered) },
		"the journal has seen record":   func(f *fixture) { f.edit(5, func(l [][]byte) [][]byte { return l[:1] }) },
		"is not the one":                func(f *fixture) { f.with.Seen.Hash = genesis },
	} {
		f := segmented(t, 5)
		f.with.Seen = f.Head()
		f.ok(f.Close())
		damage(f)
		f.ok(os.MkdirAll(f.dir, 0o700))
		before := f.joined()
		if _, err := f.with.Open(f.dir); err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(before, f.joined()) {
			t.Errorf("error = %v, want %q and the log as it was", err, want)
		}
	}
}

func TestUnsignedTailIsRecordedBeforeItIsSigned(t *testing.T) {
	f := newFixture(t)
	f.with.Seen = must(f.AppendAll(Entry{Name: "seen"}, Entry{Name: "x"}, Entry{Name: "x"}))[0].head()
	f.abandon()
	f.with.SegmentBytes = 1
	f.open()
	f.reopen()
	f.expect(4, 1, 4)
	if r := readAll(f.joined())[3]; r.EventName != unsignedEvent || r.Event.ResourceID != "2-3" {
		t.Errorf("got %+v", r)
	}
}

func TestPrunedLogOpensAndVerifies(t *testing.T) {
	f := segmented(t, 4)
	all := f.View().Segments
	if f.Prune(all[3], "owner", "") == nil {
		t.Error("the active segment was pruned")
	}
	cut := must(f.SignedView()).After(all[1].LastSeq)
	if VerifyCopy(bytes.NewReader(must(io.ReadAll(cut.Reader()))), f.PublicKey(), cut.Base(), cut.Head()) == nil {
		t.Error("a copy that only lacks its start verifies")
	}
	f.ok(f.Prune(all[1], "owner", "SAVED"))
	for _, then := range []func(){
		func() {}, func() { f.remove(1) }, func() { f.remove(2) }, // a crash may come before either is deleted
		func() {
			for len(f.View().Segments) < 6 {
				f.ok(f.Append("x", Event{}))
			}
		},
	} {
		then()
		f.reopen()
		if f.intact(); f.View().Base() != all[1].head() {
			t.Errorf("the log begins after %v", f.View().Base())
		}
	}
	f.ok(f.Close())
	f.remove(3)
	if _, err := Open(f.dir); err == nil || !strings.Contains(err.Error(), "were not pruned") {
		t.Errorf("error = %v", err)
	}
}

// cramped is a file with room for so many more writes.
type cramped struct {
	file
	writes int
}

func (c *cramped) WriteAt(p []byte, offset int64) (int, error) {
	if c.writes--; c.writes < 0 {
		return 0, syscall.ENOSPC
	}
	return c.file.WriteAt(p, offset)
}

func TestPruneFailsOnlyIfTheSegmentsAreKept(t *testing.T) {
	for writes := range 3 {
		f := segmented(t, 2)
		full := &cramped{f.out.file, writes}
		f.out.file = full
		err := f.Prune(f.View().Segments[0], "owner", "SAVED")
		if kept := len(f.View().Sealed()) == 1; kept != (err != nil) || kept != (writes == 0) {
			t.Errorf("with room for %d writes: kept is %v, and the error %v", writes, kept, err)
		}
		f.out.file = full.file
		f.intact()
	}
}

func TestOnlySealedSegmentsWithinBothBoundsArePrunable(t *testing.T) {
	v := View{Segments: []Segment{{LastSeq: 10, Size: 100}, {LastSeq: 20, Size: 100}, {LastSeq: 30, Size: 100}}}
	for _, c := range []struct {
		through uint64
		keep    int64
		want    int
	}{{99, 0, 2}, {19, 0, 1}, {9, 0, 0}, {99, 200, 1}, {99, 201, 0}} {
		if got := len(v.Prunable(c.through, c.keep)); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// BenchmarkOpen shows how a start depends on the number of full segments.
func BenchmarkOpen(b *testing.B) {
	dir, batch := b.TempDir(), slices.Repeat([]Entry{{Name: "tool.call"}}, checkpointRecords)
	for _, segments := range []int{1, 32} {
		l := must(Open(dir))
		for len(l.View().Sealed()) < segments {
			must(l.AppendAll(batch...))
		}
		if err := l.Close(); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprintf("%d records", l.Head().Seq), func(b *testing.B) {
			for b.Loop() {
				if err := must(Open(dir)).Close(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
