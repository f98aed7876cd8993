package core

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/rpc"
	"gar/internal/sshd"
	"gar/internal/sshkey"
	"gar/internal/store"
)

// listenPatience is how long turning SSH on or off waits for the listener to follow.
const listenPatience = 15 * time.Second

func (c *core) offerSSH(mux rpc.Mux) {
	own(c, mux, api.SSHStatus, c.sshStatus)
	own(c, mux, api.SSHConfigure, c.configureSSH)
	own(c, mux, api.SSHRecord, c.recordSSHLogin)
}

func (c *core) sshDir() sshd.Dir { return sshd.Dir(path.Join(c.stateDir, path.Base(appliance.SSHDir))) }

// sshStatus reads two small files, and calls nobody. With an error, it still
// gives all that it could read.
func (c *core) sshStatus(context.Context, rpc.None) (api.SSH, error) {
	dir := c.sshDir()
	host, hostErr := dir.HostKey()
	keys, keysErr := dir.Owner()
	status := api.SSH{Enabled: dir.Enabled(), Listening: sshListens(), Fingerprint: host.Fingerprint, HostKey: host.Public, Keys: keys}
	return status, sshDamage(cmp.Or(hostErr, keysErr))
}

func sshListens() bool {
	_, err := os.Stat(appliance.SSHListenerSocket)
	return err == nil
}

// sshDamage adds the way out to an error about a damaged file.
func sshDamage(err error) error {
	if errors.Is(err, sshd.ErrDamaged) {
		return fault.New(fault.JournalUnavailable, "%v", err).WithHint("to make it anew: garctl ssh key add KEY")
	}
	return err
}

// configureSSH checks the whole change before it makes any of it.
func (c *core) configureSSH(ctx context.Context, req api.SSHChange) (api.SSH, error) {
	dir := c.sshDir()
	turnOn, turnOff := req.Enabled != nil && *req.Enabled, req.Enabled != nil && !*req.Enabled
	err := c.store.Hold(func(tx *store.Tx) error {
		keys, events, err := c.editOwnerKeys(tx, dir, req)
		if err != nil {
			return err
		}
		switch {
		case turnOn:
			events = append(events, ownerEvent("ssh.on", ""))
		case turnOff:
			events = append(events, ownerEvent("ssh.off", ""))
		}

		if turnOn || len(req.AddKeys) > 0 {
			err = c.ensureHostKey()
			for _, event := range events {
				if err == nil {
					err = c.record("owner", event)
				}
			}
		} else {
			for _, event := range events { // which only remove access
				c.recordAnyway("owner", event)
			}
		}
		if err == nil && len(req.AddKeys)+len(req.RemoveKeys) > 0 {
			err = dir.SetOwner(keys)
		}
		if err == nil && req.Enabled != nil {
			err = dir.SetEnabled(turnOn)
		}
		return err
	})
	if err != nil {
		return api.SSH{}, err
	}
	if req.Enabled != nil {
		clock.Until(ctx, listenPatience, func() bool { return sshListens() == turnOn })
	}
	status, err := c.sshStatus(ctx, rpc.None{})
	if turnOff {
		return status, nil // whatever else is damaged
	}
	return status, err
}

// editOwnerKeys returns the owner's keys as req would leave them, with the
// evidence of that. A damaged list counts as empty.
func (c *core) editOwnerKeys(tx *store.Tx, dir sshd.Dir, req api.SSHChange) (keys sshkey.Ring, events []evidence.Event, err error) {
	if keys, err = dir.Owner(); err != nil && !errors.Is(err, sshd.ErrDamaged) {
		return nil, nil, err
	}
	for _, name := range req.RemoveKeys {
		key, err := keys.Find(name)
		if err != nil {
			return nil, nil, err
		}
		keys, events = keys.Without(key), append(events, ownerEvent("ssh.key.remove", key.Fingerprint))
	}
	for _, file := range req.AddKeys {
		key, err := c.loginKey(file)
		if err != nil {
			return nil, nil, err
		}
		if s, held := keyHolder(tx, key); held {
			return nil, nil, fault.New(fault.InvalidRequest, "this key belongs to session %s (%s), so it cannot be the owner's", s.ID, s.Name).
				WithHint("make one of your own: ssh-keygen -t ed25519")
		}
		if keys, err = keys.With(key); err != nil {
			return nil, nil, err
		}
		events = append(events, ownerEvent("ssh.key.add", key.Fingerprint))
	}
	return keys, events, nil
}

// ensureHostKey makes the host key if it is missing or damaged. The caller
// holds the database's write lock.
func (c *core) ensureHostKey() error {
	if host, err := c.sshDir().HostKey(); host.Public != "" || err != nil && !errors.Is(err, sshd.ErrDamaged) {
		return err
	}
	return c.sshDir().NewHostKey(func(host sshkey.Key) error { return c.record("owner", ownerEvent("ssh.host_key", host.Fingerprint)) })
}

func (c *core) recordSSHLogin(_ context.Context, login api.SSHLogin) (rpc.None, error) {
	c.recordAnyway("owner", ownerEvent("ssh.login", inert.Clip(login.Fingerprint, 200))) // the owner plays too, so their address is a player's
	return rpc.None{}, nil
}
