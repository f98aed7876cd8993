package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/operation"
	"gar/internal/verdict"
)

// trialMark names the runs of G-01, and the restore point of G-03.
const trialMark = "trial"

// checkStarts is G-01. It leaves the clone running.
func (t *trial) checkStarts(ctx context.Context) (string, error) {
	if err := t.open(ctx); err != nil {
		return "", err
	}
	var v vitals
	for n := 1; n <= 2; n++ {
		_, err := t.stop(ctx)
		if err == nil {
			v, err = t.startFresh(ctx, trialMark+"-"+newRunID())
		}
		if err != nil {
			// The gates that follow would each wait as long, to learn the same.
			t.broken = gates.Expect(fmt.Sprintf("start %d of the clone to be ready", n), err)
			return "", t.broken
		}
	}
	return v.software() + " started twice; each time containerd, GARGuard and a ping agreed on the run", nil
}

// startFresh starts the clone, and waits for evidence that is of this very run.
func (t *trial) startFresh(ctx context.Context, runID string) (vitals, error) {
	v, err := t.boot(ctx, runID)
	if err == nil && (!v.Ready || v.Process.RunID != runID) {
		log, _ := api.ReadLog.Call(ctx, t.reader, v.process()) // only to explain
		err = errors.New(v.unready() + lastWords(log.Findings))
	}
	return v, err
}

// checkCleanStop is G-03.
func (t *trial) checkCleanStop(ctx context.Context) (string, error) {
	if err := t.open(ctx); err != nil {
		return "", err
	}
	process, stopErr := t.stop(ctx)
	d, stateErr := t.deployed()
	log, logErr := api.ReadLog.Call(ctx, t.reader, process)
	_, folder, err := t.folder(ctx)
	if err := cmp.Or(stopErr, stateErr, logErr, err); err != nil {
		return "", err
	}
	if err := verdict.CleanStop(d.Server, process, log, folder); err != nil {
		return "", gates.Expect("every sign of a clean stop", err)
	}
	if err := tell(ctx, t.exec, api.ExecSnapshot, trialMark); err != nil {
		return "", gates.Expect("a restore point", err)
	}
	c, err := api.ReadCompare.Call(ctx, t.reader.Patient(), trialMark)
	if err == nil && c.Differs != "" {
		err = fmt.Errorf("a difference at %s", c.Differs)
	}
	return fmt.Sprintf("the stop was clean, and %d entries of %d bytes read back equal", c.Entries, c.Bytes),
		gates.Expect("the restore point to equal the folder", err)
}

// checkCanary is G-05. The broken canary spoils its data, which B refuses, so
// a rollback that ends with B enabled has put the data back.
func (t *trial) checkCanary(ctx context.Context) (string, error) {
	if err := t.open(ctx); err != nil {
		return "", err
	}
	if _, err := t.change(ctx, t.canaryA, t.place, operation.Succeeded); err != nil {
		return "", err
	}
	if _, err := t.change(ctx, t.canaryB, t.place, operation.Succeeded); err != nil {
		return "", err
	}
	op, err := t.change(ctx, t.canaryBroken, t.place, operation.RolledBack)
	if err == nil && op.Verification.Status != verdict.Fail {
		err = gates.Mismatch("the broken canary to fail verification", "%s", describe(op))
	}
	return "the canary went from A to B, and a broken one was rolled back with its data", err
}

// checkRecovery is G-06.
func (t *trial) checkRecovery(ctx context.Context) (string, error) {
	if err := t.open(ctx); err != nil {
		return "", err
	}
	op, err := t.change(ctx, t.canaryA, t.placeAndDie, operation.Succeeded)
	unanswered := func(s operation.Step) bool {
		return s.Kind == operation.Replace && s.Dispatch == operation.DispatchPossible
	}
	if err == nil && !slices.ContainsFunc(op.Steps, unanswered) {
		err = gates.Mismatch("gar-exec to die while it replaced the jar", "it answered")
	}
	return "gar-exec was killed while it replaced a jar, and observation settled the change", err
}

// checkAttribution is G-04.
func (t *trial) checkAttribution(ctx context.Context) (string, error) {
	if err := t.open(ctx); err != nil {
		return "", err
	}
	onClone, _, err := t.tied(ctx, t.look(ctx))
	if err == nil && onClone == 0 {
		err = gates.Mismatch("the canary to be enabled on the clone", "no plugin")
	}
	if err != nil {
		return "", err
	}
	v, err := t.live.awaitLive(ctx)
	if err != nil {
		return "", err
	}
	live, remapped, err := t.live.tied(ctx, v)
	return fmt.Sprintf("tied to their hash: the canary, and the server's own plugins (%d, of which remapped: %d)", live, remapped), err
}

// tied counts the enabled plugins, each of which must be tied to its jar.
func (c *core) tied(ctx context.Context, v vitals) (enabled, remapped int, _ error) {
	d, stateErr := c.deployed()
	plugins, err := c.attribute(ctx, v, d)
	if err := cmp.Or(stateErr, err); err != nil {
		return 0, 0, err
	}
	if v.snapshot.Truncated {
		return 0, 0, gates.Mismatch("GARGuard to list every plugin", "a list that was cut short")
	}
	for _, p := range plugins {
		switch {
		case !p.Enabled:
			continue
		case p.Attribution == verdict.Remapped:
			remapped++
		case p.Attribution != verdict.Correlated:
			return 0, 0, gates.Mismatch(p.Name+" to be tied to a jar by GARGuard and the kernel", "%s", p.Attribution)
		}
		enabled++
	}
	return enabled, remapped, nil
}

// placeAndDie waits for an instant in which the owner's server needs nothing of
// gar-exec, which serves both.
func (t *trial) placeAndDie(ctx context.Context, jars api.Place) error {
	for {
		t.live.process.Lock()
		if !fault.Is(t.live.store.View(unlocked), fault.TargetBusy) {
			defer t.live.process.Unlock()
			return tell(ctx, t.exec, api.ExecPlaceAndDie, jars)
		}
		t.live.process.Unlock()
		if err := clock.Sleep(ctx, tick); err != nil {
			return err
		}
	}
}
