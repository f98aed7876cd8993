package evidence

import (
	"fmt"
	"strings"
)

var meanings = map[ProblemKind]string{
	Malformed:        "a line is neither a record nor a checkpoint",
	UnknownVersion:   "the record is in an unknown format",
	SupersededFormat: "the record is in the old format, which hashes only part of it",
	BrokenSequence:   "the record's number does not follow the one before",
	BrokenChain:      "the record does not name the hash of the one before",
	AlteredContent:   "the record does not match its hash",
	BadCheckpoint:    "the checkpoint is not this key's signature of the log so far",
	Unanchored:       "the log has no checkpoint, so nothing is signed",
	InvalidAnchor:    "the anchor is not signed by this key, so the log was not compared with it",
	RolledBack:       "the log ends here, before the anchor",
	MissingAnchor:    "the log has no checkpoint where the anchor is",
	Forked:           "the key signed another history than this log's",
}

// Report returns r as lines for a person: the verdict, the counts, each problem
// and likely causes. Of the log it shows only numbers, so a log cannot write to
// the terminal.
func (r Result) Report() string {
	var b strings.Builder
	say := func(applies bool, format string, args ...any) {
		if applies {
			fmt.Fprintf(&b, format+"\n", args...)
		}
	}
	b.WriteString(r.verdict() + "\n")
	fmt.Fprintf(&b, "records             %d\n", r.Records)
	fmt.Fprintf(&b, "checkpoints         %d\n", r.Checkpoints)
	fmt.Fprintf(&b, "last record         %d\n", r.HeadSeq)
	fmt.Fprintf(&b, "signed through      %d\n", r.SignedThrough)
	fmt.Fprintf(&b, "unanchored records  %d\n", r.UnanchoredRecords)
	say(r.Anchors > 0, "anchors             %d", r.Anchors)
	olderAnchor := false
	for _, p := range r.Problems {
		fmt.Fprintf(&b, "%s: %s\n", p, meanings[p.Kind])
		olderAnchor = olderAnchor || p.Kind == MissingAnchor && p.Seq < r.FirstSeq
	}

	say(r.WhyMalformed != "", "Why the first is malformed: %s.", r.WhyMalformed)
	say(r.Filtered && r.Has(BrokenSequence),
		"The bundle says that it was filtered, and no signature reaches across a gap. Ask for an unbroken range.")
	say(r.SignedThrough == 0 && r.Has(BadCheckpoint),
		"No checkpoint passed: the log was rewritten, or the key is not its appliance's key.pub.")
	say(r.Has(InvalidAnchor), "An anchor is from another appliance, or was changed when it was copied.")
	say(r.Has(RolledBack), "The log's end was cut off, or this copy is older than the anchor or lacks its newest segments.")
	say(olderAnchor, "An anchor is older than record %d, the first one here. Use a later anchor, or add the older records.", r.FirstSeq)
	say(r.Pruned(), "Record %d says that the appliance deleted the records before %d.", r.PrunedAt, r.FirstSeq)
	say(r.Intact && r.UnanchoredRecords > 0,
		"No signature covers the records after %d: whoever could write the file could have forged them.", r.SignedThrough)
	return b.String()
}

func (r Result) verdict() string {
	switch {
	case r.Empty():
		return "EMPTY: the log has no records, and proves nothing"
	case !r.Intact:
		return "NOT INTACT"
	case r.Partial:
		return fmt.Sprintf("PARTIAL: records %d to %d of a longer log are intact", r.FirstSeq, r.HeadSeq)
	}
	return "INTACT"
}
