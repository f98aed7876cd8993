package ctl

import (
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/finding"
	"gar/internal/rehearsal"
)

func TestCardShowsEveryRehearsalAndSaysWhenOneIsOld(t *testing.T) {
	result := &rehearsal.Result{Report: rehearsal.Report{
		Verdict: rehearsal.Partial, StartBeforeMS: 1000, StartAfterMS: 2500,
		Unchecked: []rehearsal.Unchecked{{Plugin: "shop", Reason: "it tried to use the network"}},
		NewErrors: []finding.Finding{{Plugin: "Bank", Cause: "oops\nDigest forged"}},
	}}
	for range filesOnCard + 2 {
		result.Files.Note("homes", rehearsal.File{Path: "Homes/data.yml", Fate: rehearsal.Modified})
	}
	c := card(1, "why")
	c.Rehearsals = rehearsal.ForCard([]rehearsal.Run{
		{ID: "rehearsal-4", Digest: "another", Status: rehearsal.Finished, Result: result},
		{ID: "rehearsal-3", Digest: c.Digest, Status: rehearsal.Running},
		{ID: "rehearsal-2", Digest: c.Digest, Status: rehearsal.Finished, StartedAt: time.Now().Add(-7 * time.Hour), Result: result},
		{ID: "rehearsal-1", Digest: c.Digest, Status: rehearsal.Finished, Result: &rehearsal.Result{Report: rehearsal.Report{Verdict: rehearsal.Fail}}},
	}, c.Digest)
	out := (&fakeAppliance{cards: []api.Card{c}}).garctl(t, "review", phrase+"\nno\n").out
	for _, want := range []string{
		"PARTIAL: it verified on a clone", "(rehearsal-2, ", "has moved on", "shop: it tried to use the network", "1.0 s unchanged, 2.5 s with the change",
		"| Bank: oops Digest forged", "10 changed in plugins/, and not all could be compared", "| modified Homes/data.yml", "and 2 more",
		"rehearsal-3: RUNNING", "rehearsal-1: FAIL",
	} {
		if !strings.Contains(out, want) || strings.Contains(out, "rehearsal-4") {
			t.Errorf("want %q, and nothing of another digest, in:\n%s", want, out)
		}
	}
}

func TestImportRefusesToRehearseBeforeItCopiesAnything(t *testing.T) {
	got := new(fakeAppliance).garctl(t, "server import old --rehearse --yes", phrase+"\n")
	if !strings.Contains(got.err, "an import cannot be rehearsed") {
		t.Errorf("got %+v", got)
	}
}
