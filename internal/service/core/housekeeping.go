package core

import (
	"context"
	"slices"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/point"
	"gar/internal/verdict"
)

// choresEvery is how often the schedules and the restore points are looked at.
const choresEvery = 5 * time.Second

// A housekeeper does the chores of one gar-core.
type housekeeper struct {
	*core
	prunedAt time.Time
}

// keepHouse restarts the server and takes and prunes restore points, on
// their schedules, and looks after the evidence log's segments.
func (c *core) keepHouse(ctx context.Context) {
	for _, stage := range []appliance.Stage{appliance.ImportStage, appliance.BackupStage} {
		if c.inUse.take(stage.Dir()) { // the last gar-core may have left it
			c.warnings.set("stage", tell(ctx, c.exec, api.ExecUnstage, stage))
			c.inUse.free(stage.Dir())
		}
	}
	h := &housekeeper{core: c}
	for clock.Sleep(ctx, choresEvery) == nil {
		h.report("restart", "the scheduled restart cannot begin", h.restartIfDue(ctx))
		h.report("point", "no restore point could be taken", h.takeIfDue(ctx))
		h.report("prune", "old restore points cannot be deleted", h.prune(ctx))
		h.report("retention", "old evidence cannot be deleted", h.retain())
		h.report("seal", "full segments of the evidence are not immutable yet, or pruned ones not deleted", h.seal(ctx))
	}
}

// report warns of a chore that failed, unless it only has to wait for an operation.
func (h *housekeeper) report(topic, what string, err error) {
	if e := fault.From(err); e == nil || e.Code == fault.TargetBusy || e.Code == fault.TargetBlockedUnknown {
		h.warnings.set(topic, nil)
	} else {
		h.warnings.set(topic, fault.New(e.Code, "%s: %s", what, e.Message).WithHint("%s", e.Hint))
	}
}

// localNow returns the time in the machine's zone, which can have changed since gar-core began.
func (c *core) localNow() time.Time {
	config, _ := c.machine.read() // the doctor says so
	zone, err := time.LoadLocation(config.TimeZone)
	if err != nil {
		return time.Now()
	}
	return time.Now().In(zone)
}

// takeIfDue takes none of a server that is down, since copies of one state
// would push the earlier states out.
func (h *housekeeper) takeIfDue(ctx context.Context) error {
	every := h.settings.Points.Every.Duration
	points, err := h.points()
	// One from before the clock was set back says nothing about now.
	points = slices.DeleteFunc(points, func(p point.Point) bool { return p.TakenAt.After(time.Now()) })
	if err != nil || every == 0 || len(points) > 0 && time.Since(points[0].TakenAt) < every {
		return err
	}
	if v := h.look(ctx); !v.serving() || len(points) == 0 && time.Since(v.Process.Started).Abs() < every {
		return nil
	}
	room, err := ask(ctx, h.host, api.HostDisk)
	if err != nil {
		return err
	}
	if err := verdict.DataRoom(room, h.settings.MinFreeMiB<<20, "a restore point"); err != nil {
		return err
	}
	return h.takePoint(ctx, itself, point.Scheduled, func(point.Point) error { return nil })
}
