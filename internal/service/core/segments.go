package core

import (
	"cmp"
	"context"
	"math"
	"sync"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/session"
	"gar/internal/store"
)

// segments is the upkeep of the evidence log's files.
type segments struct {
	// copying is shared while the log is copied, and held alone to prune it.
	copying sync.RWMutex

	sealing sync.Mutex
	sealed  api.SealSegments // what the job last did
}

// noteExported tells retention that all records from first to last have a copy
// elsewhere. Since only the oldest are ever deleted, a copy counts only if no
// kept record before it lacks one.
func (c *core) noteExported(first, last uint64) error {
	base := c.log.View().Base()
	return c.store.Update(func(tx *store.Tx) error {
		if known := c.known(tx); first <= max(known.Saved, base.Seq)+1 && last > known.Saved {
			known.Saved = min(last, c.log.Head().Seq)
			tx.SetEvidence(known)
		}
		return nil
	})
}

// saved returns the record through which the log has a copy elsewhere.
func (c *core) saved() (seq uint64, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		seq = c.known(tx).Saved
		return nil
	})
	return seq, err
}

// seal has the files brought in line with the log: full segments immutable,
// and pruned ones gone.
func (c *core) seal(ctx context.Context) error {
	c.segments.sealing.Lock()
	defer c.segments.sealing.Unlock()
	kept := c.log.View().Segments
	want := api.SealSegments{First: kept[0].Number, Active: kept[len(kept)-1].Number}
	if want.Active == 1 || want == c.segments.sealed {
		return nil
	}
	err := tell(ctx, c.sealer, api.SealEvidence, want)
	if err == nil {
		c.segments.sealed = want
	}
	return err
}

// retain prunes the segments that the log has outgrown, as far as they have a copy.
func (c *core) retain() error {
	keep := c.settings.Evidence.KeepMiB << 20
	if keep == 0 || !c.segments.copying.TryLock() {
		return nil
	}
	defer c.segments.copying.Unlock()
	saved, err := c.saved()
	if old := c.log.View().Prunable(saved, keep); len(old) > 0 {
		return c.giveUp(old[len(old)-1], saved, itself)
	}
	return err
}

// giveUp prunes a segment and all before it.
func (c *core) giveUp(last evidence.Segment, saved uint64, by string) error {
	reason := "SAVED"
	if last.LastSeq > saved {
		reason = "NOT_SAVED"
	}
	if err := c.log.Prune(last, by, reason); err != nil {
		return unwritable(err)
	}
	return nil
}

func (c *core) pruneEvidence(ctx context.Context, req api.PruneEvidence) (api.PrunedEvidence, error) {
	if !c.segments.copying.TryLock() {
		return api.PrunedEvidence{}, fault.New(fault.TargetBusy, "the evidence is being copied").WithHint("try again when the backup or export has ended")
	}
	defer c.segments.copying.Unlock()
	saved, err := c.saved()
	if err != nil {
		return api.PrunedEvidence{}, err
	}
	old, err := choosePruned(c.log.View(), saved, req)
	if err != nil {
		return api.PrunedEvidence{}, err
	}
	last := old[len(old)-1]
	pruned := api.PrunedEvidence{
		Segments: len(old), Bytes: evidence.View{Segments: old}.Size(), FirstSeq: old[0].FirstSeq, LastSeq: last.LastSeq, Until: last.Last,
		UnsavedRecords: last.LastSeq - min(max(saved, old[0].FirstSeq-1), last.LastSeq),
	}
	if req.DryRun {
		return pruned, nil
	}
	if err := c.giveUp(last, saved, session.Owner); err != nil {
		return api.PrunedEvidence{}, err
	}
	return pruned, c.seal(ctx)
}

// choosePruned returns at least one segment, or says why none may go.
func choosePruned(log evidence.View, saved uint64, req api.PruneEvidence) ([]evidence.Segment, error) {
	through := cmp.Or(req.Through, math.MaxUint64)
	asked := log.Prunable(through, 0)
	switch copied := log.Prunable(min(through, saved), 0); {
	case len(log.Sealed()) == 0:
		return nil, fault.New(fault.NotFound, "the evidence has no sealed segment, and only those can be deleted")
	case len(asked) == 0:
		return nil, fault.New(fault.NotFound, "the oldest segment goes on to record %d, and is deleted only as a whole", log.Segments[0].LastSeq)
	case req.Unsaved:
		return asked, nil
	case len(copied) == 0:
		return nil, fault.New(fault.PreconditionUnavailable, "the oldest segment, through record %d, has been neither backed up nor exported", asked[0].LastSeq).
			WithHint("first: garctl backup now, or garctl audit export; to lose it for good, add --unsaved")
	default:
		return copied, nil
	}
}
