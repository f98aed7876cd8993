package core

import (
	"cmp"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/catalog"
	"gar/internal/evidence"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/store"
)

// unknownID stands for text that the appliance does not know as an ID, since
// that could be a secret or a player's name.
const unknownID = "?"

// maxNamed bounds the IDs in one record. No proposal has more.
const maxNamed = 130

// numbered matches the IDs that say nothing but a number, real or forged.
var numbered = regexp.MustCompile(`^((intent|rehearsal|command|access)-\d{1,6}|op-\d{1,6}(\.[A-Z]\d\d(\.\d)?)?)$`)

// A mention is every field by which the input of any tool names something.
type mention struct {
	Request   string            `json:"client_request_id"`
	Reference string            `json:"reference"`
	Intent    string            `json:"intent_id"`
	Rehearsal string            `json:"rehearsal_id"`
	Project   catalog.ProjectID `json:"project_id"`
	Plugin    plugin.ID         `json:"plugin_id"`
	Artifact  string            `json:"target_artifact_id"`
	Changes   []intent.Wish     `json:"changes"`
}

// attempt returns the evidence of a call, without its decision.
func (c *core) attempt(principal, tool string, arguments jsontext.Value, started time.Time) evidence.Event {
	event := evidence.Event{AgentID: principal, Action: tool, RequestID: rand.Text(), StartedAt: started}
	var m mention
	_ = json.Unmarshal(arguments, &m)           // what comes before a flaw is still decoded
	_ = c.store.View(func(tx *store.Tx) error { // a call is recorded even if its IDs cannot be
		if ids := m.ids(tx); len(ids) > 0 {
			event.ResourceType, event.ResourceID = "ids", strings.Join(ids, " ")
		}
		event.TraceID = m.intent(tx, principal)
		return nil
	})
	return event
}

// ids returns what m names, as far as that may be recorded.
func (m mention) ids(tx *store.Tx) (ids []string) {
	add := func(id string, known func() bool) {
		switch {
		case id == "" || len(ids) == maxNamed || slices.Contains(ids, id):
		case known():
			ids = append(ids, id)
		default:
			ids = append(ids, unknownID)
		}
	}
	for _, id := range []string{m.Reference, m.Intent, m.Rehearsal} {
		add(id, func() bool { return numbered.MatchString(id) })
	}
	add(string(m.Project), func() bool { return knownProject(tx, m.Project) })
	var plugins []plugin.ID
	for _, w := range append([]intent.Wish{{Plugin: m.Plugin, Artifact: m.Artifact}}, m.Changes...) {
		add(string(w.Plugin), func() bool {
			if plugins == nil {
				plugins = knownPlugins(tx)
			}
			return slices.Contains(plugins, w.Plugin)
		})
		add(w.Artifact, func() bool {
			_, found := tx.Artifacts().Get(w.Artifact)
			return found
		})
	}
	return ids
}

func knownPlugins(tx *store.Tx) (ids []plugin.ID) {
	for _, a := range slices.AppendSeq(tx.State().Deployment.Plugins, tx.Artifacts().Newest("")) {
		ids = append(ids, a.Plugin())
	}
	return ids
}

func knownProject(tx *store.Tx, id catalog.ProjectID) bool {
	for match := range tx.Matches().Newest("") {
		if match.Origin != nil && match.Origin.Project.ID == id {
			return true
		}
	}
	return false
}

// intent returns the ID of the intent that m is about, if there is one. It may
// be another session's: the attempt is part of that change's story.
func (m mention) intent(tx *store.Tx, principal string) string {
	if own, found := referent(tx, principal, cmp.Or(m.Reference, m.Request)); found && (m.Reference != "" || own.Frozen.Request.ClientRequestID == m.Request) {
		return own.Frozen.ID
	}
	run, _ := tx.Rehearsal(m.Rehearsal)
	operationID, _, _ := strings.Cut(m.Reference, ".")
	for _, id := range []string{m.Intent, run.IntentID, m.Reference, operation.IntentFor(operationID)} {
		if _, found := tx.Intent(id); found {
			return id
		}
	}
	return ""
}
