package rehearsal

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gar/internal/finding"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/verdict"
)

const (
	noHost   = "java.net.UnknownHostException: db.example"
	bug      = "java.lang.IllegalStateException: no table"
	noMethod = "java.lang.NoSuchMethodError: Phrases.goodbye"
)

func artifact(name string, depend ...string) plugin.Artifact {
	return plugin.Artifact{SHA256: name, Descriptor: plugin.Descriptor{Name: name, Version: "2", Depend: depend}}
}

func failure(name, cause string) finding.Finding {
	return finding.Finding{Signature: name + cause, Kind: finding.EnableFailed, Plugin: name, Cause: cause}
}

// healthy is an update of homes that goes well, beside shop and the bank that it needs.
func healthy() Seen {
	s := Seen{Installed: []plugin.Artifact{artifact("shop", "bank"), artifact("homes"), artifact("bank")}}
	s.Changes = []plugin.Change{{Action: plugin.Update, Plugin: "homes", To: &s.Installed[1]}}
	for _, start := range []*Start{&s.Before, &s.After} {
		start.Took, start.Log.Complete = time.Second, true
		for _, a := range s.Installed {
			start.Plugins = append(start.Plugins, verdict.Plugin{ID: a.Plugin(), Enabled: true, Attribution: verdict.Correlated})
		}
	}
	s.Live = s.Before.Baseline()
	return s
}

func (s *Start) logs(name string, causes ...string) {
	for _, cause := range causes {
		s.Log.Findings = append(s.Log.Findings, failure(name, cause))
	}
}

func (s *Start) fails(name string, causes ...string) {
	s.Plugins[slices.IndexFunc(s.Plugins, func(p verdict.Plugin) bool { return p.ID == plugin.ID(name) })].Enabled = false
	s.logs(name, causes...)
}

