// Package rehearsal decides whose turn it is to try a change on a clone of the
// server, whether there is room for that, and what the try has shown.
package rehearsal

import (
	"fmt"
	"time"

	"gar/internal/fault"
	"gar/internal/intent"
)

// Suits reports whether f can be rehearsed: it changes jars, and restores nothing.
func Suits(f intent.Frozen) bool { return f.Restore == nil && (len(f.Changes) > 0 || f.Server != nil) }

// A Status is where a run stands.
type Status string

// The statuses. Only a run that has Finished has a result.
const (
	Queued   Status = "QUEUED"
	Running  Status = "RUNNING"
	Finished Status = "FINISHED"
	// Aborted means that something crashed, or that a limit was reached.
	Aborted Status = "ABORTED"
	// Cancelled means that the result was no longer wanted.
	Cancelled Status = "CANCELLED"
)

// Active reports whether s is not final.
func (s Status) Active() bool { return s == Queued || s == Running }

// A Phase is what a run is doing while it has a slot.
type Phase string

// The phases, in order.
const (
	Cloning   Phase = "cloning the server"
	Unchanged Phase = "starting the unchanged clone"
	Changing  Phase = "applying and verifying the change"
	Comparing Phase = "stopping the clone and comparing files"
)

// A Run is one rehearsal of one intent.
type Run struct {
	ID string `json:"rehearsal_id"`
	// Principal asked for the run. No other session can see it.
	Principal string `json:"principal"`
	IntentID  string `json:"intent_id"`
	Digest    string `json:"intent_digest"`
	// Round orders the queue; see [Queue.Admit].
	Round uint64 `json:"round"`

	Status    Status    `json:"status"`
	Phase     Phase     `json:"phase,omitzero"`
	AskedAt   time.Time `json:"asked_at"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`

	// Failure is why a run ended without a result.
	Failure *fault.Error `json:"failure,omitzero"`
	Result  *Result      `json:"result,omitzero"`
}

// freshFor is how long a clone is taken to resemble the server.
const freshFor = 6 * time.Hour

// Old reports whether the server's data may have moved on since r cloned it.
func (r Run) Old(now time.Time) bool {
	return r.Status == Finished && now.Sub(r.StartedAt).Abs() > freshFor
}

// Answers reports whether r makes another run of its intent needless.
func (r Run) Answers(now time.Time, again bool) bool {
	return r.Status.Active() || r.Status == Finished && !again && !r.Old(now)
}

// Outcome returns the verdict of r, or its status if it has none.
func (r Run) Outcome() string {
	if r.Result != nil {
		return string(r.Result.Verdict)
	}
	return string(r.Status)
}

// ForCard takes an intent's runs, newest first, and returns those of its digest.
// Only the latest result is whole, and the others are cut to their verdicts.
func ForCard(runs []Run, digest string) (shown []Run) {
	whole := true
	for _, r := range runs {
		if r.Digest != digest {
			continue
		}
		if r.Result != nil && !whole {
			r.Result = &Result{Report: Report{Verdict: r.Result.Verdict}}
		}
		shown, whole = append(shown, r), whole && r.Result == nil
	}
	return shown
}

// Logs are the last lines that a run's clone logged. They are not redacted, and
// so are for the owner alone.
type Logs struct {
	Unchanged []string `json:"unchanged"`
	Changed   []string `json:"changed"`
}

// What is kept of runs that have ended. A run outlasts these for as long as its
// intent waits for a decision, so that no session can bury a bad result.
const (
	keepRuns = 200
	keepLogs = 20
	keepFor  = 30 * 24 * time.Hour
)

// Retain takes every run, newest first, and returns those to forget and those
// to keep without their logs. waits reports whether an intent is still undecided.
func Retain(runs []Run, now time.Time, waits func(intentID string) bool) (forget, forgetLogs []Run) {
	logs := 0
	for n, r := range runs {
		switch age := now.Sub(r.AskedAt); {
		case r.Status.Active():
		case (n >= keepRuns && age > time.Hour || age > keepFor) && !waits(r.IntentID):
			forget = append(forget, r)
		case r.StartedAt.IsZero():
		case logs == keepLogs:
			forgetLogs = append(forgetLogs, r)
		default:
			logs++
		}
	}
	return forget, forgetLogs
}

func (r Run) String() string { return fmt.Sprintf("%s of %s", r.ID, r.IntentID) }
