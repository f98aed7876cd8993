package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/jvm"
	"gar/internal/rehearsal"
	"gar/internal/store"
)

// roomPatience is how long the next run waits for room when none is running. A
// deleted clone gives its room back a little later.
const roomPatience = time.Minute

var (
	// errGaveWay puts a run back at its place in the queue.
	errGaveWay     = errors.New("it gave way")
	errInterrupted = fault.New(fault.PreconditionUnavailable, "the rehearsal was interrupted, as by a restart of gar-core or the appliance").WithHint(rehearseAgain)
)

const rehearseAgain = "ask for the rehearsal again"

type rehearsalState struct {
	// busy counts the slots that are not free.
	busy atomic.Int32
}

// A slot is a site that holds one run at a time. It is free only once all of
// the last one is gone.
type slot struct {
	site  appliance.Site
	runID string
	// end is nil while the slot is free.
	end context.CancelCauseFunc
}

// An usher gives runs their slots, and takes them away. The journal says which
// runs should have one, so whatever ends a run there also ends its clone.
type usher struct {
	*core
	slots     []*slot
	freed     chan *slot
	occupants sync.WaitGroup
	// crampedAt is when the next run first found no room.
	crampedAt time.Time
}

// tendRehearsals runs the queue until ctx ends.
func (c *core) tendRehearsals(ctx context.Context) {
	u := &usher{core: c, freed: make(chan *slot, appliance.RehearsalSites)}
	defer u.occupants.Wait()
	for _, site := range appliance.Rehearsals() {
		s := &slot{site: site}
		u.slots = append(u.slots, s)
		if k := c.cloneAt(site, jvm.Launch{}); !k.absent(ctx) {
			u.occupy(ctx, s, "", func(context.Context) { c.vacate(ctx, k) })
		}
	}
	prune := time.Tick(time.Hour)
	for ctx.Err() == nil {
		changed := c.changed()
		c.warnings.set("rehearsals", u.tend(ctx))
		select {
		case s := <-u.freed:
			s.runID, s.end = "", nil
			c.rehearsals.busy.Add(-1)
		case <-prune:
			_ = c.commit(c.pruneRehearsals) // the next will do
		case <-changed:
		case <-time.After(tick):
		case <-ctx.Done():
		}
	}
}

// occupy holds s until f returns. The context of f ends when the slot is taken away.
func (u *usher) occupy(ctx context.Context, s *slot, runID string, f func(context.Context)) {
	held, end := context.WithCancelCause(ctx)
	s.runID, s.end = runID, end
	u.rehearsals.busy.Add(1)
	u.occupants.Go(func() {
		f(held)
		end(nil)
		u.freed <- s
	})
}

// preempted reports whether the machine is wanted for the owner's server. A
// qualification counts, since it needs the memory and kills gar-exec.
func preempted(tx *store.Tx) bool {
	return fault.Is(unlocked(tx), fault.TargetBusy) || tx.State().Qualification.Run != nil
}

