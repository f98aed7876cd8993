package core

import (
	"cmp"
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/sshkey"
	"gar/internal/store"
)

func (c *core) offerSessions(mux rpc.Mux) {
	own(c, mux, api.AgentIssue, c.issueSession)
	own(c, mux, api.AgentReissue, c.reissueSession)
	own(c, mux, api.AgentList, c.listSessions)
	own(c, mux, api.AgentRevoke, c.revokeSession)
	own(c, mux, api.AgentSuspend, func(_ context.Context, which api.Selection) (api.Switched, error) { return c.suspend(which, false) })
	own(c, mux, api.AgentResume, c.resume)
}

func (c *core) issueSession(ctx context.Context, req api.Issue) (issued api.Issued, _ error) {
	err := c.commit(func(tx *change) (err error) {
		lifetime := time.Duration(req.LifetimeMS) * time.Millisecond
		s, err := session.New(tx.Sessions().NextID("agent"), req.Name, req.Scope, time.Now(), lifetime)
		if err := cmp.Or(err, c.knownVerbs(s.Scope)); err != nil {
			return err
		}
		what := s.ID + ": " + s.Scope.String()
		if req.SSHKey == "" {
			issued = api.Issued{URL: "http://" + appliance.MCPAddress + "/mcp", Token: session.NewBearer()}
			tx.Bearers().Put(session.HashBearer(issued.Token), s.ID)
		} else {
			if s.Key, err = c.agentKey(tx.Tx, req.SSHKey); err != nil {
				return err
			}
			if err := c.ensureHostKey(); err != nil {
				return err
			}
			tx.Keys().Put(s.Key.Fingerprint, s.ID)
			what = s.ID + " with key " + s.Key.Fingerprint + ": " + s.Scope.String()
		}
		issued.Session = s
		tx.Sessions().Put(s.ID, s)
		tx.recordOwner("agent.issue", what)
		return nil
	})
	if err != nil {
		return api.Issued{}, err
	}
	c.tendSessions()
	if issued.Session.Key != nil {
		status, err := c.sshStatus(ctx, rpc.None{})
		issued.SSH = &status
		return issued, err
	}
	return issued, nil
}

// agentKey returns the key in a file, if nobody has it yet.
func (c *core) agentKey(tx *store.Tx, file string) (*sshkey.Key, error) {
	key, err := c.loginKey(file)
	if err != nil {
		return nil, err
	}
	if owners, err := c.sshDir().Owner(); err != nil {
		return nil, sshDamage(err)
	} else if owners.Has(key.Fingerprint) {
		return nil, fault.New(fault.InvalidRequest, "this key is the owner's, so it cannot be an agent's").
			WithHint("make the agent its own: ssh-keygen -t ed25519 -f ~/.ssh/gar_agent")
	}
	if s, held := keyHolder(tx, key); held {
		return nil, fault.New(fault.InvalidRequest, "this key belongs to session %s (%s)", s.ID, s.Name).
			WithHint("to renew that: garctl agent reissue %s; for another scope, first: garctl agent revoke %[1]s", s.ID)
	}
	return &key, nil
}

// keyHolder returns the session that has a key. It keeps it until it is
// revoked, since it can be reissued after it has expired.
func keyHolder(tx *store.Tx, key sshkey.Key) (session.Session, bool) {
	id, _ := tx.Keys().Get(key.Fingerprint)
	s, found := tx.Sessions().Get(id)
	return s, found && !s.Revoked
}

func findSession(tx *store.Tx, id string) (session.Session, error) {
	s, found := tx.Sessions().Get(id)
	if !found {
		return s, fault.New(fault.NotFound, "there is no session %q", id).WithHint("garctl agent list")
	}
	return s, nil
}

func (c *core) reissueSession(_ context.Context, req api.Reissue) (s session.Session, _ error) {
	defer c.tendSessions()
	err := c.commit(func(tx *change) (err error) {
		if s, err = findSession(tx.Tx, req.ID); err != nil {
			return err
		}
		c.lapseChores(tx) // what ended with the session does not come back with it
		if s, err = s.Reissue(time.Now(), time.Duration(req.LifetimeMS)*time.Millisecond); err != nil {
			return err
		}
		tx.Sessions().Put(s.ID, s)
		tx.recordOwner("agent.reissue", s.ID+" until "+s.ExpiresAt.Format(time.RFC3339))
		return nil
	})
	return s, err
}

func (c *core) listSessions(context.Context, rpc.None) (sessions []session.Session, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		sessions = c.sessions(tx)
		return nil
	})
	return sessions, err
}

// revokeSession also revokes what the session has proposed, as far as that
// can still be stopped.
func (c *core) revokeSession(_ context.Context, id string) (s session.Session, _ error) {
	c.switches.throwing.Lock()
	defer c.switches.throwing.Unlock()
	defer c.tendSessions()
	err := c.commitAnyway(func(tx *change) (err error) {
		if s, err = findSession(tx.Tx, id); err != nil {
			return err
		}
		s.Revoked = true
		tx.Sessions().Put(id, s)
		tx.recordOwner("agent.revoke", id)
		tx.endRehearsalsOf(id, s.Live(time.Now()))
		c.lapseChores(tx)

		stoppable := c.sweep(tx, time.Now())
		for _, approved := range []string{tx.State().Writer, tx.State().Scheduled} {
			if op, found := tx.Operations().Get(approved); found && op.Revocable() {
				i, _ := tx.Intent(op.IntentID)
				stoppable = append(stoppable, i)
			}
		}
		for _, i := range stoppable {
			if i.Frozen.Principal == id {
				tx.decide("revoke", i, intent.Revoked)
			}
		}
		return nil
	})
	if err == nil {
		c.cutOff(s, s.Live(time.Now()))
	}
	return s, err
}
