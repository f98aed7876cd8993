package api

import (
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/tool"
)

// The owner's calls about rehearsals, whoever asked for them.
const (
	RehearsalBegin rpc.Method[tool.Rehearse, Rehearsal] = "/rehearsal/begin"
	// RehearsalWatch answers once the run is not as the caller has seen it, or has ended.
	RehearsalWatch  rpc.Method[Sighting, Rehearsal]    = "/rehearsal/watch"
	RehearsalList   rpc.Method[rpc.None, []Rehearsal]  = "/rehearsal/list"
	RehearsalLogs   rpc.Method[string, rehearsal.Logs] = "/rehearsal/logs"
	RehearsalCancel rpc.Method[string, Rehearsal]      = "/rehearsal/cancel"
)

// What only a clone's reader observes.
const (
	// ReadLastLines gives the end of a run's log as it was written.
	ReadLastLines rpc.Method[observe.Process, []string] = "/last-lines"
	// ReadPluginFiles says how the plugins' data differs from that in a restore point.
	ReadPluginFiles rpc.Method[PluginFiles, rehearsal.Files] = "/plugin-files"
)

// A Rehearsal is a run, with its place in the queue if it waits.
type Rehearsal struct {
	rehearsal.Run
	Position int `json:"queue_position,omitzero"`
}

// A Sighting is how far a run was. With only an ID, it is unlike any.
type Sighting struct {
	ID       string          `json:"rehearsal_id"`
	Position int             `json:"queue_position"`
	Phase    rehearsal.Phase `json:"phase"`
}

// Sighting returns how far r is.
func (r Rehearsal) Sighting() Sighting { return Sighting{r.ID, r.Position, r.Phase} }

// PluginFiles names a restore point, and the plugins by whose folders files are counted.
type PluginFiles struct {
	Point   string      `json:"point"`
	Plugins []plugin.ID `json:"plugins"`
}
