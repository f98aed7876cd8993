package evidence

import (
	"errors"
	"io"
	"iter"
	"math"
)

// ErrNotBundle is the error for input that does not say that it is a bundle.
var ErrNotBundle = errors.New("not an evidence bundle")

var errMisplaced = malformed(0, errors.New("it is in the wrong array"))

// IsBundle reports whether r says that it is a bundle, however damaged it is
// after that. It reads no further than it must.
func IsBundle(r io.ReaderAt) bool {
	var o outline
	_ = o.read(newStream(r, 0), func() bool { return o.format != "" }) // Only the format counts.
	return o.format == bundleFormat
}

// Bundle checks the bundle in r as the log that its records and checkpoints
// make together, so a checkpoint passes only at the record whose hash it signs.
// The key inside the bundle is ignored.
func (v Verifier) Bundle(r io.ReaderAt) (Result, error) {
	c, err := v.begin()
	if err != nil {
		return Result{}, err
	}
	o, err := readOutline(r)
	switch {
	case err != nil && !errors.Is(err, ErrMalformed):
		return Result{}, err
	case o.format != bundleFormat:
		return Result{}, ErrNotBundle
	case err != nil:
		err = c.add(&entry{err: err})
		return c.Result, err
	case o.version != Version:
		c.report(UnknownVersion, o.continuity.FirstSeq)
		return c.Result, nil
	}

	claimed := o.continuity
	c.beginAfter(max(claimed.FirstSeq, 1)-1, claimed.PrevHash)
	found, err := c.merge(decodeAll(splitArray(r, o.records), v.prove), decodeAll(splitArray(r, o.checkpoints), v.prove))
	if err != nil {
		return Result{}, err
	}
	// Damage explains a false continuity, so that is a problem only by itself.
	if c.Intact {
		c.compare(claimed, found)
	}
	c.Filtered = !claimed.Contiguous
	c.Partial = c.Partial || c.Filtered || claimed.SourceHeadSeq > claimed.LastSeq
	return c.end(), nil
}

// merge adds each checkpoint after the record that it names, and returns the
// continuity that the records have.
func (c *chain) merge(records, checkpoints iter.Seq[*entry]) (continuity, error) {
	next, stop := iter.Pull(checkpoints)
	defer stop()
	waiting, more := next()
	addCheckpoints := func(through uint64) error {
		for ; more && (waiting.Checkpoint == nil || waiting.Checkpoint.Seq <= through); waiting, more = next() {
			if waiting.err == nil && waiting.Checkpoint == nil {
				waiting.err = errMisplaced
			}
			if c.rules.Partial && waiting.proven && waiting.err == nil && waiting.Checkpoint.Seq > c.HeadSeq {
				c.Partial = true
			} else if err := c.add(waiting); err != nil {
				return err
			}
		}
		return nil
	}

	found := continuity{Contiguous: true}
	for e := range records {
		if e.Checkpoint != nil {
			e.err = errMisplaced
		} else if e.err == nil {
			found.add(&e.Record)
		}
		if err := errors.Join(addCheckpoints(c.HeadSeq), c.add(e)); err != nil {
			return found, err
		}
	}
	return found, addCheckpoints(math.MaxUint64)
}

// compare reports where a bundle says something else than its records do.
func (c *chain) compare(claimed, found continuity) {
	switch {
	case claimed.FirstSeq != found.FirstSeq:
		c.report(BrokenSequence, claimed.FirstSeq)
	case claimed.PrevHash != found.PrevHash && c.Records > 0:
		c.report(BrokenChain, found.FirstSeq)
	case claimed.LastSeq != found.LastSeq:
		c.report(BrokenSequence, claimed.LastSeq)
	case claimed.Contiguous != found.Contiguous, claimed.SourceHeadSeq < found.LastSeq:
		c.report(BrokenSequence, found.LastSeq)
	case claimed.SourceHeadSeq == found.LastSeq && claimed.SourceHeadHash != c.HeadHash && c.Records > 0:
		c.report(BrokenChain, found.LastSeq)
	}
}
