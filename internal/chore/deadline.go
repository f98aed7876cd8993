package chore

import "time"

// A Moment is a time by both clocks.
type Moment struct {
	Wall time.Time `json:"wall"`
	// UptimeMS is the monotonic clock, which means something only within Boot.
	UptimeMS int64  `json:"uptime_ms"`
	Boot     string `json:"boot_id"`
}

// Plus returns the deadline that is d after m.
func (m Moment) Plus(d time.Duration) Deadline { return Deadline{m, d.Milliseconds()} }

// A Deadline is a length of time from a moment. Within that moment's boot,
// setting the clock does not move it. After a reboot only the wall clock is
// left, and one that is behind the beginning is not believed: the time is then up.
type Deadline struct {
	From     Moment `json:"from"`
	LengthMS int64  `json:"length_ms"`
}

// Left returns how long d has to go, which is negative once it is late.
func (d Deadline) Left(now Moment) time.Duration {
	passed := now.UptimeMS - d.From.UptimeMS
	if now.Boot != d.From.Boot {
		if passed = now.Wall.Sub(d.From.Wall).Milliseconds(); passed < 0 {
			passed = d.LengthMS - passed
		}
	}
	return time.Duration(d.LengthMS-passed) * time.Millisecond
}

// Passed reports whether the time is up.
func (d Deadline) Passed(now Moment) bool { return d.Left(now) <= 0 }

// Time returns d by the clock that set it, or zero for no deadline.
func (d Deadline) Time() time.Time {
	return d.From.Wall.Add(time.Duration(d.LengthMS) * time.Millisecond)
}
