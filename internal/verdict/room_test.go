package verdict

import (
	"testing"

	"gar/internal/observe"
)

func TestStatePartitionIsFillingBeforeItIsFull(t *testing.T) {
	for freeMiB, want := range map[uint64]struct{ filling, full bool }{
		512: {}, 511: {filling: true}, 128: {filling: true}, 127: {full: true}, 0: {full: true},
	} {
		disk := observe.Disk{FreeBytes: freeMiB << 20}
		if filling, full := StateFilling(disk), StateRoom(disk, OwnerReserve); (filling != nil) != want.filling || (full != nil) != want.full {
			t.Errorf("%d MiB: filling is %v, and full is %v", freeMiB, filling, full)
		}
	}
}
