package core

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/store"
)

// farewell is how long players get to be told why they were disconnected.
const farewell = 2 * time.Second

// clearOut warns and disconnects any players, and closes the gate.
func (d *driver) clearOut(ctx context.Context) error {
	if d.players(ctx) != 0 {
		if err := d.countDown(ctx); err != nil {
			return err
		}
		d.op.ClosedAt = time.Now()
		if tell(ctx, d.exec, api.ExecKick, rpc.None{}) == nil {
			clock.Until(ctx, farewell, func() bool { return d.players(ctx) == 0 })
		}
	} else {
		d.op.ClosedAt = time.Now()
	}
	d.admission.Lock()
	defer d.admission.Unlock()
	return d.closeGate(ctx, itself, d.op.ID+" closed it for a change")
}

// players returns how many are online, or -1 if that is not known.
func (d *driver) players(ctx context.Context) int {
	switch v := d.look(ctx); {
	case v.down():
		return 0
	case v.Guard.OK():
		return v.snapshot.Players
	}
	return -1
}

// countDown warns players, and ends early if they all leave. Meanwhile the
// server saves and the volume is synced, which leaves little for the downtime.
func (d *driver) countDown(ctx context.Context) error {
	countdown := d.settings.Countdown.Duration
	end := time.Now().Add(countdown)
	var cancelled error
	over := func() bool {
		cancelled = d.store.View(func(tx *store.Tx) error {
			if revoked(tx, d.op) {
				return errRevoked
			}
			return nil
		})
		return cancelled != nil || d.players(ctx) == 0
	}
	for left := countdown; ; {
		err := tell(ctx, d.exec, api.ExecWarn, int(left.Round(time.Second).Seconds()))
		if err == nil && left == countdown {
			err = tell(ctx, d.exec, api.ExecSave, rpc.None{})
		}
		if err != nil {
			return err
		}
		if left /= 3; left < 3*time.Second {
			left = 0
		}
		empty := clock.Until(ctx, time.Until(end)-left, over)
		if err := errors.Join(cancelled, ctx.Err(), tell(ctx, d.exec, api.ExecSync, rpc.None{})); err != nil || empty || left == 0 {
			return err
		}
	}
}

func (d *driver) seeEmpty(ctx context.Context) (operation.Outcome, error) {
	lease, err := ask(ctx, d.host, api.HostLease)
	switch {
	case err != nil:
		return operation.Outcome{}, err
	case lease.Open:
		return operation.Failed(operation.NotApplied, errors.New("the gate is still open")), nil
	case !clock.Until(ctx, d.settings.Timeouts.Drain.Duration, func() bool { return d.players(ctx) == 0 }):
		return operation.Failed(operation.Other, errors.New("the gate is closed, but the server was not seen empty")), nil
	}
	if d.op.ClosedAt.IsZero() {
		d.op.ClosedAt = time.Now()
	}
	return operation.Seen("the gate is closed and nobody is online"), nil
}

// stayClosed returns why the gate should stay closed, or "" if the owner had
// it open. The caller holds d.admission.
func (d *driver) stayClosed(ctx context.Context) (string, error) {
	why, _, err := d.barred(ctx)
	switch {
	case why != "":
		return why, err
	case !d.op.WasOpen:
		return "it was closed before", err
	case d.op.BootID != d.bootID:
		return "the appliance has restarted", err
	}
	return "", err
}

// release puts admission back as the owner had it, for the run that was
// verified and no other.
func (d *driver) release(ctx context.Context) error {
	d.admission.Lock()
	defer d.admission.Unlock()
	if why, err := d.stayClosed(ctx); why != "" || err != nil {
		return err
	}
	return d.openGate(ctx, itself, d.op.RunID)
}

func (d *driver) seeReleased(ctx context.Context) (operation.Outcome, error) {
	d.admission.Lock()
	defer d.admission.Unlock()
	why, err := d.stayClosed(ctx)
	if err != nil {
		return operation.Outcome{}, err
	}
	lease, err := ask(ctx, d.host, api.HostLease)
	switch {
	case err != nil:
		return operation.Outcome{}, err
	case why == "" && !lease.Open:
		// It may have been open for a moment, so this does not prove that nobody got in.
		return operation.Failed(operation.Other, errors.New("the gate did not open")), nil
	}
	d.op.ReleasedAt = time.Now()
	if !lease.Open {
		return operation.Seen(fmt.Sprintf("the gate stays closed: %s", why)), nil
	}
	return operation.Seen("the gate is open"), nil
}