func (s *Start) exits() { s.Plugins, s.Took, s.Unready, s.Exited = nil, 0, "the server exited", true }

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		edit func(*Seen)
		want string
	}{
		"all is well":                  {func(*Seen) {}, "PASS []"},
		"the change is broken":         {func(s *Seen) { s.After.fails("homes", bug) }, "FAIL []"},
		"it breaks another":            {func(s *Seen) { s.After.fails("shop", noMethod) }, "FAIL []"},
		"it logs a new error":          {func(s *Seen) { s.After.logs("homes", bug) }, "INCONCLUSIVE []"},
		"it does not stop":             {func(s *Seen) { s.After.Stuck = true }, "INCONCLUSIVE []"},
		"nor did it before":            {func(s *Seen) { s.Before.Stuck, s.After.Stuck = true, true }, "PASS []"},
		"its library wants a network":  {func(s *Seen) { s.After.fails("homes"); s.After.logs("", noHost) }, "NOT_CHECKED [homes]"},
		"another runs, but wants one":  {func(s *Seen) { s.Before.logs("shop", noHost); s.After.logs("shop", noHost) }, "PARTIAL [shop]"},
		"it takes the server down":     {func(s *Seen) { s.After.exits() }, "FAIL []"},
		"it hangs":                     {func(s *Seen) { s.After.exits(); s.After.Exited = false }, "INCONCLUSIVE []"},
		"no clone starts":              {func(s *Seen) { s.Before.exits(); s.After.exits() }, "INCONCLUSIVE []"},
		"it mends the start":           {func(s *Seen) { s.Before.exits() }, "PASS []"},
		"it mends it, and breaks shop": {func(s *Seen) { s.Before.exits(); s.After.fails("shop", bug) }, "FAIL []"},
		"it needs the network":         {func(s *Seen) { s.After.fails("homes", noHost, bug) }, "NOT_CHECKED [homes]"},
		"it runs, but wants one":       {func(s *Seen) { s.After.logs("homes", noHost) }, "NOT_CHECKED [homes]"},
		"it shuts down without one":    {func(s *Seen) { s.After.exits(); s.After.logs("homes", noHost) }, "NOT_CHECKED [homes]"},
		"it is broken, and wants one":  {func(s *Seen) { s.After.fails("homes", noHost, noMethod) }, "FAIL []"},
		"it makes another want one":    {func(s *Seen) { s.After.fails("shop", noHost) }, "NOT_CHECKED [shop]"},
		"it has an outside database": {
			func(s *Seen) { s.Outside = []observe.Database{{Plugin: "homes", Kind: "MySQL"}} }, "NOT_CHECKED [homes]",
		},
		"its old version fails on a clone too": {
			func(s *Seen) { s.Before.fails("homes"); s.After.fails("homes", bug) }, "NOT_CHECKED [homes]",
		},
		"it wants one in both versions": {
			func(s *Seen) { s.Before.logs("homes", noHost); s.After.logs("homes", noHost) }, "NOT_CHECKED [homes]",
		},
		"its update check fails on the server too": {
			func(s *Seen) {
				s.Before.logs("homes", noHost)
				s.After.logs("homes", noHost)
				s.Live = s.Before.Baseline()
			}, "PASS []",
		},
		"that does not excuse a bug": {
			func(s *Seen) { s.Before.logs("homes", noHost); s.After.fails("homes", noHost, bug) }, "FAIL []",
		},
		"another never runs on a clone": {
			func(s *Seen) { s.Before.fails("shop", noHost); s.After.fails("shop", noHost) }, "PARTIAL [shop]",
		},
		"it breaks one that never runs on a clone": {
			func(s *Seen) { s.Before.fails("shop", noHost); s.After.fails("shop", noMethod) }, "FAIL []",
		},
		"it runs, but its library wants a network": {func(s *Seen) { s.After.logs("", noHost) }, "NOT_CHECKED [homes]"},
		"the server itself wants one":              {func(s *Seen) { s.Before.logs("", noHost); s.After.logs("", noHost) }, "PASS []"},
		"it mends the start, and shop wants a network": {
			func(s *Seen) { s.Before.exits(); s.Before.logs("shop", noHost); s.After.fails("shop", noHost) }, "NOT_CHECKED [shop]",
		},
		"another runs nowhere": {
			func(s *Seen) { s.Live.Enabled = s.Live.Enabled[1:]; s.Before.fails("shop"); s.After.fails("shop") }, "PASS []",
		},
		"what it needs needs the network": {
			func(s *Seen) { s.After.fails("bank", noHost); s.After.fails("shop") }, "NOT_CHECKED [bank shop]",
		},
		"the smaller heap runs out": {
			func(s *Seen) {
				s.After.exits()
				s.After.Log.Findings = []finding.Finding{{Signature: "oom", Kind: finding.OutOfMemory}}
			}, "INCONCLUSIVE []",
		},
	} {
		s := healthy()
		c.edit(&s)
		r := Judge(s)
		var unchecked []plugin.ID
		for _, u := range r.Unchecked {
			unchecked = append(unchecked, u.Plugin)
		}
		if got := fmt.Sprint(r.Verdict, " ", unchecked); got != c.want {
			t.Errorf("%s: got %s (%v), want %s", name, got, r.Problems, c.want)
		}
	}
}

func TestWhatDidNotRunNeverPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := healthy()
		for _, start := range []*Start{&s.Before, &s.After} {
			for _, a := range s.Installed {
				causes := rapid.SliceOfN(rapid.SampledFrom([]string{noHost, bug, noMethod}), 0, 2).Draw(t, "errors")
				if rapid.Bool().Draw(t, "enables") {
					start.logs(a.Descriptor.Name, causes...)
				} else {
					start.fails(a.Descriptor.Name, causes...)
				}
			}
			if rapid.IntRange(0, 9).Draw(t, "fate") == 9 {
				start.exits()
			}
		}
		r, enabled := Judge(s), s.After.Baseline().Enabled
		for _, id := range s.Live.Enabled {
			switch runs := slices.Contains(enabled, id); {
			case runs:
			case r.Verdict == Pass, r.Verdict == Partial && (id == "homes" || !has(r.Unchecked, id)):
				t.Fatalf("%s did not run, and the report is %+v", id, r)
			}
		}
		if s.Before.Unready == "" && s.After.Unready == "" && r.Verdict.Good() {
			if actual := verdict.Verify(s.After.Run, s.Before.Baseline(), s.Changes); actual.Status != verdict.Pass {
				t.Fatalf("%s, where a real change would be %+v", r.Verdict, actual)
			}
		}
		if bad := r.Verdict == Fail || r.Verdict == Inconclusive; bad && len(r.Problems) == 0 || r.Verdict == NotChecked && len(r.Unchecked) == 0 {
			t.Fatalf("no reason is given: %+v", r)
		}
	})
}
