package core

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/store"
	"gar/internal/verdict"
)

const (
	// itself is the principal of what the appliance does unasked.
	itself = "appliance"

	maxBackoff = 5 * time.Minute
	// stableAfter is how long a run must last for its end to count as a first crash.
	stableAfter = 10 * time.Minute
)

// A supervisor is what core remembers between looks at the server.
type supervisor struct {
	// These belong to the goroutine that tends.
	admitting bool
	judged    string // the run that was verified last
	lastStart time.Time
	backoff   time.Duration

	mu       sync.Mutex
	warnings map[string]*fault.Error // by topic
}

// warn sets the warning on a topic, or with nil clears it.
func (s *supervisor) warn(topic string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.warnings == nil {
		s.warnings = map[string]*fault.Error{}
	}
	if s.warnings[topic] = fault.From(err); err == nil {
		delete(s.warnings, topic)
	}
}

func (s *supervisor) has(topic string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.warnings[topic] != nil
}

func (s *supervisor) current() (warnings []*fault.Error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, topic := range slices.Sorted(maps.Keys(s.warnings)) {
		warnings = append(warnings, s.warnings[topic])
	}
	return warnings
}

// due reports whether the server may be started or stopped now, and if so counts the attempt.
func (s *supervisor) due(now time.Time) bool {
	since := now.Sub(s.lastStart)
	if since < s.backoff {
		return false
	}
	if since > stableAfter {
		s.backoff = 0
	}
	s.lastStart, s.backoff = now, min(max(2*s.backoff, 2*time.Second), maxBackoff)
	return true
}

// tend keeps the server as the owner wants it. It never opens the gate.
func (c *core) tend(ctx context.Context) error {
	gateErr := c.watchGate(ctx)

	c.process.Lock()
	defer c.process.Unlock()
	state, err := c.state()
	if err != nil || state.Writer != "" {
		return errors.Join(gateErr, err)
	}
	process, err := ask(ctx, c.host, api.HostProcess)
	switch {
	case err != nil:
	case !state.Wanted: // an operation's way back may have started it
		if process.State == observe.Running && c.supervisor.due(time.Now()) {
			err = tell(ctx, c.exec, api.ExecStop, api.OwnerMark)
		}
	case process.State == observe.Running:
		err = c.judge(ctx, process, state)
	case process.StopMark == api.OwnerMark: // by way of gar-exec alone
		err = c.commitAnyway(func(tx *change) error { return want(tx, false) })
	case c.supervisor.due(time.Now()):
		err = c.start(ctx, itself, newRunID(), state.Deployment)
	}
	return errors.Join(gateErr, err)
}

// watchGate records a close that did not come through gar-core.
func (c *core) watchGate(ctx context.Context) error {
	c.admission.Lock()
	defer c.admission.Unlock()
	order, err := ask(ctx, c.keeper, api.KeeperStatus)
	if err != nil {
		return err
	}
	if c.supervisor.admitting && !order.Held {
		c.recordAnyway("gate", evidence.Event{AgentID: itself, Action: "closed", Decision: "observed", ResourceID: order.Reason})
	}
	c.supervisor.admitting = order.Held
	_, err = c.latched(order)
	return err
}

// judge verifies each run once, when it becomes ready. One that passes is the
// baseline for a change that finds the server down.
func (c *core) judge(ctx context.Context, process observe.Process, state store.State) error {
	if c.supervisor.judged == process.RunID {
		return nil
	}
	v := c.look(ctx)
	if !v.Ready {
		return nil
	}
	run, err := c.run(ctx, v, state.Deployment)
	if err != nil {
		return err
	}
	report := verdict.Verify(run, state.Baseline, nil)
	if report.Status != verdict.Inconclusive {
		c.supervisor.judged = process.RunID
	}
	c.supervisor.warn("verification", unverified(report))
	if report.Status != verdict.Pass {
		return nil
	}
	return c.commit(func(tx *change) error {
		tx.edit(func(s *store.State) {
			s.Baseline = run.Baseline()
			if took := time.Since(process.Started); s.StartMS == 0 && took < c.settings.Timeouts.Start.Duration {
				s.StartMS = took.Milliseconds()
			}
		})
		return nil
	})
}

// unverified returns nil for a report that passes, and otherwise its problems.
func unverified(report verdict.Report) error {
	switch report.Status {
	case verdict.Pass:
		return nil
	case verdict.Fail:
		return fault.New(fault.VerificationFailed, "%s", report.Summary())
	default:
		return fault.New(fault.VerificationInconclusive, "%s", report.Summary())
	}
}
