package plugin

import (
	"fmt"
	"maps"
	"slices"
)

// checkOrder judges the cycles in the load order that the changes bring about.
//
// Paper breaks a cycle by dropping one of its rules. That is harmless enough
// unless every rule is a required dependency, for then some plugin starts
// before one that it cannot do without. Its search can also miss a cycle that
// overlaps another, and then it does not start. Whether it does depends on the
// order in which the folder lists the jars, so that is a warning.
func (t transition) checkOrder() (warnings []string, _ error) {
	if knots := t.newKnots(Deployment.requiredOrder); len(knots) > 0 {
		return nil, refuse("%s require each other in a cycle, so one would start before a plugin that it needs", series(knots[0].names())).
			WithHint("use versions of them that do not")
	}
	for _, knot := range append(t.newKnots(Deployment.serverOrder), t.newKnots(Deployment.bootstrapOrder)...) {
		outcome := "Paper breaks it where it chooses"
		if knot.isTangled() {
			outcome = "it overlaps another, which Paper may fail to break, and then the server does not start"
		}
		warnings = append(warnings, fmt.Sprintf("the load order of %s is a cycle: %s", series(knot.names()), outcome))
	}
	return warnings, nil
}

// newKnots returns the knots in an order that have a rule which was in no knot before.
func (t transition) newKnots(of func(Deployment) order) []order {
	old := order{}
	for _, knot := range of(t.before).knots() {
		maps.Copy(old, knot)
	}
	return slices.DeleteFunc(of(t.after).knots(), func(knot order) bool {
		for name, earlier := range knot {
			if slices.ContainsFunc(earlier, func(other string) bool { return !slices.Contains(old[name], other) }) {
				return false
			}
		}
		return true
	})
}

// serverOrder is the order in which Paper loads plugins. In plugin.yml a
// dependency gives none if the plugin is to load before it, or is used by it.
func (d Deployment) serverOrder() order {
	return d.order(func(p Descriptor, find func(string) Descriptor) (after, before []string) {
		if p.Format == PaperFormat {
			return p.LoadAfter, p.LoadBefore
		}
		return slices.DeleteFunc(slices.Concat(p.Depend, p.SoftDepend), func(name string) bool {
			other := find(name)
			return slices.Contains(p.LoadBefore, name) || slices.Contains(other.Depend, p.Name) || slices.Contains(other.SoftDepend, p.Name)
		}), p.LoadBefore
	})
}

// bootstrapOrder is the order in which Paper runs bootstrappers.
func (d Deployment) bootstrapOrder() order {
	d.Plugins = slices.DeleteFunc(slices.Clone(d.Plugins), func(a Artifact) bool { return !a.Descriptor.mayBootstrap() })
	return d.order(func(p Descriptor, _ func(string) Descriptor) (after, before []string) {
		return p.bootstrap().LoadAfter, p.bootstrap().LoadBefore
	})
}

// requiredOrder is the order that plugins cannot do without.
func (d Deployment) requiredOrder() order {
	return d.order(func(p Descriptor, _ func(string) Descriptor) (after, before []string) {
		return slices.DeleteFunc(slices.Clone(p.Depend), func(name string) bool {
			return slices.Contains(p.LoadBefore, name) || p.Format == PaperFormat && !slices.Contains(p.LoadAfter, name)
		}), nil
	})
}

// order gathers the rules of each plugin that can load. A provided name stands
// for its provider, and a rule about an absent plugin is void.
func (d Deployment) order(rules func(p Descriptor, find func(string) Descriptor) (after, before []string)) order {
	unmet := d.unmet()
	plugins := slices.DeleteFunc(slices.Clone(d.Plugins), func(a Artifact) bool { return unmet[a.Plugin()] != nil || a.isBundled() })
	known := map[string]Descriptor{}
	for _, p := range plugins {
		for _, name := range p.Descriptor.Provides {
			if _, taken := known[name]; !taken {
				known[name] = p.Descriptor
			}
		}
		known[p.Descriptor.Name] = p.Descriptor
	}
	o := order{}
	for _, p := range plugins {
		after, before := rules(p.Descriptor, func(name string) Descriptor { return known[name] })
		for _, name := range after {
			o.add(p.Descriptor.Name, known[name].Name)
		}
		for _, name := range before {
			o.add(known[name].Name, p.Descriptor.Name)
		}
	}
	return o
}
