package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/backup"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/point"
	"gar/internal/store"
)

// backUp makes a backup, and then deletes those that are no longer kept. It ends
// the pause after a recovery. The caller has the turn.
func (c *core) backUp(ctx context.Context, by string, pin bool) (backup.Backup, error) {
	s, err := c.activeBackups()
	if err != nil {
		return backup.Backup{}, err
	}
	var (
		saved  api.SavedBackup
		copied bool
	)
	err = c.withCopy(ctx, by, func(p point.Point) (err error) {
		copied = true
		req := api.SaveBackup{Target: *s.Target, Exclude: c.settings.Backups.Exclude, Pin: pin}
		if err := c.editBackups(backupEvent(by, "begin", p.Name, nil), func(s *backup.State) { *s = s.Resume(time.Now()) }); err != nil {
			return err
		}
		c.segments.copying.RLock()
		defer c.segments.copying.RUnlock()
		if req.Manifest, err = c.manifest(p); err != nil {
			return err
		}
		if saved, err = onRepository(ctx, req.Target, api.ResticSave, req); err != nil {
			return err
		}
		return c.noteExported(req.Manifest.Evidence.PrunedSeq+1, req.Manifest.Evidence.Seq)
	})
	if !copied && (fault.Is(err, fault.TargetBusy) || c.store.View(unlocked) != nil) {
		return backup.Backup{}, err // the backups are not at fault
	}
	found := saved.Backups
	if err == nil {
		var kept []backup.Backup
		kept, err = onRepository(ctx, *s.Target, api.ResticForget, api.ForgetBackups{
			Target: *s.Target, Appliance: c.enrollment, Keep: c.settings.Backups.Retention(), Spare: saved.Backup.ID,
		})
		if err == nil {
			found = kept
		} else {
			err = fmt.Errorf("%s was made, but old backups cannot be deleted: %w", saved.Backup.Name, err)
		}
	}
	return saved.Backup, cmp.Or(err, c.editBackups(backupEvent(by, "make", saved.Backup.ID, err), func(s *backup.State) {
		if saved.Backup.ID != "" {
			s.Backups, s.Seen = found, time.Now()
		}
		if err == nil || ctx.Err() == nil { // an interruption is no failure
			s.Backup = s.Backup.After(time.Now(), err)
		}
	}))
}

// manifest describes the appliance, with its evidence signed up to now.
func (c *core) manifest(p point.Point) (backup.Manifest, error) {
	var jars []string
	for _, a := range p.Deployment.Plugins {
		jars = append(jars, a.Path())
	}
	if err := c.settings.Backups.Exclude.Spare(jars...); err != nil {
		return backup.Manifest{}, fault.New(fault.InvalidRequest, "backups.exclude: %v", err).WithHint("garctl settings edit")
	}
	config, _ := c.machine.read() // the doctor says so
	m := backup.Manifest{Format: backup.ManifestFormat, Enrollment: c.enrollment, Point: p, Name: config.Name, TimeZone: config.TimeZone}
	var artifacts []plugin.Artifact
	err := c.store.View(func(tx *store.Tx) error {
		state := tx.State()
		m.Network, m.Reopen, m.Muted = state.Network, state.Gate.Reopen, state.Muted
		artifacts = slices.DeleteFunc(slices.Collect(tx.Artifacts().Newest("")), func(a plugin.Artifact) bool { return !a.Trusted })
		return nil
	})
	for file, content := range c.carried(&m) {
		var readErr error
		if *content, readErr = os.ReadFile(file); !errors.Is(readErr, fs.ErrNotExist) {
			err = errors.Join(err, readErr)
		}
	}
	log, signErr := c.log.SignedView()
	m.Evidence = backup.Evidence{Seq: log.Head().Seq, Hash: log.Head().Hash, Bytes: log.Size(), Key: c.log.PublicKey(), Anchor: string(log.Checkpoint)}
	if base := log.Base(); base.Seq > 0 {
		m.Evidence.PrunedSeq, m.Evidence.PrunedHash = base.Seq, base.Hash
	}
	m, carryErr := m.Carry(artifacts)
	return m, errors.Join(err, signErr, carryErr)
}

// carried returns the members of m that hold whole files, by their paths.
func (c *core) carried(m *backup.Manifest) map[string]*[]byte {
	return map[string]*[]byte{
		c.stateFile(appliance.SettingsFile): &m.Settings, string(c.hookFile()): &m.Notify,
		c.stateFile(appliance.VerbsFile): &m.Verbs, c.stateFile(appliance.GoodVerbsFile): &m.GoodVerbs,
	}
}

// checkBackups reads a part of the repository back. The caller has the turn.
func (c *core) checkBackups(ctx context.Context, by string, part backup.Part) error {
	s, err := c.activeBackups()
	if err != nil {
		return err
	}
	found, err := onRepository(ctx, *s.Target, api.ResticCheck, api.CheckBackups{Target: *s.Target, Part: part})
	if ctx.Err() != nil {
		return err
	}
	return cmp.Or(err, c.editBackups(backupEvent(by, "check", fmt.Sprintf("part %d of %d", part.N, part.Of), err), func(s *backup.State) {
		if s.Check = s.Check.After(time.Now(), err); err == nil {
			s.Backups, s.Seen, s.Checks = found, time.Now(), s.Checks+1
		}
	}))
}
