package core

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"gar/internal/fault"
	"gar/internal/session"
	"gar/internal/settings"
	"gar/internal/store"
)

const (
	// recordSize is more than the record of a call can take, without the IDs that it names.
	recordSize = 1200
	day        = 24 * time.Hour
)

// quotas bound how fast each session calls, how much evidence it causes, and
// how often it is refused.
type quotas struct {
	mu        sync.Mutex
	bySession map[string]*quota
}

type quota struct {
	calls   *rate.Limiter
	spent   store.Spending
	strikes session.Strikes
}

// edit runs f alone on the quota of a session.
func (qs *quotas) edit(id string, f func(*quota)) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.bySession == nil {
		qs.bySession = map[string]*quota{}
	}
	if qs.bySession[id] == nil {
		qs.bySession[id] = new(quota)
	}
	f(qs.bySession[id])
}

// spend charges a session for one call, with one record.
func (qs *quotas) spend(id string, limits settings.Limits, now time.Time) (err error) {
	qs.edit(id, func(q *quota) {
		if q.calls == nil {
			q.calls = rate.NewLimiter(cmp.Or(rate.Limit(limits.CallsPerSecond), rate.Inf), limits.Burst)
		}
		if now.Sub(q.spent.Since).Abs() >= day { // the clock may have been set back
			q.spent = store.Spending{Since: now}
		}
		switch {
		case q.spent.Bytes+recordSize > limits.EvidenceMBPerDay*1e6:
			err = fault.New(fault.RateLimited, "this session has written its %d MB of evidence for the day", limits.EvidenceMBPerDay).
				WithHint("try again in %v", q.spent.Since.Add(day).Sub(now).Round(time.Minute))
		case !q.calls.AllowN(now, 1):
			err = fault.New(fault.RateLimited, "more than %d calls a second", limits.CallsPerSecond).WithHint("wait a second")
		default:
			q.spent.Bytes += recordSize
		}
	})
	return err
}

// charge adds what a call has written beyond that.
func (qs *quotas) charge(id string, bytes int) {
	qs.edit(id, func(q *quota) { q.spent.Bytes += bytes })
}

// strike reports whether a refusal brings a session to the limit, and then starts its count anew.
func (qs *quotas) strike(id string, limit int, now time.Time) (out bool) {
	qs.edit(id, func(q *quota) {
		q.strikes = q.strikes.Add(now)
		if out = limit > 0 && len(q.strikes) >= limit; out || limit == 0 {
			q.strikes = nil
		}
	})
	return out
}

// spending returns that of the sessions whose day has not ended.
func (qs *quotas) spending(now time.Time) map[string]store.Spending {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	spent := map[string]store.Spending{}
	for id, q := range qs.bySession {
		spent[id] = q.spent
	}
	maps.DeleteFunc(spent, func(_ string, s store.Spending) bool { return now.Sub(s.Since) >= day })
	return spent
}
