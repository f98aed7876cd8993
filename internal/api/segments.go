package api

import (
	"time"

	"gar/internal/rpc"
)

// SealEvidence makes the evidence log's full segments immutable, and deletes those that were pruned.
const SealEvidence rpc.Method[SealSegments, rpc.None] = "/seal"

// SealSegments numbers the first segment that is kept, and the one being written.
type SealSegments struct {
	First  int `json:"first"`
	Active int `json:"active"`
}

// AuditPrune deletes the oldest segments of the evidence log.
const AuditPrune rpc.Method[PruneEvidence, PrunedEvidence] = "/audit/prune"

// PruneEvidence says which sealed segments are to go.
type PruneEvidence struct {
	// Through spares every segment with a later record. Zero spares none.
	Through uint64 `json:"through"`
	// Unsaved includes those that were neither backed up nor exported.
	Unsaved bool `json:"unsaved"`
	// DryRun deletes nothing.
	DryRun bool `json:"dry_run"`
}

// PrunedEvidence describes what went.
type PrunedEvidence struct {
	Segments int       `json:"segments"`
	Bytes    int64     `json:"bytes"`
	FirstSeq uint64    `json:"first_seq"`
	LastSeq  uint64    `json:"last_seq"`
	Until    time.Time `json:"until"`
	// UnsavedRecords is how many of the records have no copy.
	UnsavedRecords uint64 `json:"unsaved_records"`
}
