package core

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/store"
)

const (
	// tallyEvery is how much counting a crash can lose.
	tallyEvery = 10 * time.Second
	// After a burst of summaries, a kind of refusal gets one in each summaryEvery.
	summaryBurst = 6
	summaryEvery = 10 * time.Minute
)

// What refuses requests before gar-core sees them.
const (
	byTransport = "transport"
	bySSH       = "ssh"
)

// A tally counts the refusals that no quota pays for, so that the size of a
// flood has no bearing on that of the log.
type tally struct {
	mu     sync.Mutex
	counts map[store.RefusalKind]int
	pace   map[store.RefusalKind]*rate.Limiter
}

func (t *tally) add(kind store.RefusalKind, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts, t.pace = map[store.RefusalKind]int{}, map[store.RefusalKind]*rate.Limiter{}
	}
	if t.pace[kind] == nil {
		t.pace[kind] = rate.NewLimiter(rate.Every(summaryEvery), summaryBurst)
	}
	t.counts[kind] += n
}

// count notes that a principal was refused with err, and returns err.
func (t *tally) count(principal string, err error) error {
	t.add(store.RefusalKind{Principal: principal, Code: fault.From(err).Code}, 1)
	return err
}

// summarise gives record the counts that are due, or all, and keeps those for
// which it fails. It returns what is left.
func (t *tally) summarise(now time.Time, all bool, record func(store.RefusalCount) error) []store.RefusalCount {
	for _, count := range t.list(func(pace *rate.Limiter) bool { return all || pace.TokensAt(now) >= 1 }) {
		if record(count) != nil {
			continue
		}
		t.mu.Lock()
		t.counts[count.RefusalKind] -= count.N
		t.pace[count.RefusalKind].AllowN(now, 1)
		t.mu.Unlock()
	}
	return t.list(func(*rate.Limiter) bool { return true })
}

// list returns the counts whose pace is wanted, in a fixed order.
func (t *tally) list(wanted func(*rate.Limiter) bool) (counts []store.RefusalCount) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for kind, n := range t.counts {
		if n > 0 && wanted(t.pace[kind]) {
			counts = append(counts, store.RefusalCount{RefusalKind: kind, N: n})
		}
	}
	slices.SortFunc(counts, func(a, b store.RefusalCount) int {
		return cmp.Or(cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.By, b.By), cmp.Compare(a.Code, b.Code))
	})
	return counts
}

// loadUsage goes on from what the last gar-core had counted.
func (c *core) loadUsage() error {
	return c.store.View(func(tx *store.Tx) error {
		c.savedUsage = tx.Usage()
		for id, spent := range c.savedUsage.Spent {
			c.quotas.edit(id, func(q *quota) { q.spent = spent })
		}
		for _, count := range c.savedUsage.Refused {
			c.refusals.add(count.RefusalKind, count.N)
		}
		return nil
	})
}

// flushUsage records the summaries that are due, or all, and then saves what is
// still only in memory. So a crash between the two repeats a count, and loses none.
func (c *core) flushUsage(all bool) {
	c.catchUp()
	now := time.Now()
	usage := store.Usage{Spent: c.quotas.spending(now), Refused: c.refusals.summarise(now, all, func(count store.RefusalCount) error {
		return c.record("refusals", evidence.Event{
			AgentID: count.Principal, Action: count.By, Decision: "deny", ReasonCode: string(count.Code),
			ResourceType: "count", ResourceID: strconv.Itoa(count.N),
		})
	})}
	if maps.Equal(usage.Spent, c.savedUsage.Spent) && slices.Equal(usage.Refused, c.savedUsage.Refused) {
		return
	}
	// This is no commit, since nothing that awaits a change has a use for it.
	if err := c.store.Update(func(tx *store.Tx) error {
		tx.SetUsage(usage)
		return nil
	}); err != nil {
		slog.Error("usage is not saved yet", "error", err)
		return
	}
	c.savedUsage = usage
}

func (c *core) flushUsageOften(ctx context.Context) {
	for clock.Sleep(ctx, tallyEvery) == nil {
		c.flushUsage(false)
	}
}
