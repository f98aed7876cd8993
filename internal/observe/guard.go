package observe

import "time"

// GuardReady is the state of a server that has enabled its plugins and has
// not begun to stop.
const GuardReady = "ready"

// A Snapshot is what GARGuard says about the server. Any plugin could forge
// it, so a verdict never rests on it alone.
type Snapshot struct {
	Format      int    `json:"format"`
	BootID      string `json:"boot_id"`
	RunID       string `json:"run_id"`
	MonotonicNS int64  `json:"monotonic_ns"`
	State       string `json:"state"`
	Server      struct {
		Name             string `json:"name"`
		Version          string `json:"version"`
		MinecraftVersion string `json:"minecraft_version"`
	} `json:"server"`
	Players    int           `json:"players"`
	MaxPlayers int           `json:"max_players"`
	TPS        [3]float64    `json:"tps"`
	MSPT       float64       `json:"mspt"`
	HeapUsed   int64         `json:"heap_used"`
	HeapMax    int64         `json:"heap_max"`
	World      GuardWorld    `json:"world,omitzero"`
	Plugins    []GuardPlugin `json:"plugins"`
	Truncated  bool          `json:"truncated"`
}

// A GuardWorld is what is set in the world where the console's commands act.
// What the server did not tell GARGuard is absent.
type GuardWorld struct {
	Difficulty string            `json:"difficulty"`
	GameRules  map[string]string `json:"game_rules"`
}

// A GuardPlugin is one loaded plugin in a Snapshot.
type GuardPlugin struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Enabled    bool   `json:"enabled"`
	CodeSource string `json:"code_source"`
}

// A Heartbeat is a Snapshot with its age on the monotonic clock.
type Heartbeat struct {
	Snapshot Snapshot `json:"snapshot"`
	AgeMS    int64    `json:"age_ms"`
}

// Judge says whether h describes this run of the server in this boot, no
// longer than fresh ago.
func (h Heartbeat) Judge(bootID string, p Process, fresh time.Duration) Reason {
	switch {
	case p.State != Running:
		return ServerNotRunning
	case h.Snapshot.BootID != bootID:
		return OtherBoot
	case h.Snapshot.RunID != p.RunID:
		return OtherRun
	case h.AgeMS < 0:
		return FromTheFuture
	case h.AgeMS > fresh.Milliseconds():
		return TooOld
	}
	return ""
}
