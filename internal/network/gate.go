package network

import "time"

// Reopen says who may open a gate that closed by itself.
type Reopen string

// The choices.
const (
	Manual Reopen = "manual"
	// Verified lets the appliance do it, once the server passes verification.
	Verified Reopen = "verified"
)

// TimeIsUp is the reason for a close at the end of the time that the owner gave.
const TimeIsUp = "the time for which the owner opened it is over"

// A Gate is the owner's standing wish for admission. Whether players get in
// now is the kernel's lease, which needs the wish and more.
type Gate struct {
	// Latch says why the gate must stay closed until the owner opens it.
	Latch string `json:"latch"`
	// Until is set if the owner opened it for a time.
	Until  *Deadline `json:"until"`
	Reopen Reopen    `json:"reopen"`
}

// A Deadline is a reading of the monotonic clock, which only its own boot can
// compare. Setting the wall clock does not move it.
type Deadline struct {
	BootID string `json:"kernel_boot_id"`
	NS     int64  `json:"monotonic_ns,string"`
}

// Bars returns why the owner's wish keeps the gate closed, or "" if it does not.
func (g Gate) Bars(bootID string, monotonic time.Duration) string {
	if g.Latch == "" && g.Until != nil && (g.Until.BootID != bootID || monotonic.Nanoseconds() >= g.Until.NS) {
		return TimeIsUp
	}
	return g.Latch
}

// Reopens reports whether the appliance may open the gate by itself.
func (g Gate) Reopens(bootID string, monotonic time.Duration) bool {
	return g.Reopen == Verified && g.Bars(bootID, monotonic) == ""
}
