// Package settings defines what an owner can tune, and the defaults.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// Format is the version of the settings file.
const Format = 1

// MaxLease is the longest that players stay in after the keeper or GARGuard dies.
const MaxLease = 30 * time.Second

// MaxStop is the longest that a stop may be waited for. At shutdown, systemd
// waits longer still.
const MaxStop = 20 * time.Minute

// Settings is the content of the settings file.
type Settings struct {
	Format int `toml:"format"`
	// Countdown is how long players are warned before a change.
	Countdown Duration `toml:"countdown"`
	// Settle is how long a changed server must stay good before it passes.
	Settle Duration `toml:"settle"`
	// FollowUp is how long after a change its server's new errors are reported with it.
	FollowUp Duration `toml:"follow_up"`
	Lease    Duration `toml:"lease"`
	// Audit is how often the topology is proved again.
	Audit Duration `toml:"audit"`
	// Retry is how long a server that fails verification is restarted, when
	// the gate may reopen by itself.
	Retry Duration `toml:"retry"`
	// MinFreeMiB is the room that a change must leave on the data volume.
	MinFreeMiB uint64 `toml:"min_free_mib"`

	Java       Java       `toml:"java"`
	Restarts   Restarts   `toml:"restarts"`
	Points     Points     `toml:"restore_points"`
	Backups    Backups    `toml:"backups"`
	Rehearsals Rehearsals `toml:"rehearsals"`
	Evidence   Evidence   `toml:"evidence"`
	Timeouts   Timeouts   `toml:"timeouts"`
	Limits     Limits     `toml:"limits"`
}

// Timeouts bound how long GAR waits.
type Timeouts struct {
	Start Duration `toml:"start"`
	Stop  Duration `toml:"stop"`
	// Drain is for players to leave, and for GARGuard to acknowledge a lease.
	Drain Duration `toml:"drain"`
	// Call is for one request to another GAR process.
	Call Duration `toml:"call"`
	// Fresh is how long GARGuard's snapshot counts as evidence.
	Fresh Duration `toml:"fresh"`
}

// Limits bound what one session can do.
type Limits struct {
	// CallsPerSecond is zero for any number.
	CallsPerSecond   int `toml:"calls_per_second"`
	Burst            int `toml:"burst"`
	EvidenceMBPerDay int `toml:"evidence_mb_per_day"`
	// SuspendAfter is how many refusals of its own making, within ten minutes,
	// suspend a session. With zero, none do.
	SuspendAfter int `toml:"suspend_after"`
}

// Default returns the settings of an appliance that has no file.
func Default() Settings {
	return Settings{
		Format:     Format,
		Countdown:  Duration{30 * time.Second},
		Settle:     Duration{5 * time.Second},
		FollowUp:   Duration{10 * time.Minute},
		Lease:      Duration{MaxLease},
		Audit:      Duration{5 * time.Second},
		Retry:      Duration{30 * time.Minute},
		MinFreeMiB: 512,
		Java:       defaultJava(),
		Points:     defaultPoints(),
		Backups:    defaultBackups(),
		Rehearsals: defaultRehearsals(),
		Evidence:   defaultEvidence(),
		Timeouts: Timeouts{
			Start: Duration{10 * time.Minute},
			Stop:  Duration{5 * time.Minute},
			Drain: Duration{45 * time.Second},
			Call:  Duration{2 * time.Minute},
			Fresh: Duration{5 * time.Second},
		},
		Limits: Limits{CallsPerSecond: 10, Burst: 20, EvidenceMBPerDay: 20, SuspendAfter: 50},
	}
}

// Marshal returns s as a settings file.
func (s Settings) Marshal() ([]byte, error) { return toml.Marshal(s) }

func (s Settings) validate() error {
	t, l := s.Timeouts, s.Limits
	switch {
	case s.Format != Format:
		return fmt.Errorf("format is %d, and this release reads format %d", s.Format, Format)
	case s.Lease.Duration < 2*time.Second || s.Lease.Duration > MaxLease:
		return fmt.Errorf("lease must be between 2s and %v", MaxLease)
	case min(s.Countdown.Duration, s.Settle.Duration, s.FollowUp.Duration, s.Audit.Duration, s.Retry.Duration) < 0:
		return errors.New("countdown, settle, follow_up, audit and retry cannot be negative")
	case min(t.Start.Duration, t.Stop.Duration, t.Drain.Duration, t.Call.Duration, t.Fresh.Duration) <= 0:
		return errors.New("every timeout must be longer than zero")
	case t.Stop.Duration > MaxStop:
		return fmt.Errorf("timeouts.stop must be %v at most, so that a shutdown outlasts it", MaxStop)
	case min(l.Burst, l.EvidenceMBPerDay) < 1:
		return errors.New("limits.burst and limits.evidence_mb_per_day must be at least 1")
	case min(l.CallsPerSecond, l.SuspendAfter) < 0:
		return errors.New("limits.calls_per_second and limits.suspend_after cannot be negative; 0 turns one off")
	}
	return cmp.Or(s.Java.validate(), s.Restarts.validate(), s.Points.validate(), s.Backups.validate(), s.Rehearsals.validate(), s.Evidence.validate())
}
