package evidence

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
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
	// Problems holds the first 1,000 problems in the order they were found.
	Problems []Problem `json:"problems"`
}

// Verify checks the log in r, in constant memory. With a nil key it checks
// everything but the signatures. Damage is reported in the result: an error
// means that r could not be read or that key is not a key.
func Verify(r io.Reader, key ed25519.PublicKey) (Result, error) {
	v, err := verifyLines(r, key)
	if err != nil {
		return Result{}, err
	}
	if key != nil {
		if v.Records > 0 && v.Checkpoints == 0 {
			v.report(Unanchored, v.HeadSeq)
		}
		v.UnanchoredRecords = v.HeadSeq - min(v.SignedThrough, v.HeadSeq)
	}
	return v.Result, nil
}

// A verifier is the result so far, and what the next line must follow.
type verifier struct {
	Result
	headHash string
	key      ed25519.PublicKey
}

// verifyLines applies the rules that hold for a log that is still growing.
func verifyLines(r io.Reader, key ed25519.PublicKey) (*verifier, error) {
	if key != nil && len(key) != ed25519.PublicKeySize {
		return nil, fmt.Errorf("a public key has %d bytes, not %d", ed25519.PublicKeySize, len(key))
	}
	v := &verifier{Result: Result{Intact: true, Problems: []Problem{}}, headHash: genesis, key: key}
	for line, err := range lines(r) {
		switch {
		case errors.Is(err, ErrMalformed):
			v.report(Malformed, v.HeadSeq+1)
		case err != nil:
			return nil, err
		case line.checkpoint != nil:
			v.checkpoint(line.checkpoint)
		default:
			v.record(&line.record)
		}
	}
	return v, nil
}

func (v *verifier) record(r *Record) {
	switch r.Version {
	case Version:
	case supersededVersion:
		v.report(SupersededFormat, r.Seq)
	default:
		v.report(UnknownVersion, r.Seq)
		return
	}
	if r.Seq != v.HeadSeq+1 {
		v.report(BrokenSequence, r.Seq)
	}
	if r.PrevHash != v.headHash {
		v.report(BrokenChain, r.Seq)
	}
	if r.Hash != r.digest() {
		v.report(AlteredContent, r.Seq)
	}
	v.Records++
	v.HeadSeq, v.headHash = r.Seq, r.Hash
}

func (v *verifier) checkpoint(c *checkpoint) {
	v.Checkpoints++
	switch {
	case c.Version != Version && c.Version != supersededVersion,
		c.Seq != v.HeadSeq,
		c.Hash != v.headHash,
		v.key != nil && !c.signedBy(v.key):
		v.report(BadCheckpoint, c.Seq)
	case v.key != nil:
		v.SignedThrough = c.Seq
	}
}

func (v *verifier) report(kind ProblemKind, seq uint64) {
	v.Intact = v.Intact && kind == SupersededFormat
	if len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, Problem{kind, seq})
	}
}
