package job

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/audit"
	"gar/internal/evidence"
	"gar/internal/fault"
)

// An evidenceRig has six records with checkpoints at 3 and 6, and an unsigned seventh.
type evidenceRig struct {
	archivist
	t     *testing.T
	log   *evidence.Log
	times []time.Time // by Seq
}

func newEvidenceRig(t *testing.T) *evidenceRig {
	r := &evidenceRig{archivist: archivist{exporter{outbox: t.TempDir(), marks: t.TempDir()}, t.TempDir()}, t: t, times: make([]time.Time, 1)}
	var err error
	r.log, err = evidence.Open(r.dir)
	r.must(err)
	t.Cleanup(func() { _ = r.log.Close() })
	for seq := 1; seq <= 7; seq++ {
		r.times = append(r.times, time.Now())
		r.must(r.log.Append("owner", evidence.Event{AgentID: "owner"}))
		if seq%3 == 0 {
			r.must(r.log.Checkpoint())
		}
	}
	return r
}

func (r *evidenceRig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *evidenceRig) read(dir, name string) []byte {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	r.must(err)
	return text
}

func (r *evidenceRig) exported(file string, span audit.Span) (api.EvidenceExport, error) {
	return r.export(r.t.Context(), api.EvidenceOrder{EvidenceWish: api.EvidenceWish{File: file, Span: span}, View: r.log.View()})
}

func TestExportEndsAtACheckpointAndVerifiesWithTheKeyBesideIt(t *testing.T) {
	r := newEvidenceRig(t)
	for file, c := range map[string]struct {
		span audit.Span
		want [3]uint64 // first, last, unsigned
	}{
		"all.json":    {audit.Span{}, [3]uint64{1, 6, 1}},
		"all.jsonl":   {audit.Span{}, [3]uint64{1, 6, 1}},
		"second.json": {audit.Span{Since: r.times[2], Until: r.times[3]}, [3]uint64{2, 3, 0}},
		"late.jsonl":  {audit.Span{Since: r.times[3], Until: r.times[5]}, [3]uint64{3, 6, 0}},
	} {
		out, err := r.exported(file, c.span)
		r.must(err)
		key, err := evidence.ReadPublicKey(filepath.Join(r.outbox, out.KeyFile))
		r.must(err)
		text := bytes.NewReader(r.read(r.outbox, file))
		result, err := evidence.Verifier{Key: key}.Bundle(text)
		if strings.HasSuffix(file, api.LogSuffix) {
			result, err = evidence.Verifier{Key: key, Partial: true}.Log(text)
		}
		if got := [3]uint64{result.FirstSeq, result.SignedThrough, out.Unsigned}; err != nil || !result.Intact || result.UnanchoredRecords > 0 || got != c.want {
			t.Errorf("%s: %v, %+v, %v", file, got, result, err)
		}
	}
	if !bytes.HasPrefix(r.read(r.dir, "000001.jsonl"), r.read(r.outbox, "all.jsonl")) {
		t.Error("the plain log is not the log's own bytes")
	}
}

func TestRefusedExportLeavesNothing(t *testing.T) {
	r := newEvidenceRig(t)
	r.must(os.WriteFile(filepath.Join(r.outbox, "taken.json.pub"), nil, 0o600))
	for _, file := range []string{"../up.json", ".hidden.json", "a.zip", "taken.json"} {
		if _, err := r.exported(file, audit.Span{}); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("%s: %v", file, err)
		}
	}
	if _, err := r.exported("none.json", audit.Span{Until: r.times[1]}); !fault.Is(err, fault.NotFound) {
		t.Errorf("an empty span: %v", err)
	}
	if _, err := r.export(t.Context(), api.EvidenceOrder{EvidenceWish: api.EvidenceWish{File: "full.json"}, View: r.log.View(), Floor: 1 << 62}); err == nil {
		t.Error("it was written below the floor")
	}
	if left, _ := os.ReadDir(r.outbox); len(left) != 1 {
		t.Errorf("the outbox has %v", left)
	}
}

func TestDamagedLogFailsVerificationAndIsExportedAsItIs(t *testing.T) {
	for name, damage := range map[string][2]string{"edited": {`"owner"`, `"other"`}, "garbled": {`{"v"`, `####`}} {
		r := newEvidenceRig(t)
		damaged := bytes.Replace(r.read(r.dir, "000001.jsonl"), []byte(damage[0]), []byte(damage[1]), 1)
		r.must(os.WriteFile(filepath.Join(r.dir, "000001.jsonl"), damaged, 0o600))
		result, verifyErr := r.verify(t.Context(), api.EvidenceCheck{})
		out, err := r.exported("e.json", audit.Span{})
		r.must(cmp.Or(verifyErr, err))
		if result.Intact || out.Damage == "" || !bytes.Equal(r.read(r.outbox, "e.jsonl"), damaged) {
			t.Errorf("%s: %+v, %+v", name, result, out)
		}
	}
}

func TestExportWithoutCoreLeavesAMark(t *testing.T) {
	r := newEvidenceRig(t)
	if out, err := r.exportAlone(t.Context(), api.EvidenceWish{File: "e.json"}); err != nil || !out.Result.Intact {
		t.Fatalf("%+v, %v", out, err)
	}
	r.read(r.marks, appliance.EvidenceMark+"e.json")
}

// Retention takes FirstSeq and HeadSeq for what has a copy.
func TestExportOfAPrunedLogSaysWhatItHolds(t *testing.T) {
	r := newEvidenceRig(t)
	r.must(r.log.Close())
	var err error
	r.log, err = evidence.Options{SegmentBytes: 4 << 10}.Open(r.dir)
	r.must(err)
	for len(r.log.View().Segments) < 4 {
		r.must(r.log.Append("owner", evidence.Event{}))
	}
	old, until := r.log.View().Segments, time.Now()
	r.must(r.log.Checkpoint())
	middle := r.log.Head().Seq
	r.must(r.log.Prune(old[0], "owner", "SAVED"))
	r.must(os.Remove(filepath.Join(r.dir, old[0].Name())))

	for _, suffix := range []string{api.BundleSuffix, api.LogSuffix} {
		alone, aloneErr := r.exportAlone(t.Context(), api.EvidenceWish{File: "alone" + suffix})
		early, err := r.exported("early"+suffix, audit.Span{Until: until})
		r.must(cmp.Or(aloneErr, err))
		for last, out := range map[uint64]api.EvidenceExport{r.log.Head().Seq: alone, middle: early} {
			if got := out.Result; !got.Intact || got.FirstSeq != old[1].FirstSeq || got.HeadSeq != last {
				t.Errorf("want records %d to %d: %+v", old[1].FirstSeq, last, out)
			}
		}
	}
	for _, intact := range []bool{true, false} {
		if got, err := r.verify(t.Context(), api.EvidenceCheck{}); err != nil || got.Intact != intact {
			t.Errorf("%+v, %v", got, err)
		}
		r.must(os.RemoveAll(filepath.Join(r.dir, old[1].Name()))) // which nobody has pruned
	}
}
