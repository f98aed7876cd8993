package settings

import (
	"errors"
	"fmt"
	"time"

	"gar/internal/appliance"
	"gar/internal/jvm"
)

// Rehearsals bounds what trying changes on clones may take from the server.
type Rehearsals struct {
	// Slots is how many run at once if memory allows. With zero none does.
	Slots int `toml:"slots"`
	// Heap is "auto", or a size such as "2G". No clone gets more than the server.
	Heap      string   `toml:"heap"`
	DiskMiB   uint64   `toml:"disk_mib"`
	TimeLimit Duration `toml:"time_limit"`
}

func defaultRehearsals() Rehearsals {
	return Rehearsals{Slots: 2, Heap: jvm.Auto.String(), DiskMiB: 1024, TimeLimit: Duration{20 * time.Minute}}
}

func (r Rehearsals) validate() error {
	switch _, err := jvm.ParseHeap(r.Heap); {
	case err != nil:
		return fmt.Errorf("rehearsals.heap: %w", err)
	case r.Slots < 0 || r.Slots > appliance.RehearsalSites:
		return fmt.Errorf("rehearsals.slots must be between 0 and %d", appliance.RehearsalSites)
	case r.DiskMiB < 64 || r.DiskMiB > 1<<20:
		return fmt.Errorf("rehearsals.disk_mib must be between 64 and %d", 1<<20)
	case r.TimeLimit.Duration < time.Second || r.TimeLimit.Duration > 6*time.Hour:
		return errors.New("rehearsals.time_limit must be between 1s and 6h")
	}
	return nil
}

// Beside returns how a clone's JVM is tuned, given how the server's is.
func (r Rehearsals) Beside(server jvm.Launch) (jvm.Launch, error) {
	heap, err := jvm.ParseHeap(r.Heap)
	return jvm.Launch{Heap: heap.Beside(server.Heap), Options: server.Options}, err
}
