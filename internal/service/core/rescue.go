package core

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/daemon"
	"gar/internal/durable"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/notice"
	"gar/internal/rpc"
	"gar/internal/settings"
	"gar/internal/verdict"
)

// reopenEvery is how often a part that would not open is tried again.
const reopenEvery = 15 * time.Second

// A damageError is a part of the state partition that will not open.
type damageError struct {
	path string
	err  error
}

func (d *damageError) Error() string { return fmt.Sprintf("%s cannot be used: %v", d.path, d.err) }

// openState reads the settings and opens the journal. Any error is a [*damageError].
func (c *core) openState() error {
	file, err := os.ReadFile(appliance.SettingsFile)
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		c.settings, err = settings.Parse(file)
	}
	if err != nil {
		return &damageError{appliance.SettingsFile, err}
	}
	c.journal, err = openJournal(appliance.DatabaseFile, appliance.EvidenceDir, c.bootID, c.settings.Evidence.SegmentKiB<<10)
	return err
}

// awaitRescue refuses all but the owner's rescue, until that comes or the
// damage goes away. The server and the gate are left as they are: the owner's
// close and stop go around gar-core.
func (c *core) awaitRescue(ctx context.Context, damage *damageError) error {
	slog.Error("refusing everything", "error", damage)
	agents, owner := rpc.NewMux(appliance.FrontUID), rpc.NewMux(appliance.OwnerUID)
	agents.Otherwise(fault.New(fault.JournalUnavailable, "the appliance's journal is damaged").WithHint("ask the owner to run: garctl doctor"))
	owner.Otherwise(fault.New(fault.JournalUnavailable, "%s", inert.Clip(damage.Error(), 500)).
		WithHint("to move it to the outbox and start it anew, which keeps the world: garctl doctor --rescue"))
	api.Login.Handle(owner, c.logins.login)
	api.Reclaim.Handle(owner.Only(0), c.reclaimUnrecorded)
	api.Rescue.Handle(owner, func(ctx context.Context, _ rpc.None) (string, error) {
		// Before set-up there is no owner to keep it for.
		if verifier, err := c.logins.file.Read(); verifier != nil || err != nil {
			if err := c.logins.check(ctx); err != nil {
				return "", err
			}
		}
		return c.setAside(damage.path)
	})
	alarm := damageAlarm{core: c, damage: damage}
	return daemon.Service{
		Sockets: daemon.Sockets{"agent": agents.Serve, "owner": owner.Serve},
		Work: func(ctx context.Context) error {
			for alarm.raise(ctx); clock.Sleep(ctx, reopenEvery) == nil; alarm.raise(ctx) {
				if c.openState() == nil {
					c.restart()
					return c.close()
				}
			}
			return nil
		},
	}.Run(ctx)
}

// A damageAlarm tells the owner's webhook once, without the journal that holds the other notices.
type damageAlarm struct {
	*core
	damage   *damageError
	notice   notice.Notice
	failures int
	retryAt  time.Time
	told     bool
}

// raise makes an attempt if one is due.
func (a *damageAlarm) raise(ctx context.Context) {
	hook, _ := a.hookFile().Read() // Status and the doctor tell of the damage either way.
	if hook == nil || a.told || time.Now().Before(a.retryAt) {
		return
	}
	if a.failures == 0 {
		a.notice = notice.Damage(path.Base(a.damage.path), time.Now())
	}
	failure := a.send(ctx, *hook, notice.Message{Notices: []notice.Notice{a.notice}})
	if a.told = failure == nil; !a.told {
		a.failures++
		a.retryAt = time.Now().Add(notice.Backoff(a.failures, time.Duration(failure.RetryAfterMS)*time.Millisecond))
	}
}

// rescue makes room on a state partition that is full, or tries again to
// move what an earlier rescue set aside.
func (c *core) rescue(context.Context, rpc.None) (string, error) {
	if aside, _ := os.ReadDir(appliance.AsideDir); len(aside) > 0 {
		c.restart()
		return appliance.AsideDir, nil
	}
	if c.stateRoom(verdict.OwnerReserve) == nil {
		return "", fault.New(fault.InvalidRequest, "the state partition is neither damaged nor full")
	}
	return c.setAside(appliance.EvidenceDir)
}

// setAside gives up a part, and ends this gar-core. The next one finds it gone,
// and has it moved to the outbox.
func (c *core) setAside(part string) (string, error) {
	aside := path.Join(appliance.AsideDir, time.Now().UTC().Format("20060102T150405Z-")+path.Base(part))
	var err error
	if part == appliance.EvidenceDir {
		err = errors.Join(os.WriteFile(rescueMark(part), nil, 0o600), durable.SyncDir(appliance.CoreDir))
	}
	if err == nil {
		err = os.Rename(part, aside)
	}
	if err != nil {
		return "", fault.New(fault.JournalUnavailable, "%v", err).
			WithHint("make the state partition anew, which keeps the world; the manual's page on recovery says how")
	}
	defer c.restart()
	return part, durable.SyncDir(appliance.CoreDir)
}

// salvage has what was set aside moved off the state partition.
func salvage(ctx context.Context) (moved []string, _ error) {
	if aside, err := os.ReadDir(appliance.AsideDir); err != nil || len(aside) == 0 {
		return nil, err
	}
	return ask(ctx, rpc.NewClient("gar-job", appliance.SalvageSocket, 0), api.Salvage)
}

// noteSalvage tells the owner, and the new evidence, what became of it.
func (c *core) noteSalvage(moved []string, err error) {
	if len(moved) > 0 {
		names := inert.Clip(strings.Join(moved, ", "), 1000)
		c.recordAnyway("owner", ownerEvent("rescue", names))
		c.warnings.set("rescue", fault.New(fault.JournalUnavailable, "the rescue left in the outbox: %s", names))
	}
	if err != nil {
		c.warnings.set("rescue", fault.New(fault.JournalUnavailable, "what the rescue set aside is still on the state partition: %v", err).
			WithHint("make room on the data volume (garctl backup list), then again: garctl doctor --rescue"))
	}
}
