package api

import (
	"gar/internal/audit"
	"gar/internal/evidence"
	"gar/internal/logindex"
	"gar/internal/rpc"
)

// The owner's view of the evidence log.
const (
	AuditRead rpc.Method[AuditQuery, logindex.Page] = "/audit/read"
	// AuditAnchor has the log signed up to now, if it can be written.
	AuditAnchor rpc.Method[rpc.None, Anchor]             = "/audit/anchor"
	AuditExport rpc.Method[EvidenceWish, EvidenceExport] = "/audit/export"
)

// What the evidence job does. All but the first are the owner's, and need no gar-core.
const (
	JobEvidenceExport      rpc.Method[EvidenceOrder, EvidenceExport]  = "/export"
	JobEvidenceExportAlone rpc.Method[EvidenceWish, EvidenceExport]   = "/export-alone"
	JobEvidenceVerify      rpc.Method[EvidenceCheck, EvidenceVerdict] = "/verify"
	// JobEvidenceAnchor answers from the files.
	JobEvidenceAnchor rpc.Method[rpc.None, Anchor] = "/anchor"
)

// An AuditQuery asks for a page of the records that its filter selects.
type AuditQuery struct {
	Filter audit.Filter `json:"filter"`
	// After is the record that the page follows, unless Last says how many from the end it begins.
	After uint64 `json:"after"`
	Last  *int   `json:"last,omitzero"`
	// Wait has a page that would be empty wait for a record, up to WatchLimit.
	Wait bool `json:"wait"`
}

// An Anchor is the log's public key, and its latest checkpoint if it has one.
type Anchor struct {
	Key        []byte               `json:"public_key"`
	Checkpoint *evidence.Checkpoint `json:"checkpoint,omitzero"`
}

// AnchorOf returns the anchor of a log with this key.
func AnchorOf(key []byte, v evidence.View) Anchor {
	if found, err := evidence.ParseAnchors(v.Checkpoint); err == nil {
		return Anchor{key, &found[0]}
	}
	return Anchor{Key: key}
}

// An EvidenceCheck is what the log is verified against. With no Key it is the one beside the log.
type EvidenceCheck struct {
	Key     []byte                `json:"public_key"`
	Anchors []evidence.Checkpoint `json:"anchors"`
}

// An EvidenceVerdict is what verifying the log showed, and that in words.
type EvidenceVerdict struct {
	evidence.Result `json:"result"`
	Report          string `json:"report"`
}

// The endings of an export's name, which choose its form.
const (
	BundleSuffix = ".json"
	LogSuffix    = ".jsonl"
)

// An EvidenceWish asks for the records of a span of time as a file in the outbox.
type EvidenceWish struct {
	File string     `json:"file"`
	Span audit.Span `json:"span"`
}

// An EvidenceOrder has the job export from View, leaving Floor bytes free.
type EvidenceOrder struct {
	EvidenceWish
	View  evidence.View `json:"view"`
	Floor uint64        `json:"floor"`
}

// An EvidenceExport is a file of evidence in the outbox, with the public key beside it.
type EvidenceExport struct {
	File    string `json:"file"`
	KeyFile string `json:"key_file"`
	Size    int64  `json:"size"`
	// Result is what verifying the file showed.
	Result evidence.Result `json:"result"`
	// Unsigned counts the records that were left out because no checkpoint follows them.
	Unsigned uint64 `json:"unsigned_records"`
	// Damage says why File is not what was asked for, but the log's files as they are.
	Damage string `json:"damage,omitzero"`
}
