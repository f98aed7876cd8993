package verdict

import (
	"fmt"
	"slices"
	"strings"

	"gar/internal/finding"
	"gar/internal/observe"
	"gar/internal/plugin"
)

// A Status is how far a verification got.
type Status string

// The statuses.
const (
	NotStarted   Status = "NOT_STARTED"
	Running      Status = "RUNNING"
	Pass         Status = "PASS"
	Fail         Status = "FAIL"
	Inconclusive Status = "INCONCLUSIVE"
)

// A Baseline is the run with which a later one is compared.
type Baseline struct {
	Enabled    []plugin.ID `json:"enabled"`
	Signatures []string    `json:"signatures"`
}

// A Run is everything observed of a server that GARGuard calls ready.
type Run struct {
	Plugins []Plugin
	// Truncated reports that GARGuard left plugins out.
	Truncated bool
	Log       observe.Log
}

// Baseline returns what later runs should live up to.
func (r Run) Baseline() Baseline {
	var b Baseline
	for _, p := range r.Plugins {
		if p.Enabled {
			b.Enabled = append(b.Enabled, p.ID)
		}
	}
	for _, f := range r.Log.Findings {
		b.Signatures = append(b.Signatures, f.Signature)
	}
	return b
}

// Summary says what a run that has passed was seen to do.
func (r Run) Summary() string {
	counts := map[Attribution]int{}
	for _, p := range r.Plugins {
		if p.Enabled {
			counts[p.Attribution]++
		}
	}
	summary := fmt.Sprintf("it answers a ping; plugins tied to their hash: %d", counts[Correlated]+counts[Remapped])
	if n := counts[Remapped]; n > 0 {
		summary += fmt.Sprintf(" (%d by way of a remapped copy, which is weaker)", n)
	}
	return summary
}

// NewIn returns the findings that b did not have.
func (b Baseline) NewIn(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		return slices.Contains(b.Signatures, f.Signature)
	})
}

// A Report is the outcome of a verification.
type Report struct {
	Status Status `json:"status"`
	// Problems are the reasons for anything but a pass, in GAR's own words.
	Problems []string `json:"problems"`
	// NewErrors are the first errors that the baseline did not have. They
	// come from the log, and are untrusted.
	NewErrors []finding.Finding `json:"untrusted_new_errors"`
}

// maxNewErrors bounds a Report, which is journaled and shown whole.
const maxNewErrors = 10

// Unfinished returns the report on a server that never became ready.
func Unfinished(status Status, problem string, base Baseline, log observe.Log) Report {
	fresh := base.NewIn(log.Findings)
	return Report{Status: status, Problems: []string{problem}, NewErrors: fresh[:min(len(fresh), maxNewErrors)]}
}

// Verify judges a run that follows changes, which may be none. The log can
// only raise doubt: nothing in it makes a run pass or fail.
func Verify(run Run, base Baseline, changes []plugin.Change) Report {
	if run.Truncated {
		return Unfinished(Inconclusive, "GARGuard could not list all plugins", base, run.Log)
	}
	failures, doubts := judgePlugins(run.Plugins, base, changes)

	fresh := base.NewIn(run.Log.Findings)
	for _, c := range changes {
		if slices.ContainsFunc(fresh, func(f finding.Finding) bool { return plugin.IDOf(f.Plugin) == c.Plugin }) {
			doubts = append(doubts, fmt.Sprintf("%s logged an error that it did not log before", c.Plugin))
		}
	}
	if (!run.Log.Complete || run.Log.Overflowed) && len(changes) > 0 {
		doubts = append(doubts, "the server's log could not be read in full")
	}

	report := Report{Status: Pass, NewErrors: fresh[:min(len(fresh), maxNewErrors)]}
	if len(failures) > 0 {
		report.Status, report.Problems = Fail, failures
	} else if len(doubts) > 0 {
		report.Status, report.Problems = Inconclusive, doubts
	}
	return report
}

func judgePlugins(plugins []Plugin, base Baseline, changes []plugin.Change) (failures, doubts []string) {
	enabled := map[plugin.ID]bool{}
	for _, p := range plugins {
		enabled[p.ID] = p.Enabled
		switch {
		case p.Attribution == Conflicting:
			failures = append(failures, fmt.Sprintf("%s runs from a jar other than the approved one", p.Name))
		case p.Attribution == Unattributed && p.Enabled && p.SHA256 != "":
			doubts = append(doubts, fmt.Sprintf("the kernel does not show the jar of %s open", p.Name))
		}
	}
	changed := map[plugin.ID]bool{}
	for _, c := range changes {
		changed[c.Plugin] = true
		switch {
		case c.To != nil && !enabled[c.Plugin]:
			failures = append(failures, fmt.Sprintf("%s did not enable", c.To))
		case c.To == nil && enabled[c.Plugin]:
			failures = append(failures, fmt.Sprintf("%s still runs after its removal", c.From))
		}
	}
	for _, id := range base.Enabled {
		if !changed[id] && !enabled[id] {
			failures = append(failures, fmt.Sprintf("%s was enabled before and no longer is", id))
		}
	}
	return failures, doubts
}

// Summary returns the problems as one sentence.
func (r Report) Summary() string { return strings.Join(r.Problems, "; ") }
