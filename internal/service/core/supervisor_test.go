package core

import (
	"fmt"
	"testing"
	"time"

	"gar/internal/verdict"
)

func TestRestartsBackOffAndStartOverAfterAStableRun(t *testing.T) {
	var (
		s      supervisor
		pauses []time.Duration
	)
	now := time.Unix(1e9, 0)
	for last := now; len(pauses) < 11; now = now.Add(time.Second) {
		if s.due(now) {
			pauses, last = append(pauses, now.Sub(last)), now
		}
	}
	if got := fmt.Sprint(pauses); got != "[0s 2s 4s 8s 16s 32s 1m4s 2m8s 4m16s 5m0s 5m0s]" {
		t.Error(got)
	}
	if now = now.Add(time.Hour); !s.due(now) || !s.due(now.Add(minBackoff)) {
		t.Error("an hour's run did not reset the back-off")
	}
}

func TestFailingIsTimedAcrossRestartsUntilAPass(t *testing.T) {
	var s supervisor
	start := time.Unix(1e9, 0)
	s.note("a", verdict.Fail, start)
	s.note("b", verdict.Running, start.Add(time.Minute))
	if !s.note("b", verdict.Fail, start.Add(2*time.Minute)) || s.note("b", verdict.Fail, start.Add(3*time.Minute)) || !s.failingSince.Equal(start) {
		t.Errorf("%+v", s)
	}
	if s.note("c", verdict.Pass, start.Add(time.Hour)); !s.failingSince.IsZero() {
		t.Errorf("%+v", s)
	}
}
