package evidence

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// A Head names a record, and with it the chain up to there.
type Head struct {
	Seq  uint64 `json:"seq"`
	Hash string `json:"hash"`
}

// origin is what a log's first record follows.
var origin = Head{0, genesis}

// String returns h as SEQ:HASH, which is how a record cites it.
func (h Head) String() string { return fmt.Sprintf("%d:%s", h.Seq, h.Hash) }

func (r *Record) head() Head { return Head{r.Seq, r.Hash} }

// base returns the last record that was pruned, if r is one that says so.
func (r *Record) base() (_ Head, cited bool) {
	var citation string
	switch r.EventName {
	case PruneEvent:
		citation = r.Event.ResourceID
	case segmentEvent:
		citation = r.Event.DecisionID
	default:
		return Head{}, false
	}
	number, hash, _ := strings.Cut(citation, ":")
	seq, err := strconv.ParseUint(number, 10, 64)
	return Head{seq, hash}, err == nil
}

// VerifyCopy returns nil if r is an intact log that goes on from base and ends
// at head, signed by key. Unless base is zero, the log itself must say that all
// up to base was pruned.
func VerifyCopy(r io.ReadSeeker, key ed25519.PublicKey, base, head Head) error {
	if base.Seq == 0 {
		base = origin
	}
	v, err := verifyFrom(r, key, base)
	switch {
	case err != nil:
		return err
	case v.HeadSeq != head.Seq || v.HeadHash != head.Hash || v.SignedThrough != head.Seq || head.Seq == 0:
		return fmt.Errorf("it does not end with a signature of record %d, %s", head.Seq, head.Hash)
	case base == origin:
		return nil
	}
	if _, err := r.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for record, err := range Read(r) {
		if pruned, _ := record.base(); err != nil || pruned == base {
			return err
		}
	}
	return fmt.Errorf("it lacks the records up to %d, and does not say that they were pruned", base.Seq)
}

// verifyFrom fails unless r is an intact part of a log that goes on from base.
func verifyFrom(r io.Reader, key ed25519.PublicKey, base Head) (Result, error) {
	v, err := Verifier{Key: key, After: base, Growing: true}.Log(r)
	if err == nil && !v.Intact {
		err = fmt.Errorf("it has the problems %v", v.Problems[:min(len(v.Problems), 5)])
	}
	return v, err
}
