package tool

import (
	"slices"

	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/plugin"
)

// Sizes of a page.
const (
	DefaultLimit = 50
	MaxLimit     = 200
)

// A Cursor continues a list.
type Cursor struct {
	Cursor string `json:"cursor,omitzero" jsonschema:"the next_cursor of the previous call"`
}

// A Page is a Cursor with a size.
type Page struct {
	Cursor string `json:"cursor,omitzero" jsonschema:"the next_cursor of the previous call"`
	Limit  *int   `json:"limit,omitzero" jsonschema:"1 to 200; 50 if absent"`
}

// Size returns how many entries p asks for.
func (p Page) Size() (int, error) {
	switch {
	case p.Limit == nil:
		return DefaultLimit, nil
	case *p.Limit < 1 || *p.Limit > MaxLimit:
		return 0, fault.New(fault.InvalidRequest, "limit must be between 1 and %d", MaxLimit)
	}
	return *p.Limit, nil
}

// A Reference names a change by any of its IDs.
type Reference struct {
	Reference string `json:"reference" jsonschema:"a client_request_id, intent_id, operation_id or step_id"`
}

// A Proposal asks for one change, or for several.
type Proposal struct {
	ClientRequestID string        `json:"client_request_id" jsonschema:"your own name for this proposal, unique in this session"`
	Rationale       string        `json:"rationale" jsonschema:"why the owner should approve; 2,000 bytes at most"`
	Plugin          plugin.ID     `json:"plugin_id,omitzero" jsonschema:"the plugin's name in lower case"`
	Artifact        string        `json:"target_artifact_id,omitzero" jsonschema:"an artifact_id from list_plugins"`
	Changes         []intent.Wish `json:"changes,omitzero" jsonschema:"instead of plugin_id and target_artifact_id"`
}

// Request returns p as a well-formed request.
func (p Proposal) Request() (intent.Request, error) {
	r := intent.Request{ClientRequestID: p.ClientRequestID, Rationale: p.Rationale, Wishes: p.Changes}
	single := p.Plugin != "" || p.Artifact != ""
	if single == (p.Changes != nil) {
		return r, fault.New(fault.InvalidRequest, "give either plugin_id with target_artifact_id, or changes")
	}
	if slices.ContainsFunc(p.Changes, func(w intent.Wish) bool { return w.Action == intent.UpdateOrInstall }) {
		return r, fault.New(fault.InvalidRequest, "action must be install, update or remove")
	}
	if single {
		r.Wishes = []intent.Wish{{Action: intent.UpdateOrInstall, Plugin: p.Plugin, Artifact: p.Artifact}}
	}
	return r, r.Validate()
}
