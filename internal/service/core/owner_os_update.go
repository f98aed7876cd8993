package core

import (
	"context"
	"errors"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/release"
	"gar/internal/rpc"
)

func (d *osDesk) listSlots(ctx context.Context, _ rpc.None) ([]release.Slot, error) {
	return ask(ctx, d.updater, api.SlotsList)
}

func (d *osDesk) inspect(ctx context.Context, file string) (release.Release, error) {
	r, _, err := d.vet(ctx, api.Update{File: file})
	return r, err
}

// vet returns the release in a bundle, if it may be installed now, and the
// request by which the job finds it so again.
func (d *osDesk) vet(ctx context.Context, req api.Update) (r release.Release, _ api.Bundle, _ error) {
	record, err := d.readOSRecord()
	if err := errors.Join(err, d.store.View(undisturbed)); err != nil {
		return r, api.Bundle{}, err
	}
	bundle := api.Bundle{Update: req, Trusted: record.Trusted}
	r, err = api.SlotsInspect.Call(ctx, d.updater, bundle)
	bundle.Digest = r.Digest
	return r, bundle, err
}

// update writes the other slot while the server runs on, and then reboots. Once
// it is recorded it goes on even if garctl goes away.
func (d *osDesk) update(ctx context.Context, req api.Update) (rpc.None, error) {
	return rpc.None{}, d.exclusively(false, func() error {
		r, bundle, err := d.vet(ctx, req)
		if err != nil {
			return err
		}
		event := ownerEvent("os.update", r.Version.String()+" signed by "+r.Signer.Fingerprint)
		event.DecisionID = r.Digest
		if err := d.record("owner", event); err != nil {
			return err
		}
		if err := d.setAttempt(&release.Attempt{Version: r.Version, BootID: d.bootID}); err != nil {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		err = tell(ctx, d.updater, api.SlotsWrite, bundle)
		if _, answered := errors.AsType[*fault.Error](err); answered {
			return errors.Join(err, d.setAttempt(nil))
		} else if err != nil {
			return err // The next boot shows how far it came.
		}
		return d.rebootInto(ctx, "version "+r.Version.String())
	})
}

// revert gives up the running version for the older one in the other slot.
func (d *osDesk) revert(ctx context.Context, _ rpc.None) (rpc.None, error) {
	return rpc.None{}, d.exclusively(false, func() error {
		if err := d.store.View(undisturbed); err != nil {
			return err
		}
		if err := d.record("owner", ownerEvent("os.revert", "")); err != nil {
			return err
		}
		ctx := context.WithoutCancel(ctx)
		if err := tell(ctx, d.updater, api.SlotsRevert, rpc.None{}); err != nil {
			return err
		}
		return errors.Join(d.setAttempt(nil), d.rebootInto(ctx, "the older version"))
	})
}

// rebootInto reboots, unless an operation has begun meanwhile.
func (d *osDesk) rebootInto(ctx context.Context, what string) error {
	if err := d.shutDown(ctx, "os.reboot", d.rebootSocket, false); err != nil {
		return fault.New(fault.From(err).Code, "%s comes with the next boot, but that must wait: %v", what, err).WithHint("later: garctl os reboot")
	}
	return nil
}

// settleUpdate records what this boot shows of the latest update, if that is news.
func (d *osDesk) settleUpdate(running release.Version) error {
	record, _ := d.readOSRecord() // osStatus reports that
	if record.Attempt == nil {
		return nil
	}
	seen := record.Attempt.Seen(d.bootID, running)
	if seen == *record.Attempt {
		return nil
	}
	d.recordAnyway("appliance.os", evidence.Event{AgentID: itself, Action: "os.update", Decision: string(seen.Outcome), ResourceID: seen.Version.String()})
	return d.setAttempt(&seen)
}

// dismiss forgets an update that was undone.
func (d *osDesk) dismiss(context.Context, rpc.None) (rpc.None, error) {
	return rpc.None{}, d.editOSRecord(func(r *osRecord) error {
		if r.Attempt != nil && r.Attempt.Outcome == release.Undone {
			version := r.Attempt.Version.String()
			r.Attempt = nil
			return d.record("owner", ownerEvent("os.dismiss", version))
		}
		return nil
	})
}

func (d *osDesk) setAttempt(a *release.Attempt) error {
	return d.editOSRecord(func(r *osRecord) error {
		r.Attempt = a
		return nil
	})
}
