package core

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/durable"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/settings"
	"gar/internal/store"
)

func (c *core) offerSettings(mux rpc.Mux) {
	own(c, mux, api.SettingsShow, c.showSettings)
	own(c, mux, api.SettingsWrite, c.writeSettings)
}

// stateFile returns where c keeps a file of the state partition.
func (c *core) stateFile(file string) string { return path.Join(c.stateDir, path.Base(file)) }

func (c *core) settingsText() (string, error) {
	file, err := os.ReadFile(c.stateFile(appliance.SettingsFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return cmp.Or(settings.Text(file), settings.Template()), err
}

func (c *core) showSettings(context.Context, rpc.None) (api.Settings, error) {
	text, err := c.settingsText()
	stored, _ := settings.Parse([]byte(text)) // a bad file is not current
	values := c.settings.Values()
	return api.Settings{Values: values, File: text, Current: slices.Equal(values, stored.Values())}, err
}

// writeSettings leaves it to the next gar-core to put the values in force, so
// that nothing ever sees them change.
func (c *core) writeSettings(ctx context.Context, req api.SettingsChange) (rpc.None, error) {
	defer c.backups.yield(ctx)()
	next, err := settings.Parse(req.After)
	if err != nil {
		return rpc.None{}, fault.New(fault.InvalidRequest, "%v", err)
	}
	if _, err := c.fitJava(ctx, next.Java); err != nil {
		return rpc.None{}, err
	}
	var changed []string
	inForce := c.settings.Values()
	for i, v := range next.Values() {
		if v != inForce[i] {
			changed = append(changed, v.Name)
		}
	}
	defer c.catalog.precedence.claim()()
	return rpc.None{}, c.store.Hold(func(tx *store.Tx) error {
		if text, err := c.settingsText(); err != nil || text != req.Before {
			return cmp.Or[error](err, fault.New(fault.ExternalIntervention, "the settings were changed meanwhile"))
		}
		if err := c.restartable(tx); err != nil && len(changed) > 0 {
			return err
		}
		// A value may be a secret, as one of the JVM's options can be.
		if err := c.record("owner", ownerEvent("settings.write", strings.Join(changed, ", "))); err != nil {
			return err
		}
		if err := durable.WriteFile(c.stateFile(appliance.SettingsFile), []byte(settings.Text(req.After)), 0o600); err != nil {
			return err
		}
		if len(changed) > 0 {
			c.restart()
		}
		return nil
	})
}

// restartable returns nil if restarting gar-core would cut nothing short.
func (c *core) restartable(tx *store.Tx) error {
	switch state := tx.State(); {
	case state.Writer != "":
		return unlocked(tx)
	case state.Qualification.Run != nil:
		return fault.New(fault.TargetBusy, "a qualification is under way").WithHint("wait for it: garctl qualify")
	case !c.inUse.idle():
		return fault.New(fault.TargetBusy, "a backup, an import or other long work is under way").WithHint("try again when it has ended")
	}
	return nil
}
