package rehearsal

import (
	"fmt"
	"strings"

	"gar/internal/finding"
	"gar/internal/intent"
	"gar/internal/plugin"
)

// A Verdict is what a rehearsal says of a change.
type Verdict string

// The verdicts, from best to worst.
const (
	// Pass means that the change verified, and every plugin was checked.
	Pass Verdict = "PASS"
	// Partial is Pass, but for plugins that the change leaves alone and that need a network.
	Partial Verdict = "PARTIAL"
	// NotChecked means that a plugin which the change touches needs a network.
	NotChecked   Verdict = "NOT_CHECKED"
	Inconclusive Verdict = "INCONCLUSIVE"
	Fail         Verdict = "FAIL"
)

// Good reports whether v speaks for the change.
func (v Verdict) Good() bool { return v == Pass || v == Partial }

// A Result is what a rehearsal has shown.
type Result struct {
	Report
	Files Files `json:"files"`
}

// A Report is all of a Result that an agent may see.
type Report struct {
	Verdict    Verdict     `json:"verdict" jsonschema:"PASS: it verified. PARTIAL: it verified, but some other plugins need a network and were not checked. NOT_CHECKED: the change needs a network, so nothing is known of it. INCONCLUSIVE: there is doubt. FAIL: it would be rolled back."`
	Problems   []string    `json:"problems" jsonschema:"why the verdict is FAIL or INCONCLUSIVE"`
	Unchecked  []Unchecked `json:"plugins_not_checked" jsonschema:"plugins that neither passed nor failed"`
	Checked    []string    `json:"checked"`
	NotChecked []string    `json:"not_checked" jsonschema:"what no verdict speaks for"`

	StartBeforeMS int64             `json:"start_before_ms,omitzero" jsonschema:"how long the unchanged clone took to be ready; absent if it never was"`
	StartAfterMS  int64             `json:"start_after_ms,omitzero" jsonschema:"the same with the change"`
	NewErrors     []finding.Finding `json:"untrusted_new_errors" jsonschema:"errors that the unchanged clone did not log; plugins wrote this text"`
}

// Unchecked is a plugin that a rehearsal could not judge.
type Unchecked struct {
	Plugin plugin.ID `json:"plugin_id"`
	Reason string    `json:"reason"`
}

// MaxFiles bounds the files that a result names.
const MaxFiles = 50

// Files is how the plugins' data differs once the changed clone has run.
type Files struct {
	// First are some of the files. Their names can be players', so no agent sees them.
	First []File `json:"first"`
	// Counts counts them all.
	Counts []FileCount `json:"counts"`
	// Complete is false if not all files could be compared.
	Complete bool `json:"complete"`
}

// A File is a path within plugins/, and what became of it.
type File struct {
	Path string `json:"untrusted_path"`
	Fate Fate   `json:"fate"`
}

// A Fate is what became of a file.
type Fate string

// The fates.
const (
	Added    Fate = "added"
	Modified Fate = "modified"
	Removed  Fate = "removed"
)

// A FileCount is how many files of one plugin's folder differ.
type FileCount struct {
	Plugin   plugin.ID `json:"plugin_id" jsonschema:"empty for files outside the folders of the installed plugins"`
	Added    int       `json:"added"`
	Modified int       `json:"modified"`
	Removed  int       `json:"removed"`
}

// Note counts a file of a plugin's, and names it if there is room.
func (f *Files) Note(owner plugin.ID, file File) {
	if len(f.First) < MaxFiles {
		f.First = append(f.First, file)
	}
	i := 0
	for i < len(f.Counts) && f.Counts[i].Plugin != owner {
		i++
	}
	if i == len(f.Counts) {
		f.Counts = append(f.Counts, FileCount{Plugin: owner})
	}
	switch count := &f.Counts[i]; file.Fate {
	case Added:
		count.Added++
	case Modified:
		count.Modified++
	case Removed:
		count.Removed++
	}
}

// Total returns how many files differ.
func (f Files) Total() (n int) {
	for _, c := range f.Counts {
		n += c.Added + c.Modified + c.Removed
	}
	return n
}

// Summary returns r as the evidence has it: its figures, and the SHA-256 of its
// RFC 8785 form, which stands for the text that plugins and players chose.
func (r Result) Summary() string {
	digest, _ := intent.DigestOf(r) // what cannot be encoded is not stored either
	var signatures []string
	for _, f := range r.NewErrors {
		signatures = append(signatures, f.Signature)
	}
	return fmt.Sprintf("start %d ms, then %d ms; new errors [%s]; plugins not checked %d; files changed %d; sha256 %s",
		r.StartBeforeMS, r.StartAfterMS, strings.Join(signatures, " "), len(r.Unchecked), r.Files.Total(), digest)
}
