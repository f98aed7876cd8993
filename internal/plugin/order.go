package plugin

import (
	"maps"
	"slices"
)

// An order says, for each plugin by name, which ones must load before it.
type order map[string][]string

func (o order) add(name, earlier string) {
	if name != "" && earlier != "" && name != earlier {
		o[name] = append(o[name], earlier)
	}
}

func (o order) names() []string { return slices.Sorted(maps.Keys(o)) }

// among returns the part of o that concerns only the given plugins.
func (o order) among(names []string) order {
	part := order{}
	for _, name := range names {
		part[name] = nil
	}
	for _, name := range names {
		for _, earlier := range o[name] {
			if _, within := part[earlier]; within {
				part.add(name, earlier)
			}
		}
	}
	return part
}

// knots returns the largest parts of o in which each plugin waits for every
// other: its strongly connected components, by Tarjan's algorithm.
func (o order) knots() (knots []order) {
	var stack []string
	// low is the lowest place on the stack that a plugin is known to reach.
	low, done := map[string]int{}, len(o)+1
	var visit func(string) int
	visit = func(name string) int {
		if reach, seen := low[name]; seen {
			return reach
		}
		place := len(stack)
		stack, low[name] = append(stack, name), place
		for _, earlier := range o[name] {
			low[name] = min(visit(earlier), low[name])
		}
		if low[name] == place {
			if len(stack) > place+1 {
				knots = append(knots, o.among(stack[place:]))
			}
			for _, member := range stack[place:] {
				low[member] = done
			}
			stack = stack[:place]
		}
		return low[name]
	}
	for _, name := range o.names() {
		visit(name)
	}
	return knots
}

// isTangled reports whether a knot still ties three plugins without one of its
// own. Paper frees the first plugin that it meets of all its cycles, and after
// that is sure to find only cycles of two.
func (o order) isTangled() bool {
	names := o.names()
	for i := range names {
		rest := o.among(slices.Concat(names[:i], names[i+1:]))
		if slices.ContainsFunc(rest.knots(), func(knot order) bool { return len(knot) > 2 }) {
			return true
		}
	}
	return false
}
