package core

import (
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/rpc"
)

func TestEvidenceWithoutACopyGoesOnlyOnTheOwnersWord(t *testing.T) {
	r, ctx := newRig(t), t.Context()
	answer(r.mux, api.SealEvidence, rpc.None{})
	r.sealer, r.settings.Evidence.KeepMiB = r.peers, 1
	refused(t, fault.NotFound)(r.pruneEvidence(ctx, api.PruneEvidence{Unsaved: true}))
	r.must(r.reopen(400<<10, func() {}))
	for len(r.log.View().Segments) < 8 {
		r.must(r.record("x", evidence.Event{Action: strings.Repeat("x", 100<<10)}))
	}
	all := r.log.View().Segments
	beginsWith := func(number int) {
		t.Helper()
		if r.must(r.retain()); r.log.View().Segments[0].Number != number {
			t.Fatalf("the log begins with %s, want number %d", r.log.View().Segments[0].Name(), number)
		}
	}

	r.must(r.noteExported(2, r.log.Head().Seq)) // which leaves out the first record
	refused(t, fault.PreconditionUnavailable)(r.pruneEvidence(ctx, api.PruneEvidence{}))
	beginsWith(1)
	r.must(r.noteExported(1, all[1].LastSeq-1))
	beginsWith(2)

	r.must(r.noteExported(all[1].LastSeq, all[5].LastSeq))
	r.segments.copying.RLock()
	refused(t, fault.TargetBusy)(r.pruneEvidence(ctx, api.PruneEvidence{}))
	beginsWith(2)
	r.segments.copying.RUnlock()
	beginsWith(5) // The last MiB stays, copied or not.

	plan, err := r.pruneEvidence(ctx, api.PruneEvidence{Unsaved: true, DryRun: true})
	if r.must(err); plan.Segments != 3 || plan.UnsavedRecords != all[6].LastSeq-all[5].LastSeq {
		t.Errorf("got %+v", plan)
	}
	beginsWith(5)
	for i, req := range []api.PruneEvidence{{Through: all[5].LastSeq - 1}, {}, {Unsaved: true}} {
		_, err := r.pruneEvidence(ctx, req)
		r.must(err)
		beginsWith(6 + i)
	}
	for record, err := range r.log.View().Backward() {
		if e := record.Event; err != nil || e.AgentID != "owner" || e.ReasonCode != "NOT_SAVED" || e.RequestID != "000007.jsonl" {
			t.Errorf("the last record is %+v (%v)", record, err)
		}
		break
	}
}
