package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/store"
	"gar/internal/verdict"
)

func (d *driver) checkOffline(ctx context.Context) (operation.Outcome, error) {
	process, processErr := ask(ctx, d.host, api.HostProcess)
	live, folder, err := d.folder(ctx, d.op.Before)
	if err := errors.Join(processErr, err); err != nil {
		return operation.Outcome{}, err
	}
	if process.State == observe.Running || folder.Locked {
		return operation.Failed(operation.Other, fault.New(fault.ExternalIntervention, "something still holds the server's folder")), nil
	}
	if err := verdict.Holds(d.op.Before, live, folder); err != nil {
		return operation.Failed(operation.Other, err), nil
	}
	return operation.Seen("nothing holds the folder, and the jars are unchanged"), nil
}

func (d *driver) snapshot(ctx context.Context) error {
	return tell(ctx, d.exec, api.ExecSnapshot, d.op.ID)
}

func (d *driver) seeRestorePoint(ctx context.Context) (operation.Outcome, error) {
	op := d.op
	point, err := api.HostPoint.Call(ctx, d.host, op.ID)
	switch {
	case err != nil:
		return operation.Outcome{}, err
	case point.UUID == "":
		return operation.Failed(operation.NotApplied, fault.New(fault.BackupNotReady, "no restore point was made")), nil
	case !point.ReadOnly || point.ParentUUID != op.Before.Folder:
		return operation.Failed(operation.Other, fault.New(fault.BackupNotReady, "%s is not a read-only copy of the folder", op.ID)), nil
	}
	op.PointUUID = point.UUID
	d.learned = func(tx *change) {
		tx.RestorePoints().Put(op.ID, store.RestorePoint{
			Name: op.ID, UUID: point.UUID, TakenAt: time.Now().UTC(), Clean: op.CleanStop, Deployment: op.Before,
		})
	}
	if !op.CleanStop {
		return operation.Seen("the whole folder is kept as " + op.ID + ", marked unclean"), nil
	}
	return operation.Seen("the whole folder is kept as " + op.ID), nil
}

// changedJars returns what the operation puts at each path that it touches.
func changedJars(changes []plugin.Change) map[string]string {
	jars := map[string]string{}
	for _, c := range changes {
		if c.To != nil {
			jars[c.To.Path()] = c.To.SHA256
		} else {
			jars[c.From.Path()] = ""
		}
	}
	return jars
}

func (d *driver) replace(ctx context.Context) error {
	return tell(ctx, d.exec, api.ExecPlace, api.Place{Jars: changedJars(d.op.Changes)})
}

// seeJars never reports that nothing was applied: a replace that stopped half
// way may have left the folder changed in ways that the jars do not show.
func (d *driver) seeJars(ctx context.Context) (operation.Outcome, error) {
	after := d.op.After()
	live, folder, err := d.folder(ctx, d.op.Before, after)
	if err != nil {
		return operation.Outcome{}, err
	}
	for path, want := range changedJars(d.op.Changes) {
		if folder.Jars[path] != want {
			return operation.Failed(operation.Other, fmt.Errorf("%s is not as approved", path)), nil
		}
	}
	if err := verdict.Holds(after, live, folder); err != nil {
		return operation.Failed(operation.Other, err), nil
	}
	return operation.Seen("the approved jars are in place"), nil
}

// displaced names the clone of the restore point. After the exchange it names
// the folder that the clone displaced.
func (d *driver) displaced() string { return d.op.ID + ".displaced" }

func (d *driver) clone(ctx context.Context) error {
	return tell(ctx, d.exec, api.ExecClone, api.Clone{Point: d.op.ID, Name: d.displaced()})
}

func (d *driver) seeClone(ctx context.Context) (operation.Outcome, error) {
	clone, err := api.HostPoint.Call(ctx, d.host, d.displaced())
	switch {
	case err != nil:
		return operation.Outcome{}, err
	case clone.UUID == "":
		return operation.Failed(operation.NotApplied, errors.New("the restore point was not cloned")), nil
	case clone.ReadOnly || clone.ParentUUID != d.op.PointUUID:
		return operation.Failed(operation.Other, fault.New(fault.RecoveryUnsafe, "%s is not a clone of the restore point", d.displaced())), nil
	}
	d.op.CloneUUID = clone.UUID
	return operation.Seen("the restore point has a writable clone"), nil
}

func (d *driver) exchange(ctx context.Context) error {
	return tell(ctx, d.exec, api.ExecExchange, api.Exchange{Name: d.displaced(), UUID: d.op.CloneUUID})
}

func (d *driver) seeExchanged(ctx context.Context) (operation.Outcome, error) {
	restored := d.op.Restored()
	live, folder, err := d.folder(ctx, restored)
	if err != nil {
		return operation.Outcome{}, err
	}
	if live.UUID == d.op.Before.Folder {
		return operation.Failed(operation.NotApplied, errors.New("the folders were not exchanged")), nil
	}
	if err := verdict.Holds(restored, live, folder); err != nil {
		return operation.Failed(operation.Other, err), nil
	}
	return operation.Seen("jars, plugin data and worlds are back; the failed folder is kept as " + d.displaced()), nil
}
