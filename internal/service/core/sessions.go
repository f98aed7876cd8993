package core

import (
	"context"
	"time"

	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/sshd"
	"gar/internal/store"
)

// sessionsEvery is how late a warning about a session's end can be.
const sessionsEvery = 10 * time.Second

func (c *core) watchSessions(ctx context.Context) {
	for first := true; first || clock.Sleep(ctx, sessionsEvery) == nil; first = false {
		c.saveSuspensions()
		c.tendSessions()
	}
}

// tendSessions brings what follows from the sessions up to date: the owner's
// warnings, and the keys that sshd lets in. Those keys give no authority, which
// each request draws from the journal, so a failure is only a warning.
func (c *core) tendSessions() {
	err := c.store.Hold(func(tx *store.Tx) error {
		var agents []sshd.Agent
		now := time.Now()
		for s := range tx.Sessions().Newest("") {
			c.warnings.set("session "+s.ID, s.Warning(now))
			if s.Key != nil && s.Live(now) == nil {
				agents = append(agents, sshd.Agent{Key: *s.Key, Until: s.ExpiresAt})
			}
		}
		return c.sshDir().SetAgents(agents)
	})
	if err != nil {
		err = fault.New(fault.JournalUnavailable, "sshd cannot be told of agents' keys: %v", err).WithHint("garctl doctor")
	}
	c.warnings.set("sessions", err)
}
