package settings

import "errors"

// Evidence bounds the room that the evidence log takes on the state partition.
type Evidence struct {
	// SegmentKiB is the size at which a segment is sealed.
	SegmentKiB int64 `toml:"segment_kib"`
	// KeepMiB is the size above which the oldest segments are deleted, if they
	// have been backed up or exported. With zero none is.
	KeepMiB int64 `toml:"keep_mib"`
}

func defaultEvidence() Evidence { return Evidence{SegmentKiB: 8 << 10, KeepMiB: 1024} }

func (e Evidence) validate() error {
	switch {
	case e.SegmentKiB < 16 || e.SegmentKiB > 64<<10:
		return errors.New("evidence.segment_kib must be between 16 and 65536")
	case e.KeepMiB < 0 || e.KeepMiB > 3072:
		return errors.New("evidence.keep_mib must be between 0 and 3072, so that it fits the state partition")
	}
	return nil
}
