package verdict

import (
	"gar/internal/fault"
	"gar/internal/observe"
)

// The floors, in bytes.
const (
	// DataFloor is the least room on the data volume with which the server runs.
	DataFloor = 128 << 20
	// DataReserve is held back on it, for a last save or a rollback.
	DataReserve = 256 << 20
	// StateFloor is the least room on the state partition with which a change
	// begins, so that one under way can always be journaled.
	StateFloor = 16 << 20
	// OwnerReserve is the room on it that agents cannot use up.
	OwnerReserve = 128 << 20
	// StateWarning is the room on it below which the owner is told to make more.
	StateWarning = 512 << 20
)

// DataRoom returns nil if the data volume has at least need bytes free.
func DataRoom(disk observe.Disk, need uint64, forWhat string) error {
	if disk.FreeBytes >= need {
		return nil
	}
	return fault.New(fault.BackupNotReady, "the data volume has %d MiB free, and %s needs %d MiB", disk.FreeBytes>>20, forWhat, need>>20).
		WithHint("delete old restore points (garctl backup list), or give the appliance a larger disk")
}

// StateRoom returns nil if the state partition has at least need bytes free.
func StateRoom(disk observe.Disk, need uint64) error {
	if disk.FreeBytes >= need {
		return nil
	}
	return fault.New(fault.JournalUnavailable, "the state partition is full: %d MiB are free", disk.FreeBytes>>20).
		WithHint("the owner deletes old evidence with: garctl audit prune; or moves all of it to the outbox with: garctl doctor --rescue")
}

// StateFilling returns an error if the state partition is not yet full, but on its way there.
func StateFilling(disk observe.Disk) error {
	if disk.FreeBytes >= StateWarning || disk.FreeBytes < OwnerReserve {
		return nil
	}
	return fault.New(fault.JournalUnavailable, "the state partition has %d MiB free, and at %d MiB agents are refused", disk.FreeBytes>>20, OwnerReserve>>20).
		WithHint("save the evidence (garctl backup now, or garctl audit export), then: garctl audit prune")
}
