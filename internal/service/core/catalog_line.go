package core

import (
	"cmp"
	"context"
	"path"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/catalog"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

const (
	// outageLasts is how long after a failure no session may have a service asked again.
	outageLasts = time.Minute
	// shortQuiet is the longest that a question waits for a service's rate limit.
	shortQuiet = 10 * time.Second
)

// A line is the one way to a service. Each job keeps to the service's rate limit by
// itself, and the line carries that over from one job to the next.
type line struct {
	// turn is held while a job asks.
	turn sync.Mutex

	mu         sync.Mutex
	quietUntil time.Time
	failure    *fault.Error // of the latest question, if that was an outage
	failedAt   time.Time
}

func (c *core) line(s catalog.Service) *line { return c.catalog.lines.getOr(s, new(line)) }

// job is [job], at the socket that tests may put in the place of all.
func (s *catalogState) job(socket string) rpc.Client { return job(cmp.Or(s.socket, socket)) }

// wait returns how long a principal must wait to ask, or why it may not.
func (l *line) wait(s catalog.Service, by string) (time.Duration, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	quiet := time.Until(l.quietUntil)
	switch left := outageLasts - time.Since(l.failedAt); {
	case quiet > shortQuiet:
		return 0, fault.New(fault.RateLimited, "%s asks to be left alone", s.Title()).WithHint("try again in %v", quiet.Round(time.Second))
	case l.failure != nil && left > 0 && by != session.Owner:
		return 0, l.failure.WithHint("the server is not affected; try again in %v", max(left.Round(time.Second), time.Second))
	}
	return quiet, nil
}

func (l *line) note(quiet time.Duration, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.quietUntil, l.failure = time.Now().Add(quiet), nil
	if catalog.Outage(err) {
		l.failure, l.failedAt = fault.From(err), time.Now()
	}
}

// consult has a job put a question to a service. With an error it returns what
// the service had said by then.
func consult[In, Out any](ctx context.Context, c *core, by string, method rpc.Method[api.Question[In], api.Answer[Out]], q api.Question[In]) (found Out, _ error) {
	l := c.line(q.Service)
	l.turn.Lock()
	defer l.turn.Unlock()
	quiet, err := l.wait(q.Service, by)
	if err != nil {
		return found, err
	}
	if err := clock.Sleep(ctx, quiet); err != nil {
		return found, err
	}
	if err := c.store.View(func(tx *store.Tx) error { return c.withdrawn(tx, by) }); err != nil {
		return found, err
	}
	if err := c.record("catalog", catalogEvent(by, path.Base(string(method)), "service", string(q.Service))); err != nil {
		return found, err
	}
	answer, err := method.Call(ctx, c.catalog.job(appliance.DownloadSocket), q)
	if answer.Failure != nil {
		err = answer.Failure
	}
	if ctx.Err() == nil {
		l.note(time.Duration(answer.QuietMS)*time.Millisecond, err)
	}
	return answer.Found, orHint(err, "the server is not affected; try again later")
}
