package store

import "gar/internal/evidence"

// Evidence is what the journal knows of the evidence log.
type Evidence struct {
	// Log is the thumbprint of the key of the log that Seen and Saved are about.
	Log string `json:"log"`
	// Seen was the log's head at a commit. Of the decisions up to it, each was
	// committed or is recorded as void.
	Seen evidence.Head `json:"seen"`
	// Saved is the record through which the log was backed up or exported.
	Saved uint64 `json:"saved"`
	// Owed are the entries of commits that went ahead while the log could not be written.
	Owed []evidence.Entry `json:"owed"`
}

// Evidence returns that, which is zero before the first commit.
func (tx *Tx) Evidence() Evidence {
	e, _ := Table[Evidence]{tx, "evidence"}.Get(only)
	return e
}

// SetEvidence replaces it.
func (tx *Tx) SetEvidence(e Evidence) { Table[Evidence]{tx, "evidence"}.Put(only, e) }
