package tool

import (
	"time"

	"gar/internal/fault"
	"gar/internal/finding"
	"gar/internal/intent"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/verdict"
)

// An Intent is a proposal as its author sees it.
type Intent struct {
	ID              string           `json:"intent_id"`
	Digest          string           `json:"intent_digest"`
	Status          intent.Status    `json:"status"`
	ClientRequestID string           `json:"client_request_id"`
	Changes         []Change         `json:"changes"`
	Preflight       plugin.Preflight `json:"preflight"`
	CreatedAt       time.Time        `json:"created_at"`
	ExpiresAt       time.Time        `json:"expires_at"`
}

// A Change is what an intent does to one plugin.
type Change struct {
	Action plugin.Action `json:"action"`
	Plugin plugin.ID     `json:"plugin_id"`
	From   *Artifact     `json:"from,omitzero"`
	To     *Artifact     `json:"to,omitzero"`
}

// IntentOf returns what agents are told of i.
func IntentOf(i intent.Intent) Intent {
	brief := func(a *plugin.Artifact) *Artifact {
		if a == nil {
			return nil
		}
		return new(ArtifactOf(*a))
	}
	f := i.Frozen
	view := Intent{
		ID: f.ID, Digest: i.Digest, Status: i.Status, ClientRequestID: f.Request.ClientRequestID,
		Preflight: f.Preflight, CreatedAt: f.CreatedAt, ExpiresAt: f.ExpiresAt,
	}
	for _, c := range f.Changes {
		view.Changes = append(view.Changes, Change{c.Action, c.Plugin, brief(c.From), brief(c.To)})
	}
	return view
}

// Changes is the output of get_recent_changes.
type Changes struct {
	Intents    []Summary `json:"intents"`
	NextCursor string    `json:"next_cursor"`
}

// A Summary is an intent with the status of its operation, if it has one.
type Summary struct {
	Intent
	OperationStatus operation.Status `json:"operation_status,omitzero"`
}

// Progress is the output of get_operation.
type Progress struct {
	Intent Intent `json:"intent"`
	// Operation is null until the owner approves.
	Operation *Operation `json:"operation"`
}

// An Operation is an approved intent being carried out.
type Operation struct {
	ID         string           `json:"operation_id"`
	IntentID   string           `json:"intent_id"`
	Status     operation.Status `json:"status"`
	ApprovedAt time.Time        `json:"approved_at"`
	// Schedule is what a QUEUED operation waits for.
	Schedule operation.Schedule `json:"schedule,omitzero"`
	// HeldFor is the suspended session whose resumption it also waits for.
	HeldFor      string         `json:"held_for_session,omitzero"`
	Verification verdict.Report `json:"verification"`
	// LateErrors are new in the minutes after the release, and roll nothing back.
	LateErrors []finding.Finding `json:"untrusted_late_errors"`
	Steps      []operation.Step  `json:"steps"`
	Failure    *fault.Error      `json:"failure,omitzero"`
	DowntimeMS int64             `json:"downtime_ms,omitzero"`
	// Choices are what the owner can do about an operation that waits.
	Choices []operation.Choice `json:"owner_choices"`
}

// OperationOf returns what agents and owners are told of op.
func OperationOf(op operation.Operation) Operation {
	return Operation{
		ID: op.ID, IntentID: op.IntentID, Status: op.Status, ApprovedAt: op.ApprovedAt, Schedule: op.Schedule,
		Verification: op.Verification, LateErrors: op.LateErrors, Steps: op.Steps, Failure: op.Failure,
		DowntimeMS: op.Downtime().Milliseconds(), Choices: op.Choices(),
	}
}
