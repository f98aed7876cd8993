package audit

import (
	"fmt"
	"strings"
	"time"

	"gar/internal/inert"
	"gar/internal/intent"
	"gar/internal/operation"
)

// Change says all that f changes, with the SHA-256 of each jar. It has none of the
// proposer's words, and nothing of whose files a restore brings back.
func Change(f intent.Frozen) string {
	var parts []string
	if r := f.Restore; r != nil {
		what := "the whole folder"
		if !r.Whole() {
			what = fmt.Sprintf("%d of the folder's paths", len(r.Paths))
		}
		parts = append(parts, fmt.Sprintf("restore %s from %s", what, r.Point))
	}
	if s := f.Server; s != nil {
		parts = append(parts, fmt.Sprintf("run the server for Minecraft %s; new %s", inert.Clip(s.MinecraftVersion, 64), s.SHA256))
	}
	for _, c := range f.Changes {
		var versions, sums []string
		if a := c.From; a != nil {
			versions, sums = append(versions, inert.Clip(a.Descriptor.Version, 64)), append(sums, "old "+a.SHA256)
		}
		if a := c.To; a != nil {
			versions, sums = append(versions, inert.Clip(a.Descriptor.Version, 64)), append(sums, "new "+a.SHA256)
		}
		parts = append(append(parts, fmt.Sprintf("%s %s %s", c.Action, c.Plugin, strings.Join(versions, " to "))), sums...)
	}
	if len(parts) == 0 {
		return "restart the server"
	}
	return strings.Join(parts, "; ")
}

// Terms says on what terms the owner approved op.
func Terms(op operation.Operation) string {
	var terms []string
	if at := op.Schedule.At; !at.IsZero() {
		terms = append(terms, "at "+at.UTC().Format(time.RFC3339))
	}
	if op.Schedule.WhenEmpty {
		terms = append(terms, "when no one is playing")
	}
	if op.Schedule.Now() {
		terms = append(terms, "now")
	}
	if op.RollBackInDoubt {
		terms = append(terms, "roll back in doubt")
	}
	return strings.Join(terms, ", ")
}
