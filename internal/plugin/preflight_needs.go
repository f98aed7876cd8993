package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxNamed bounds how many faults of one kind a message spells out.
const maxNamed = 20

// checkNeeds refuses changes after which a plugin lacks one that it requires,
// unless it is the same jar as before and could not load then either. The
// refusal names each thing that is missing, with all that need it.
func (t transition) checkNeeds() ([]string, error) {
	before, after := t.before.unmet(), t.after.unmet()
	dependents := map[string][]string{}
	for _, p := range t.after.Plugins {
		if t.isNew(p) || before[p.Plugin()] == nil {
			for _, need := range after[p.Plugin()] {
				dependents[need] = append(dependents[need], p.String())
			}
		}
	}
	if len(dependents) == 0 {
		return nil, nil
	}

	// A cause goes before its consequences.
	needs := slices.SortedFunc(maps.Keys(dependents), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(t.after.providers(a)), len(t.after.providers(b))), cmp.Compare(a, b))
	})
	var faults, hints []string
	for _, need := range needs[:min(len(needs), maxNamed)] {
		verb := "needs"
		if len(dependents[need]) > 1 {
			verb = "need"
		}
		why, hint := t.whyUnmet(need, after)
		faults, hints = append(faults, fmt.Sprintf("%s %s %s, %s", series(dependents[need]), verb, need, why)), append(hints, hint)
	}
	if more := len(needs) - maxNamed; more > 0 {
		faults = append(faults, fmt.Sprintf("and %d more are missing", more))
	}
	return nil, refuse("%s", strings.Join(faults, "; ")).WithHint("%s", hints[0])
}

func (t transition) whyUnmet(need string, unmet map[ID][]string) (why, hint string) {
	providers := t.after.providers(need)
	similar, hasSimilar := t.after.Find(IDOf(need))
	switch {
	case len(providers) > 0 && providers[0].isBundled():
		return "which Paper bundles, and does not count as a plugin", "use a version that does not require spark"
	case len(providers) > 0 && unmet[providers[0].Plugin()] != nil:
		return "which cannot load without " + series(unmet[providers[0].Plugin()]), "mend " + need + " in the same change"
	case len(providers) > 0:
		return "at bootstrap, and it has no bootstrapper", "use a version of " + need + " that is a Paper plugin with a bootstrapper"
	case len(t.before.providers(need)) > 0:
		return "which this change would take away", "keep " + need + ", or remove what needs it in the same change"
	case hasSimilar:
		return "which is not installed: Paper does not take " + similar.Descriptor.Name + " for it", "use versions that spell the name alike"
	}
	return "which is not installed", "install " + need + " in the same change"
}

func (d Deployment) providers(name string) []Artifact {
	return slices.DeleteFunc(slices.Clone(d.Plugins), func(a Artifact) bool { return !a.Descriptor.satisfies(name) })
}

// unmet returns, for each plugin that cannot load for want of others, the
// names that it wants. A plugin that cannot load meets no one's needs.
func (d Deployment) unmet() map[ID][]string {
	unmet := map[ID][]string{}
	for settled := false; !settled; {
		loads, bootstraps := map[string]bool{}, map[string]bool{}
		for _, p := range d.withGuard() {
			if unmet[p.Plugin()] != nil || p.isBundled() {
				continue
			}
			for _, name := range append([]string{p.Descriptor.Name}, p.Descriptor.Provides...) {
				loads[name], bootstraps[name] = true, bootstraps[name] || p.Descriptor.mayBootstrap()
			}
		}
		settled = true
		for _, p := range d.Plugins {
			for _, need := range p.Descriptor.Depend {
				met := loads[need] && (bootstraps[need] || !slices.Contains(p.Descriptor.bootstrap().Depend, need))
				if !met && !slices.Contains(unmet[p.Plugin()], need) {
					unmet[p.Plugin()], settled = append(unmet[p.Plugin()], need), false
				}
			}
		}
	}
	return unmet
}
