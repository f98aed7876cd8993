package serverlog

import (
	"cmp"
	"slices"

	"gar/internal/finding"
)

// maxLastWords is how many findings explain an ending.
const maxLastWords = 5

// Ended returns how the run ended, given that all of its log has been written.
func (s *Scanner) Ended() finding.Run {
	findings := s.Findings()
	// Paper stops in good order after a crash, so only its words tell the two apart.
	crashed := slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Kind == finding.Crash })
	run := finding.Run{Ending: finding.CutOff}
	switch {
	case crashed || s.shutdown.fatal:
		run.Ending = finding.Crashed
	case s.Shutdown().Began:
		return finding.Run{Ending: finding.Stopped}
	}

	order := func(f finding.Finding) int {
		if f.Kind.Grave() {
			return 0
		}
		return 1
	}
	slices.Reverse(findings)
	slices.SortStableFunc(findings, func(a, b finding.Finding) int { return cmp.Compare(order(a), order(b)) })
	run.Findings = findings[:min(len(findings), maxLastWords)]
	return run
}
