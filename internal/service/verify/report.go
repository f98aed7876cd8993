package verify

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"gar/internal/evidence"
	"gar/internal/inert"
)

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

func reportText(w io.Writer, o outcome) error {
	_, err := io.WriteString(w, o.Report()+hints(o))
	return err
}

// hints says how the command line may lie behind a result. A hint never changes
// the result, since a mistake can look just like an attack.
func hints(o outcome) string {
	var b strings.Builder
	say := func(applies bool, format string, args ...any) {
		if applies {
			b.WriteString(inert.Line(fmt.Sprintf(format, args...)) + "\n")
		}
	}
	if o.bundle {
		beyond := func(p evidence.Problem) bool { return p.Kind == evidence.BadCheckpoint && p.Seq > o.HeadSeq }
		say(slices.ContainsFunc(o.Problems, beyond),
			"A checkpoint lies beyond the bundle's last record. If you asked for a range that ends there, add --partial.")
		return b.String()
	}
	for _, s := range o.segments {
		say(s.resaved, "%s starts with a byte-order mark, so an editor or a shell saved it again. Check a plain copy.", s.path)
	}

	segments := slices.DeleteFunc(slices.Clone(o.segments), func(s segment) bool { return s.firstSeq == 0 })
	oldestFirst := func(a, b segment) int { return cmp.Compare(a.firstSeq, b.firstSeq) }
	if !slices.IsSortedFunc(segments, oldestFirst) {
		var paths []string
		for _, s := range slices.SortedStableFunc(slices.Values(segments), oldestFirst) {
			paths = append(paths, s.path)
		}
		say(!o.Intact, "The files are out of order. Name them oldest first: %s", strings.Join(paths, " "))
		return b.String()
	}
	for i := 1; i < len(segments); i++ {
		say(slices.Contains(o.Problems, evidence.Problem{Kind: evidence.BrokenSequence, Seq: segments[i].firstSeq}),
			"%s does not begin where %s ends: a segment is missing, repeated or cut short.", segments[i].path, segments[i-1].path)
	}
	if o.FirstSeq > 1 && !o.Has(evidence.Malformed) {
		say(!o.Pruned(), "The records before %d are not here, and no signed record says that they were deleted.", o.FirstSeq)
		say(!o.Partial, "Name the older segments too, or add --partial to check only these.")
	}
	return b.String()
}
