package core

import (
	"context"
	"errors"
	"time"

	"gar/internal/api"
	"gar/internal/disk"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/point"
	"gar/internal/store"
	"gar/internal/verdict"
)

// stateRoom returns nil if the state partition has need bytes free.
func (c *core) stateRoom(need uint64) error {
	room, err := disk.Room(c.stateDir)
	if err != nil {
		return fault.New(fault.JournalUnavailable, "%v", err)
	}
	return verdict.StateRoom(room, need)
}

// stateFilling warns while there is still time to make room on the state partition.
func (c *core) stateFilling() error {
	room, _ := disk.Room(c.stateDir) // stateRoom warns of a failure
	return verdict.StateFilling(room)
}

// floor returns the free bytes that a large job must leave on the data volume:
// so many that it costs no restore point.
func (c *core) floor(ctx context.Context) (uint64, error) {
	least := c.settings.MinFreeMiB << 20
	inv, err := c.inventory(ctx)
	if err != nil || len(point.Sacrifices(inv.known, time.Now())) == 0 {
		return least, err
	}
	room, err := ask(ctx, c.host, api.HostDisk)
	return least + c.settings.PruneBelow(room.TotalBytes), err
}

// makeRoom frees the reserve if the data volume is below its floor, and returns
// an error if it is even then.
func (c *core) makeRoom(ctx context.Context) error {
	room, err := ask(ctx, c.host, api.HostDisk)
	if err == nil && room.FreeBytes < verdict.DataFloor && room.Reserved && c.site.Gated() {
		c.recordAnyway("disk", evidence.Event{AgentID: itself, Action: "free the reserve", Decision: "allow"})
		if err = tell(ctx, c.exec, api.ExecReserve, false); err == nil {
			room, err = ask(ctx, c.host, api.HostDisk)
		}
	}
	if err != nil {
		return err
	}
	return verdict.DataRoom(room, verdict.DataFloor, "the server")
}

// mindRoom warns of volumes that are filling, holds the reserve when there is
// room for it, and stops a server while it can still save. It reports whether
// it did that. The caller holds c.process.
func (c *core) mindRoom(ctx context.Context, process observe.Process) (stopped bool, _ error) {
	c.warnings.set("state room", c.stateRoom(verdict.OwnerReserve))
	c.warnings.set("state filling", c.stateFilling())
	room, err := ask(ctx, c.host, api.HostDisk)
	if err != nil {
		return false, err
	}
	minFree := c.settings.MinFreeMiB << 20
	c.warnings.set("data room", verdict.DataRoom(room, minFree, "a safe change"))
	switch {
	case room.FreeBytes < verdict.DataFloor && process.State == observe.Running && process.StopMark == "":
		return true, c.stopForRoom(ctx)
	case !room.Reserved && room.FreeBytes >= max(minFree, 2*verdict.DataFloor)+verdict.DataReserve:
		c.warnings.set("reserve", tell(ctx, c.exec, api.ExecReserve, true))
	}
	return false, nil
}

// mindHeld is mindRoom for a server whose operation waits for the owner.
func (c *core) mindHeld(ctx context.Context) error {
	c.process.Lock()
	defer c.process.Unlock()
	process, err := ask(ctx, c.host, api.HostProcess)
	if err == nil {
		_, err = c.mindRoom(ctx, process)
	}
	return err
}

// stopForRoom goes on past every failure, since each part protects the world.
func (c *core) stopForRoom(ctx context.Context) error {
	c.admission.Lock()
	latchErr := c.latch(ctx, itself, "the data volume is full")
	c.admission.Unlock()
	_ = c.makeRoom(ctx) // the server must stop either way
	return errors.Join(latchErr, c.commitAnyway(func(tx *change) error {
		tx.edit(func(s *store.State) { s.Wanted = false })
		tx.record("server", evidence.Event{AgentID: itself, Action: "stop", Decision: "allow", ResourceID: api.FullMark})
		return nil
	}), tell(ctx, c.exec, api.ExecStop, api.FullMark))
}
