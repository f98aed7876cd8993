package rehearsal

import "gar/internal/fault"

// An Allowance is what one run may take, in bytes.
type Allowance struct {
	Memory, Disk uint64
	// Floor is the room on the data volume that all runs must leave.
	Floor uint64
}

// Room is what the machine has free, in bytes.
type Room struct{ Memory, Disk uint64 }

// Fits returns nil if room holds one more run beside those that are running.
// Each of them is counted as if it had yet to take all that it may.
func (a Allowance) Fits(room Room, running int) error {
	runs := uint64(running + 1)
	if need := runs * a.Memory; room.Memory < need {
		return fault.New(fault.PreconditionUnavailable, "a rehearsal needs %d MiB of memory, and %d MiB are available", need>>20, room.Memory>>20).
			WithHint("the owner can lower rehearsals.heap or java.heap with garctl settings, or add memory")
	}
	if need := a.Floor + runs*a.Disk; room.Disk < need {
		return fault.New(fault.PreconditionUnavailable, "a rehearsal needs %d MiB free on the data volume, which has %d MiB", need>>20, room.Disk>>20).
			WithHint("the owner can delete old restore points (garctl backup list), or lower rehearsals.disk_mib with garctl settings")
	}
	return nil
}

// Kept returns nil if a run may go on, given the bytes that were free on the data
// volume when it began and are now, and the most runs that have shared the volume
// meanwhile. Who wrote is not known, so what the server writes counts too.
func (a Allowance) Kept(before, now uint64, runs int) error {
	switch {
	case now < a.Floor:
		return fault.New(fault.PreconditionUnavailable, "the data volume fell below the %d MiB that a rehearsal must leave free", a.Floor>>20).
			WithHint("the owner can delete old restore points: garctl backup list")
	case now+uint64(runs)*a.Disk >= before:
		return nil
	case runs > 1:
		return fault.New(fault.PreconditionUnavailable, "rehearsals that ran together used up their disk, which need not be this change's doing").
			WithHint("ask for the rehearsal again")
	}
	return fault.New(fault.PreconditionUnavailable, "the rehearsal used up its %d MiB of disk, so the change may write as much on the real server", a.Disk>>20).
		WithHint("the owner can raise rehearsals.disk_mib with garctl settings")
}
