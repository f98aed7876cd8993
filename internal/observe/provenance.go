package observe

import "time"

// Availability says whether an observation can be relied on.
type Availability string

// The availabilities. Only the first lets anything proceed.
const (
	Available   Availability = "AVAILABLE"
	Unavailable Availability = "UNAVAILABLE"
	Stale       Availability = "STALE"
	Conflicting Availability = "CONFLICTING"
)

// A Reason says why an observation is not available. The zero value means
// that it is.
type Reason string

// The reasons.
const (
	NoAnswer         Reason = "NO_ANSWER"
	ServerNotRunning Reason = "SERVER_NOT_RUNNING"
	NoLog            Reason = "LOG_INCOMPLETE"
	TooOld           Reason = "TOO_OLD"
	OtherBoot        Reason = "OTHER_BOOT"
	OtherRun         Reason = "OTHER_RUN"
	FromTheFuture    Reason = "FROM_THE_FUTURE"
)

// Provenance accompanies every observation that is shown to anyone.
type Provenance struct {
	Availability Availability `json:"availability"`
	Source       string       `json:"source"`
	ObservedAt   time.Time    `json:"observed_at"`
	ReasonCode   Reason       `json:"reason_code,omitzero"`
}

// From returns the provenance of something that source reported at a time.
func From(source string, at time.Time, reason Reason) Provenance {
	p := Provenance{Source: source, ObservedAt: at.UTC(), ReasonCode: reason}
	switch reason {
	case "":
		p.Availability = Available
	case TooOld:
		p.Availability = Stale
	case OtherBoot, OtherRun, FromTheFuture:
		p.Availability = Conflicting
	default:
		p.Availability = Unavailable
	}
	return p
}

// OK reports whether the observation can be relied on.
func (p Provenance) OK() bool { return p.Availability == Available }
