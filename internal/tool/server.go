package tool

import (
	"time"

	"gar/internal/finding"
	"gar/internal/gates"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/session"
	"gar/internal/verdict"
)

// Identity is the output of inspect_server_identity.
type Identity struct {
	observe.Provenance
	Target           string      `json:"target_id"`
	Enrollment       string      `json:"enrollment_id"`
	Generation       uint64      `json:"deployment_generation"`
	Tuple            gates.Tuple `json:"server_tuple"`
	MinecraftVersion string      `json:"minecraft_version"`
	// Software is what the running server calls itself.
	Software        string        `json:"server_software,omitzero"`
	Mode            string        `json:"mode"`
	Gates           []gates.Gate  `json:"gates"`
	MutationEnabled bool          `json:"mutation_enabled"`
	Session         string        `json:"session_id"`
	SessionExpires  time.Time     `json:"session_expires_at"`
	Scope           session.Scope `json:"scope"`
}

// Health is the output of get_health.
type Health struct {
	Process struct {
		observe.Provenance
		observe.Process
	} `json:"process"`
	Ping struct {
		observe.Provenance
		observe.Ping
	} `json:"ping"`
	Guard struct {
		observe.Provenance
		State string `json:"state,omitzero"`
	} `json:"guard"`
	BootID    string    `json:"kernel_boot_id"`
	Ready     bool      `json:"ready"`
	Admission Admission `json:"admission"`
}

// Admission says whether the kernel lets players in.
type Admission struct {
	observe.Provenance
	observe.Lease
	// Reason says why the gate is closed.
	Reason string `json:"reason,omitzero"`
}

// Players is the output of get_players.
type Players struct {
	observe.Provenance
	// Count is null unless it is available: unknown is not zero.
	Count *int `json:"player_count"`
}

// Performance is the output of get_performance.
type Performance struct {
	Game struct {
		observe.Provenance
		// TPS is over 1, 5 and 15 minutes.
		TPS      []float64 `json:"tps"`
		MSPT     *float64  `json:"mspt,omitzero"`
		HeapUsed int64     `json:"heap_used_bytes,omitzero"`
		HeapMax  int64     `json:"heap_max_bytes,omitzero"`
	} `json:"game"`
	Container struct {
		observe.Provenance
		observe.Usage
	} `json:"container"`
	Disk struct {
		observe.Provenance
		observe.Disk
	} `json:"disk"`
}

// Errors is the output of get_recent_errors.
type Errors struct {
	observe.Provenance
	Untrusted bool              `json:"untrusted"`
	Errors    []finding.Finding `json:"errors"`
	// Total is how many errors there are on all pages.
	Total int `json:"total"`
	// Previous is on the first page, if an earlier run left a log.
	Previous   finding.Run `json:"previous_run,omitzero"`
	NextCursor string      `json:"next_cursor"`
}

// Plugins is the output of list_plugins. Its provenance is that of each
// plugin's state and attribution; the rest comes from the journal.
type Plugins struct {
	observe.Provenance
	Plugins   []verdict.Plugin `json:"plugins"`
	Artifacts []Artifact       `json:"catalog_artifacts"`
	// NextCursor continues the artifacts.
	NextCursor string `json:"next_cursor"`
}

// An Artifact is a jar that a proposal can name.
type Artifact struct {
	ID      string    `json:"artifact_id"`
	Plugin  plugin.ID `json:"plugin_id"`
	Version string    `json:"version"`
	SHA256  string    `json:"sha256"`
	Trusted bool      `json:"owner_trust_confirmed"`
}

// ArtifactOf returns what agents are told of a.
func ArtifactOf(a plugin.Artifact) Artifact {
	return Artifact{ID: a.ID(), Plugin: a.Plugin(), Version: a.Descriptor.Version, SHA256: a.SHA256, Trusted: a.Trusted}
}

// Backups is the output of get_backup_status.
type Backups struct {
	observe.Provenance
	RestorePoints []Copy `json:"restore_points"`
	Backups       []Copy `json:"backups"`
}

// A Copy is a restore point or a backup.
type Copy struct {
	ID         string    `json:"id"`
	Kind       string    `json:"kind"`
	TakenAt    time.Time `json:"taken_at"`
	AgeSeconds int64     `json:"age_seconds"`
	// LastCheck is when the copy was last seen to exist.
	LastCheck time.Time `json:"last_check"`
}
