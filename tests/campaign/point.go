package campaign

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gar/internal/operation"
)

// A program is one of the two that have crash points.
type program string

const (
	core     program = "gar-core"
	executor program = "gar-exec"
)

// A point is one instant of a change. It is the same in every run of that change.
type point struct {
	program program
	// name has no ID that differs between runs.
	name string
	// nth counts, from 1, the times that the change has passed this name.
	nth int
}

func (p point) String() string { return fmt.Sprintf("%s %s #%d", p.program, p.name, p.nth) }

var (
	serialID = regexp.MustCompile(`\b(op|intent|run)-[0-9a-z]+`)
	stepID   = regexp.MustCompile(`\bop\.([SR]\d\d)\b`)
)

// step returns the step that p names, or "".
func (p point) step() operation.Kind {
	if match := stepID.FindStringSubmatch(p.name); match != nil {
		return operation.Kind(match[1])
	}
	return ""
}

// incidental reports whether p belongs to gar-core's periodic look at the gate
// and the server, which may miss a short change altogether.
func (p point) incidental() bool { return strings.HasSuffix(p.name, " observed") }

// onlooking reports whether p belongs to a login after that of the approval. Those
// are the campaign's own, which asks how the change stands more or less often.
func (p point) onlooking() bool { return strings.Contains(p.name, " owner login ") && p.nth > 1 }

// settles reports whether p follows the commit in which a step of one of these
// kinds was seen to have worked.
func (p point) settles(kinds ...operation.Kind) bool {
	return p.is("after commit", kinds) && strings.HasSuffix(p.name, " "+string(operation.Expected))
}

// begins reports whether p precedes the action of a step of one of these kinds.
func (p point) begins(kinds ...operation.Kind) bool { return p.is("before action", kinds) }

func (p point) is(prefix string, kinds []operation.Kind) bool {
	return strings.HasPrefix(p.name, prefix) && slices.Contains(kinds, p.step())
}

// A trace is the points that one change has passed, in order.
type trace []point

// add appends the instant that a program has reported, and returns it.
func (t *trace) add(from program, report string) point {
	p := point{from, serialID.ReplaceAllString(strings.Join(strings.Fields(report), " "), "$1"), 1}
	for slices.Contains(*t, p) {
		p.nth++
	}
	*t = append(*t, p)
	return p
}

// settled reports whether a step of a kind has been seen to work.
func (t trace) settled(kind operation.Kind) bool {
	return slices.ContainsFunc(t, func(p point) bool { return p.settles(kind) })
}

// unverified reports whether the change has started a server that has not yet
// passed verification.
func (t trace) unverified() bool {
	for _, p := range slices.Backward(t) {
		if p.settles(operation.Verify, operation.Reverify) {
			return false
		}
		if p.begins(operation.Start, operation.Restart) {
			return true
		}
	}
	return false
}
