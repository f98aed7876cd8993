package evidence

import (
	"fmt"
	"slices"
)

// maxProblems bounds the memory that a ruined log can claim.
const maxProblems = 1000

// A ProblemKind says which of the format's rules a log breaks.
type ProblemKind string

// The kinds of problem. All but SupersededFormat make a log not intact.
const (
	Malformed        ProblemKind = "malformed"         // a line is neither a record nor a checkpoint
	UnknownVersion   ProblemKind = "version"           // a record is in an unknown format
	SupersededFormat ProblemKind = "superseded_format" // a record is in the previous format
	BrokenSequence   ProblemKind = "sequence"          // a record's number does not follow the last
	BrokenChain      ProblemKind = "chain"             // a record does not name the last one's hash
	AlteredContent   ProblemKind = "content"           // a record does not match its own hash
	BadCheckpoint    ProblemKind = "checkpoint"        // a checkpoint does not sign the head
	Unanchored       ProblemKind = "unanchored"        // there are records but no checkpoint
	InvalidAnchor    ProblemKind = "anchor_invalid"    // the key did not sign an anchor
	RolledBack       ProblemKind = "rollback"          // the log ends before an anchor
	MissingAnchor    ProblemKind = "missing_anchor"    // the log has no checkpoint where an anchor is
	Forked           ProblemKind = "forked"            // the log has another hash where an anchor is
)

// A Problem is one breach of the format, and where in the chain it lies.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	Seq  uint64      `json:"seq"`
}

// String returns p as kind@seq.
func (p Problem) String() string { return fmt.Sprintf("%s@%d", p.Kind, p.Seq) }

// A Result is what verifying a log showed. An empty log is intact and proves
// nothing, so callers must also look at Records.
type Result struct {
	Intact      bool   `json:"intact"`
	Records     uint64 `json:"records"`
	Checkpoints uint64 `json:"checkpoints"`
	HeadSeq     uint64 `json:"head_seq"`
	// SignedThrough is the last record that a valid signature covers.
	SignedThrough uint64 `json:"signed_through"`
	// UnanchoredRecords counts the records after it, which anyone who can
	// write the file could have forged.
	UnanchoredRecords uint64 `json:"unanchored_records"`
	// Problems holds the first 1,000 problems in the order they were found,
	// and then the first of each further kind.
	Problems []Problem `json:"problems"`

	// FirstSeq is the number of the first record, or 0.
	FirstSeq uint64 `json:"first_seq"`
	// Partial says that only a part of a longer log was checked.
	Partial bool `json:"partial"`
	// Anchors counts the anchors that the log was held against.
	Anchors int `json:"anchors,omitzero"`
	// HeadHash is the hash of the last record, as it is written.
	HeadHash string `json:"-"`
	// LastCheckpoint is the last checkpoint that passed, or nil.
	LastCheckpoint *Checkpoint `json:"-"`
	// WhyMalformed explains the first malformed line, without quoting it.
	WhyMalformed string `json:"-"`
	// PrunedAt is the [PruneEvent] that accounts for all before FirstSeq, or 0.
	PrunedAt uint64 `json:"-"`
	// Filtered says that a bundle admits to gaps between its records.
	Filtered bool `json:"-"`
}

// Empty tells a log that is intact only because there is nothing in it.
func (r Result) Empty() bool { return r.Intact && r.Records == 0 }

// Pruned reports whether a signed record accounts for the records before FirstSeq.
func (r Result) Pruned() bool { return r.PrunedAt > 0 && r.PrunedAt <= r.SignedThrough }

// Has reports whether a problem of that kind is listed.
func (r Result) Has(kind ProblemKind) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Kind == kind })
}

// report adds a problem. Each kind that is found gets listed, so that harmless
// problems cannot crowd out the one that matters.
func (r *Result) report(kind ProblemKind, seq uint64) {
	r.Intact = r.Intact && kind == SupersededFormat
	if len(r.Problems) < maxProblems || !r.Has(kind) {
		r.Problems = append(r.Problems, Problem{kind, seq})
	}
}
