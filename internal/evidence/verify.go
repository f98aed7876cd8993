package evidence

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
)

// A Verifier says what a log or a bundle is checked against. Its methods work
// in constant memory and report damage in the result: an error means that the
// input could not be read, or that Key is not a key.
type Verifier struct {
	// Key is the only key that is trusted. Without one, everything but the
	// signatures is checked.
	Key ed25519.PublicKey
	// Anchors are checkpoints that were kept elsewhere. The input must hold each.
	Anchors []Checkpoint
	// After is a trusted head that the input must follow. The zero value is the
	// start of the chain.
	After Head
	// Partial lets a log begin wherever its first record says, and lets a bundle
	// have checkpoints beyond its last record, which then sign nothing.
	Partial bool
	// Growing lets a log have no checkpoint yet.
	Growing bool
}

// Verify checks the whole log in r against key alone.
func Verify(r io.Reader, key ed25519.PublicKey) (Result, error) { return Verifier{Key: key}.Log(r) }

// Log checks the log in r.
func (v Verifier) Log(r io.Reader) (Result, error) {
	c, err := v.begin()
	if err != nil {
		return Result{}, err
	}
	for e := range decodeAll(splitLines(r), v.prove) {
		if v.Partial && c.Records == 0 && e.err == nil {
			c.beginAtLine(&e.Line)
		}
		if err := c.add(e); err != nil {
			return Result{}, err
		}
	}
	return c.end(), nil
}

// prove does the costly check of a line, which needs no other line.
func (v Verifier) prove(l *Line) bool {
	if c := l.Checkpoint; c != nil {
		return c.Version == Version && (v.Key == nil || c.SignedBy(v.Key))
	}
	return l.Record.Hash == l.Record.digest()
}

// A chain is the result so far, and what the next line must follow.
type chain struct {
	Result
	rules Verifier
	// skipped is the number of records that the input says came before it.
	skipped uint64
	// origin is the head that the first record follows, as SEQ:HASH.
	origin string
	// seen has a key for the Seq of each anchor, and there the hash that the
	// input gave last, if it gave one.
	seen map[uint64]*string
}

func (v Verifier) begin() (*chain, error) {
	if v.Key != nil && len(v.Key) != ed25519.PublicKeySize {
		return nil, fmt.Errorf("a public key has %d bytes, not %d", ed25519.PublicKeySize, len(v.Key))
	}
	c := &chain{rules: v, seen: map[uint64]*string{}, Result: Result{
		Intact: true, Problems: []Problem{}, Partial: v.After.Seq > 0, Anchors: len(v.Anchors),
		HeadSeq: v.After.Seq, HeadHash: cmp.Or(v.After.Hash, genesis), SignedThrough: v.After.Seq,
	}}
	for _, a := range v.Anchors {
		c.seen[a.Seq] = nil
	}
	if c.Partial {
		c.see(c.HeadSeq, c.HeadHash)
	}
	return c, nil
}

// beginAfter takes the input's word for what came before it, unless that is
// known. Any later signature covers that word too.
func (c *chain) beginAfter(seq uint64, hash string) {
	if c.HeadSeq == 0 && seq > 0 {
		c.HeadSeq, c.HeadHash, c.skipped, c.Partial = seq, hash, seq, true
		c.see(seq, hash)
	}
}

func (c *chain) beginAtLine(l *Line) {
	if l.Checkpoint != nil {
		c.beginAfter(l.Checkpoint.Seq, l.Checkpoint.Hash)
	} else {
		c.beginAfter(max(l.Record.Seq, 1)-1, l.Record.PrevHash)
	}
}

func (c *chain) see(seq uint64, hash string) {
	if _, anchored := c.seen[seq]; anchored {
		c.seen[seq] = new(hash)
	}
}

// add takes the next line. It fails only if the input could not be read.
func (c *chain) add(e *entry) error {
	switch why, isMalformed := errors.AsType[*malformedError](e.err); {
	case isMalformed:
		c.report(Malformed, c.HeadSeq+1)
		c.WhyMalformed = cmp.Or(c.WhyMalformed, why.cause)
	case e.err != nil:
		return e.err
	case e.Checkpoint != nil:
		c.checkpoint(e.Checkpoint, e.proven)
	default:
		c.record(&e.Record, e.proven)
	}
	return nil
}

func (c *chain) record(r *Record, matchesHash bool) {
	switch r.Version {
	case Version:
	case supersededVersion:
		c.report(SupersededFormat, r.Seq)
	default:
		c.report(UnknownVersion, r.Seq)
		return
	}
	if r.Seq != c.HeadSeq+1 || r.Seq == 0 {
		c.report(BrokenSequence, r.Seq)
	}
	if r.PrevHash != c.HeadHash {
		c.report(BrokenChain, r.Seq)
	}
	if !matchesHash {
		c.report(AlteredContent, r.Seq)
	}
	if c.Records++; c.Records == 1 {
		c.FirstSeq, c.origin = r.Seq, fmt.Sprintf("%d:%s", r.Seq-1, r.PrevHash)
	}
	if r.EventName == PruneEvent && r.Event.ResourceID == c.origin {
		c.PrunedAt = r.Seq
	}
	c.HeadSeq, c.HeadHash = r.Seq, r.Hash
}

func (c *chain) checkpoint(p *Checkpoint, genuine bool) {
	c.Checkpoints++
	c.see(p.Seq, p.Hash)
	switch {
	case !genuine, p.Seq != c.HeadSeq, p.Hash != c.HeadHash:
		c.report(BadCheckpoint, p.Seq)
	case c.rules.Key != nil:
		c.SignedThrough, c.LastCheckpoint = p.Seq, p
	}
}

// end applies the rules that need the whole input.
func (c *chain) end() Result {
	key := c.rules.Key
	for _, a := range c.rules.Anchors {
		switch hash := c.seen[a.Seq]; {
		case key != nil && !a.SignedBy(key):
			c.report(InvalidAnchor, a.Seq)
		case c.HeadSeq < a.Seq:
			c.report(RolledBack, c.HeadSeq)
		case hash == nil:
			c.report(MissingAnchor, a.Seq)
		case *hash != a.Hash:
			c.report(Forked, a.Seq)
		}
	}
	if key == nil {
		return c.Result
	}
	// A part may open with the checkpoint before it, which signs none of it.
	unsigned := c.Checkpoints == 0 || c.Intact && c.SignedThrough <= c.skipped
	if unsigned && c.Records > 0 && c.rules.After.Seq == 0 && !c.rules.Growing {
		c.report(Unanchored, c.HeadSeq)
	}
	c.UnanchoredRecords = c.HeadSeq - min(max(c.SignedThrough, c.skipped), c.HeadSeq)
	return c.Result
}
