package core

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/backup"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
)

func (c *core) offerBackups(mux rpc.Mux) {
	own(c, mux, api.BackupDrives, func(ctx context.Context, _ rpc.None) ([]backup.Drive, error) {
		return ask(ctx, job(appliance.BackupDiskSocket), api.DriveList)
	})
	own(c, mux, api.BackupMeet, c.meetHost)
	own(c, mux, api.BackupSheet, c.showSheet)
	own(c, mux, api.BackupList, c.listBackups)
	own(c, mux, api.BackupFormat, first(c, c.formatDrive))
	own(c, mux, api.BackupPrepare, first(c, c.prepareBackups))
	own(c, mux, api.BackupConfirm, first(c, c.confirmSheet))
	own(c, mux, api.BackupOff, first(c, c.turnBackupsOff))
	own(c, mux, api.BackupNow, first(c, func(ctx context.Context, pin bool) (backup.Backup, error) { return c.backUp(ctx, session.Owner, pin) }))
	own(c, mux, api.BackupCheck, first(c, func(ctx context.Context, _ rpc.None) (rpc.None, error) {
		if err := c.record("owner", ownerEvent("backup.check", "")); err != nil {
			return rpc.None{}, err
		}
		return rpc.None{}, c.checkBackups(ctx, session.Owner, backup.Whole)
	}))
	own(c, mux, api.BackupForget, first(c, c.forgetBackups))
	own(c, mux, api.BackupFetch, first(c, c.fetchBackup))
	own(c, mux, api.BackupBrowse, first(c, c.browseBackups))
	own(c, mux, api.BackupRecover, first(c, c.recoverAppliance))
}

// first returns f as a method that has the turn, ahead of scheduled work.
func first[In, Out any](c *core, f func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (out Out, _ error) {
		defer c.backups.yield(ctx)()
		err := c.inTurn(func() (err error) {
			out, err = f(ctx, in)
			return err
		})
		return out, err
	}
}

func (c *core) formatDrive(ctx context.Context, d backup.Dedication) (backup.Repository, error) {
	action := "disk"
	if d.Erases() {
		action = "erase"
	}
	if err := c.record("backup", backupEvent(session.Owner, action, fmt.Sprintf("%s %s %s", d.Drive.Name, d.Drive.Model, d.Drive.Serial), nil)); err != nil {
		return backup.Repository{}, err
	}
	return api.DriveFormat.Call(context.WithoutCancel(ctx), job(appliance.BackupDiskSocket), d)
}

// draft notes that the owner is setting up t, and returns it with a password.
func (c *core) draft(t backup.Target) (backup.Target, error) {
	err := c.editBackups(backupEvent(session.Owner, "prepare", t.Repository.String(), nil), func(s *backup.State) {
		s.Spare = cmp.Or(s.Spare, backup.NewPassword())
		t.Password = cmp.Or(t.Password, s.PasswordFor(t.Repository))
	})
	return t, err
}

func (c *core) meetHost(ctx context.Context, r backup.Repository) (api.Meeting, error) {
	t, err := c.draft(backup.Target{Repository: r})
	if err != nil {
		return api.Meeting{}, err
	}
	key, err := api.ResticHostKey.Call(ctx, job(appliance.BackupSocket), r)
	return api.Meeting{HostKey: key, AuthorizedKey: t.Password.AuthorizedKey()}, err
}

// prepareBackups leaves the present target in use, until the new sheet is saved.
func (c *core) prepareBackups(ctx context.Context, t backup.Target) (backup.Sheet, error) {
	t, err := c.draft(t)
	if err != nil {
		return backup.Sheet{}, err
	}
	found, err := onRepository(ctx, t, api.ResticInit, t)
	if err != nil {
		return backup.Sheet{}, err
	}
	return c.sheetOf(t), c.editBackups(backupEvent(session.Owner, "sheet", t.Repository.String(), nil), func(s *backup.State) {
		s.Draft = &backup.Draft{Target: t, Found: found}
	})
}

func (c *core) sheetOf(t backup.Target) backup.Sheet {
	return backup.Sheet{Target: t, EvidenceKey: c.log.PublicKey()}
}

// showSheet gives the sheet of the target in use or, with none, of the one that waits for it.
func (c *core) showSheet(context.Context, rpc.None) (backup.Sheet, error) {
	s, err := c.backupState()
	t := s.Target
	if t == nil && s.Draft != nil {
		t = &s.Draft.Target
	}
	if err != nil || t == nil {
		return backup.Sheet{}, cmp.Or[error](err, errNoBackups)
	}
	return c.sheetOf(*t), c.record("backup", backupEvent(session.Owner, "sheet", t.Repository.String(), nil))
}

func (c *core) confirmSheet(_ context.Context, sheet backup.Sheet) (rpc.None, error) {
	s, err := c.backupState()
	if err != nil {
		return rpc.None{}, err
	}
	next, known := s.Confirm(sheet, time.Now())
	if !known {
		return rpc.None{}, fault.New(fault.ExternalIntervention, "backups were set up otherwise meanwhile").WithHint("garctl backup setup")
	}
	return rpc.None{}, c.editBackups(backupEvent(session.Owner, "confirm", sheet.Target.Repository.String(), nil), func(s *backup.State) { *s = next })
}

// turnBackupsOff forgets the target and its secrets, and leaves the repository as it is.
func (c *core) turnBackupsOff(context.Context, rpc.None) (rpc.None, error) {
	return rpc.None{}, c.editBackups(backupEvent(session.Owner, "off", "", nil), func(s *backup.State) { *s = backup.State{} })
}

func (c *core) listBackups(context.Context, rpc.None) (api.Holdings, error) {
	s, err := c.backupState()
	list := api.Holdings{Appliance: c.enrollment, Backups: s.Backups}
	if s.Target != nil {
		list.Repository = s.Target.Repository
	}
	return list, err
}

func (c *core) forgetBackups(ctx context.Context, names []string) (rpc.None, error) {
	s, err := c.activeBackups()
	if err != nil || len(names) == 0 {
		return rpc.None{}, err
	}
	req := api.ForgetBackups{Target: *s.Target}
	for _, name := range names {
		b, err := backup.Find(s.Backups, name)
		if err != nil {
			return rpc.None{}, err
		}
		req.IDs = append(req.IDs, b.ID)
	}
	ids := strings.Join(req.IDs, " ")
	if err := c.record("backup", backupEvent(session.Owner, "forget", ids, nil)); err != nil {
		return rpc.None{}, err
	}
	found, err := onRepository(ctx, req.Target, api.ResticForget, req)
	if err != nil {
		return rpc.None{}, err
	}
	return rpc.None{}, c.editBackups(backupEvent(session.Owner, "forgotten", ids, nil), func(s *backup.State) { s.Backups, s.Seen = found, time.Now() })
}
