package observe

import (
	"testing"
	"time"
)

func TestHeartbeatCountsOnlyForThisRunAndNow(t *testing.T) {
	for _, c := range []struct {
		state        ProcessState
		boot, run    string
		ageMS        int64
		reason       Reason
		availability Availability
	}{
		{Running, "boot", "run", 5000, "", Available},
		{Running, "boot", "run", 5001, TooOld, Stale},
		{Running, "boot", "run", -1, FromTheFuture, Conflicting},
		{Running, "other", "run", 0, OtherBoot, Conflicting},
		{Running, "boot", "other", 0, OtherRun, Conflicting},
		{Exited, "boot", "run", 0, ServerNotRunning, Unavailable},
	} {
		beat := Heartbeat{Snapshot{BootID: c.boot, RunID: c.run}, c.ageMS}
		p := From("guard", time.Now(), beat.Judge("boot", Process{State: c.state, RunID: "run"}, 5*time.Second))
		if p.ReasonCode != c.reason || p.Availability != c.availability || p.OK() != (c.reason == "") {
			t.Errorf("%+v: %+v", c, p)
		}
	}
}