// tend ends the runs that should not go on, and then starts the next if it can.
func (u *usher) tend(ctx context.Context) error {
	var (
		queue      rehearsal.Queue
		obstacles  = map[string]error{}
		wait, held bool
	)
	err := u.store.View(func(tx *store.Tx) error {
		queue, wait, held = tx.RehearsalQueue(), preempted(tx), unlocked(tx) != nil
		for _, r := range queue {
			obstacles[r.ID] = u.rehearsable(tx, r)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, s := range u.slots {
		i := slices.IndexFunc(queue, func(r rehearsal.Run) bool { return r.ID == s.runID })
		if s.end != nil && (wait || i < 0) {
			s.end(errGaveWay)
		}
	}
	for _, r := range queue {
		switch {
		case obstacles[r.ID] != nil:
			return u.dismissRun(r.ID, rehearsal.Cancelled, obstacles[r.ID])
		case r.Status == rehearsal.Running && !u.holdsSlot(r.ID):
			return u.dismissRun(r.ID, rehearsal.Aborted, errInterrupted)
		}
	}
	if waiting := queue.Waiting(); len(waiting) > 0 && !wait && !held && !u.holdsSlot(waiting[0].ID) {
		return u.seat(ctx, waiting[0].ID)
	}
	u.crampedAt = time.Time{}
	return nil
}

func (u *usher) holdsSlot(id string) bool {
	return slices.ContainsFunc(u.slots, func(s *slot) bool { return s.runID == id })
}

// dismissRun ends a run, unless it has ended meanwhile.
func (u *usher) dismissRun(id string, status rehearsal.Status, why error) error {
	return u.commitAnyway(func(tx *change) error {
		if r, _ := tx.Rehearsal(id); r.Status.Active() {
			tx.endRehearsal(itself, r, status, why)
		}
		return nil
	})
}

// seat starts a run if there is a slot for it, and room.
func (u *usher) seat(ctx context.Context, id string) error {
	busy := int(u.rehearsals.busy.Load())
	if busy >= u.settings.Rehearsals.Slots {
		return nil
	}
	terms, noRoom := u.roomToRehearse(ctx, busy)
	if noRoom != nil && busy == 0 {
		if u.crampedAt = cmp.Or(u.crampedAt, time.Now()); time.Since(u.crampedAt) > roomPatience {
			return u.dismissRun(id, rehearsal.Aborted, noRoom)
		}
	}
	if noRoom != nil {
		return nil
	}
	u.crampedAt = time.Time{}

	var r rehearsal.Run
	err := u.commit(func(tx *change) error {
		if r, _ = tx.Rehearsal(id); r.Status != rehearsal.Queued || preempted(tx.Tx) {
			return errGaveWay
		}
		r.Status, r.Phase, r.StartedAt = rehearsal.Running, rehearsal.Cloning, time.Now().UTC()
		tx.putRehearsal(itself, "start", r)
		return nil
	})
	if errors.Is(err, errGaveWay) {
		return nil
	} else if err != nil {
		return err
	}
	s := u.slots[slices.IndexFunc(u.slots, func(s *slot) bool { return s.end == nil })]
	p := &performance{clone: u.cloneAt(s.site, terms.java), id: id, intentID: r.IntentID, terms: terms}
	u.occupy(ctx, s, id, func(held context.Context) { p.carryOut(ctx, held) })
	return nil
}

// terms are what one run is given.
type terms struct {
	rehearsal.Allowance
	java jvm.Launch
	// room is what was free before it began.
	room rehearsal.Room
}

// roomToRehearse returns the terms of one more run beside those that are running,
// or why the machine has no room for it.
func (c *core) roomToRehearse(ctx context.Context, running int) (t terms, _ error) {
	memory, memoryErr := ask(ctx, c.host, api.HostMemory)
	server, javaErr := c.settings.Java.On(memory)
	floor, floorErr := c.floor(ctx)
	disk, diskErr := ask(ctx, c.host, api.HostDisk)
	spare, spareErr := ask(ctx, c.host, api.HostSpareMemory)
	// The kernel calls available what the server has yet to touch of its heap.
	spare = min(spare, memory-min(memory, uint64(server.Heap)<<20))
	java, err := c.settings.Rehearsals.Beside(server)
	t = terms{
		Allowance: rehearsal.Allowance{Memory: java.Heap.Footprint(), Disk: c.settings.Rehearsals.DiskMiB << 20, Floor: floor},
		java:      java, room: rehearsal.Room{Memory: spare, Disk: disk.FreeBytes},
	}
	return t, cmp.Or(memoryErr, javaErr, floorErr, diskErr, spareErr, err, t.Fits(t.room, running))
}

// vacate tries until nothing is left of k, or ctx ends and leaves that to the next gar-core.
func (c *core) vacate(ctx context.Context, k *clone) {
	for !c.tryVacate(ctx, k) {
		if clock.Sleep(ctx, tick) != nil {
			return
		}
	}
}

// tryVacate kills k, and reports whether it could then be deleted. That is not
// tried during an operation, whose syncs would have to wait for it.
func (c *core) tryVacate(ctx context.Context, k *clone) bool {
	err := k.kill(ctx)
	if err == nil && fault.Is(c.store.View(unlocked), fault.TargetBusy) {
		return false
	}
	if err = cmp.Or(err, k.discard(ctx)); err != nil {
		err = fault.New(fault.PreconditionUnavailable, "a rehearsal's clone cannot be removed yet: %v", err).WithHint("garctl doctor")
	}
	c.warnings.set(k.site.Name, err)
	return err == nil
}
