package rehearsal

import (
	"slices"
	"time"

	"gar/internal/finding"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/verdict"
)

// A Start is what was seen of one start of the clone.
type Start struct {
	// Run has the log in any case, and the plugins if the clone became ready.
	verdict.Run
	// Took is zero unless it became ready.
	Took time.Duration
	// Unready says why it did not get or stay so, and Exited that it went down.
	Unready string
	Exited  bool
	// Stuck reports that it did not stop when it was asked.
	Stuck bool
}

// Seen is all that a verdict rests on.
type Seen struct {
	Changes []plugin.Change
	// Installed are the plugins once the changes are made.
	Installed []plugin.Artifact
	// Outside are the changed plugins' databases on other machines.
	Outside []observe.Database
	// Live is the last run of the owner's server that passed verification.
	Live verdict.Baseline

	Before, After Start
}

// Judge holds the changed clone to the unchanged one, as a real change is held to
// the server's last run. A plugin that the missing network may explain is left
// out of that, and reported: it neither fails the change nor passes with it.
func Judge(s Seen) Report {
	base := s.Before.Baseline().Knowing(s.Live.Signatures)
	fresh := base.Knowing(s.After.Muted).NewIn(s.After.Log.Findings)
	r := Report{
		StartBeforeMS: s.Before.Took.Milliseconds(), StartAfterMS: s.After.Took.Milliseconds(),
		NewErrors: fresh[:min(len(fresh), verdict.MaxNewErrors)],
	}
	if s.After.Unready != "" {
		r.NotChecked, r.Problems = []string{"the plugins and their jars"}, []string{s.After.Unready}
		r.Verdict = s.judgeUnready(&r)
	} else {
		r.Verdict = s.judgeReady(&r, base)
	}
	if r.Verdict == Fail && slices.ContainsFunc(fresh, func(f finding.Finding) bool { return f.Kind == finding.OutOfMemory }) {
		r.Verdict, r.Problems = Inconclusive, append(r.Problems, "the clone ran out of heap, of which it may have less than the server")
	}
	return r
}

func (s Seen) judgeUnready(r *Report) Verdict {
	if s.Before.Unready != "" {
		r.Problems = append(r.Problems, "the unchanged clone did not become ready either")
		return Inconclusive
	}
	// Some plugins shut the server down, or hold it up, until they have their database.
	for _, id := range plugin.Incoming(s.Changes) {
		if reason := s.wantsNetwork(id); reason != "" {
			r.Unchecked = append(r.Unchecked, Unchecked{id, reason})
		}
	}
	switch {
	case len(r.Unchecked) > 0:
		return NotChecked
	case s.After.Exited:
		return Fail
	}
	return Inconclusive
}

func (s Seen) judgeReady(r *Report, base verdict.Baseline) Verdict {
	if s.Before.Unready != "" {
		// A change may mend a server that does not start, and is then held to its last good run.
		base.Enabled = s.Live.Enabled
	}
	news := s.news()
	for _, id := range s.Live.Enabled {
		if !slices.Contains(base.Enabled, id) && blames(news, id, isDefinite) {
			// It may never run on a clone, but now it would not on the server either.
			base.Enabled = append(slices.Clip(base.Enabled), id)
		}
	}
	r.Unchecked = s.unchecked(base)
	touched := slices.ContainsFunc(r.Unchecked, func(u Unchecked) bool {
		return s.brings(u.Plugin) || slices.Contains(base.Enabled, u.Plugin) && !s.enables(u.Plugin)
	})

	base.Enabled = slices.DeleteFunc(slices.Clone(base.Enabled), func(id plugin.ID) bool { return has(r.Unchecked, id) })
	changes := slices.DeleteFunc(slices.Clone(s.Changes), func(c plugin.Change) bool { return has(r.Unchecked, c.Plugin) })
	report := verdict.Verify(s.After.Run, base, changes)
	r.Problems, r.Checked, r.NotChecked = report.Problems, report.Checked, slices.Concat(report.NotChecked, []string{"whatever needs a network"})
	stuck := s.After.Stuck && !s.Before.Stuck
	if stuck {
		r.Problems = append(r.Problems, "with the change, the clone did not stop when it was asked")
	}
	switch {
	case report.Status == verdict.Fail:
		return Fail
	case report.Status != verdict.Pass, stuck:
		return Inconclusive
	case touched:
		return NotChecked
	case len(r.Unchecked) > 0:
		return Partial
	}
	return Pass
}

func (s Seen) brings(id plugin.ID) bool { return slices.Contains(plugin.Incoming(s.Changes), id) }

func (s Seen) enables(id plugin.ID) bool {
	return slices.ContainsFunc(s.After.Plugins, func(p verdict.Plugin) bool { return p.ID == id && p.Enabled })
}

func has(unchecked []Unchecked, id plugin.ID) bool {
	return slices.ContainsFunc(unchecked, func(u Unchecked) bool { return u.Plugin == id })
}
