package verify

import (
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"

	"gar/internal/evidence"
)

var meanings = map[evidence.ProblemKind]string{
	evidence.Malformed:        "a line is neither a record nor a checkpoint",
	evidence.UnknownVersion:   "the record is in an unknown format",
	evidence.SupersededFormat: "the record is in the old format, which hashes only part of it",
	evidence.BrokenSequence:   "the record's number does not follow the one before",
	evidence.BrokenChain:      "the record does not name the hash of the one before",
	evidence.AlteredContent:   "the record does not match its hash",
	evidence.BadCheckpoint:    "the checkpoint is not this key's signature of the log so far",
	evidence.Unanchored:       "the log has no checkpoint, so nothing is signed",
	evidence.InvalidAnchor:    "the anchor is not signed by this key, so the log was not compared with it",
	evidence.RolledBack:       "the log ends here, before the anchor",
	evidence.MissingAnchor:    "the log has no checkpoint where the anchor is",
	evidence.Forked:           "the key signed another history than this log's",
}

func reportJSON(w io.Writer, r outcome) error {
	text, err := json.Marshal(struct {
		evidence.Result
		Empty bool `json:"empty"`
	}{r.Result, r.Empty()})
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", text)
	}
	return err
}

// reportText prints only numbers from the log, so a log cannot write to the terminal.
func reportText(w io.Writer, r outcome) error {
	var b strings.Builder
	switch {
	case r.Empty():
		b.WriteString("EMPTY: the log has no records, and proves nothing\n")
	case r.Intact && r.Partial:
		fmt.Fprintf(&b, "PARTIAL: records %d to %d of a longer log are intact\n", r.FirstSeq, r.HeadSeq)
	case r.Intact:
		b.WriteString("INTACT\n")
	default:
		b.WriteString("NOT INTACT\n")
	}
	fmt.Fprintf(&b, "records             %d\n", r.Records)
	fmt.Fprintf(&b, "checkpoints         %d\n", r.Checkpoints)
	fmt.Fprintf(&b, "last record         %d\n", r.HeadSeq)
	fmt.Fprintf(&b, "signed through      %d\n", r.SignedThrough)
	fmt.Fprintf(&b, "unanchored records  %d\n", r.UnanchoredRecords)
	if r.anchors > 0 {
		fmt.Fprintf(&b, "anchors             %d\n", r.anchors)
	}
	for _, p := range r.Problems {
		fmt.Fprintf(&b, "%s: %s\n", p, meanings[p.Kind])
	}
	for _, hint := range hints(r) {
		fmt.Fprintln(&b, hint)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
