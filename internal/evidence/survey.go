//go:build unix

package evidence

import (
	"crypto/ed25519"
	"fmt"
	"strconv"
)

// A survey is a log that was found sound, before anything is written to it.
type survey struct {
	View          // the segments that are kept
	signedThrough uint64
}

// examine checks a log in a time that does not grow with its records. The last
// sealed segment and the active one are verified. Of the others, which the
// kernel keeps from changing, it checks that each is there, is as long as when
// it was sealed, and is followed by the next.
func examine(dir string, all []ends, key ed25519.PublicKey) (s survey, err error) {
	s.View = viewOf(dir, all)
	recent := View{Dir: dir, Segments: s.Segments[max(len(all)-2, 0):]}
	text := recent.Reader()
	defer text.Close()
	verified, err := verifyFrom(text, key, recent.Base())
	if err != nil {
		return s, fmt.Errorf("it is damaged in or after %s: %w", recent.Segments[0].Name(), err)
	}
	base, err := latestBase(View{Dir: dir, Segments: s.Segments[len(all)-1:]})
	if err != nil {
		return s, err
	}
	s.View, s.signedThrough = s.After(base.Seq), verified.SignedThrough
	return s, checkJoints(base, all[len(all)-max(len(s.Segments), 1):])
}

// latestBase returns the last record that was pruned, as the active segment has it.
func latestBase(active View) (Head, error) {
	base := origin
	for r, err := range active.Backward() {
		if err != nil {
			return origin, err
		}
		if cited, _ := r.base(); cited.Seq > base.Seq {
			base = cited
		}
	}
	return base, nil
}

// checkJoints returns nil if the segments are one chain that goes on from base.
func checkJoints(base Head, kept []ends) error {
	if first := kept[0]; first.base() != base || first.Number > 1 && base == origin {
		return fmt.Errorf("the records between %d and %s are missing, and were not pruned", base.Seq, first.Name())
	}
	for i, next := range kept[1:] {
		switch full := kept[i]; {
		case next.Number != full.Number+1:
			return fmt.Errorf("%s is missing", Segment{Number: full.Number + 1}.Name())
		case next.first.EventName != segmentEvent:
			return fmt.Errorf("%s has lost its first record", next.Name())
		case !full.signed || next.base() != full.head() || next.first.Event.RequestID != strconv.FormatInt(full.Size, 10):
			return fmt.Errorf("%s is not as it was sealed, with %s bytes through record %d", full.Name(), next.first.Event.RequestID, next.base().Seq)
		}
	}
	return nil
}

// holds returns nil if v has the record h, or had it before it was pruned.
func (v View) holds(h Head) error {
	if h.Seq <= v.Base().Seq {
		return nil
	}
	if last := v.Head().Seq; last < h.Seq {
		return fmt.Errorf("it was cut back: it ends at record %d, and the journal has seen record %d", last, h.Seq)
	}
	for r, err := range v.After(h.Seq - 1).Backward() {
		if err != nil || r.head() == h {
			return err
		}
	}
	return fmt.Errorf("its record %d is not the one that the journal has seen", h.Seq)
}
