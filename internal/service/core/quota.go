package core

import (
	"context"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/settings"
)

const (
	// recordSize is what a call is charged: more than its record can take.
	recordSize = 1200
	day        = 24 * time.Hour
	tallyEvery = 10 * time.Second
)

// quotas bound how fast each session calls, and how much evidence it causes.
type quotas struct {
	mu        sync.Mutex
	bySession map[string]*quota
}

type quota struct {
	calls   *rate.Limiter
	since   time.Time
	written int
}

// spend charges a session for one call.
func (qs *quotas) spend(session string, limits settings.Limits, now time.Time) error {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.bySession[session]
	if q == nil {
		if qs.bySession == nil {
			qs.bySession = map[string]*quota{}
		}
		q = &quota{calls: rate.NewLimiter(rate.Limit(limits.CallsPerSecond), limits.Burst), since: now}
		qs.bySession[session] = q
	}
	if now.Sub(q.since) >= day {
		q.since, q.written = now, 0
	}
	switch {
	case q.written+recordSize > limits.EvidenceMBPerDay*1e6:
		return fault.New(fault.RateLimited, "this session has written its %d MB of evidence for the day", limits.EvidenceMBPerDay).
			WithHint("try again in %v", q.since.Add(day).Sub(now).Round(time.Minute))
	case !q.calls.AllowN(now, 1):
		return fault.New(fault.RateLimited, "more than %d calls a second", limits.CallsPerSecond).WithHint("wait a second")
	}
	q.written += recordSize
	return nil
}

// A tally counts the refusals that no quota pays for, so that a flood of them
// costs one record every ten seconds.
type tally struct {
	mu     sync.Mutex
	counts map[refusal]int
}

type refusal struct {
	principal string
	code      fault.Code
}

func (t *tally) add(r refusal, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[refusal]int{}
	}
	t.counts[r] += n
}

// count notes that a principal was refused with err, and returns err.
func (t *tally) count(principal string, err error) error {
	t.add(refusal{principal, fault.From(err).Code}, 1)
	return err
}

func (t *tally) flush(j *journal) {
	j.catchUp()
	t.mu.Lock()
	counts := t.counts
	t.counts = nil
	t.mu.Unlock()
	for r, n := range counts {
		err := j.record("refusals", evidence.Event{
			AgentID: r.principal, Decision: "deny", ReasonCode: string(r.code),
			ResourceType: "count", ResourceID: strconv.Itoa(n),
		})
		if err != nil {
			t.add(r, n)
		}
	}
}

func (t *tally) flushOften(ctx context.Context, j *journal) {
	for clock.Sleep(ctx, tallyEvery) == nil {
		t.flush(j)
	}
}
