package campaign

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"gar/internal/operation"
)

// A scenario is a change of the fixture plugin, greeter.
type scenario string

const (
	// goodChange goes from 1.0.0 to 1.1.0, or back.
	goodChange scenario = "change"
	// rollback goes to 2.0.0, which migrates its data and fails.
	rollback scenario = "rollback"
)

// A blow is a way to crash.
type blow string

const (
	killCore     blow = "kill " + blow(core)
	killExecutor blow = "kill " + blow(executor)
	cutPower     blow = "cut the power"
)

// approval stands for the step of the points that precede the first step.
const approval operation.Kind = "approval"

// A trial is one run of a scenario, with a blow at a point. With no blow it
// only traces the scenario.
type trial struct {
	scenario scenario
	blow     blow
	at       point
	// step is the one that was under way at that point.
	step operation.Kind
}

func (t trial) String() string {
	if t.blow == "" {
		return fmt.Sprintf("%s, undisturbed", t.scenario)
	}
	return fmt.Sprintf("%s, %s at %s", t.scenario, t.blow, t.at)
}

// trials returns a trial for each point of a scenario and each blow that suits it.
func trials(s scenario, points trace, blows func(point) []blow) (all []trial) {
	step := approval
	for _, p := range slices.DeleteFunc(slices.Clone(points), point.onlooking) {
		step = cmp.Or(p.step(), step)
		for _, b := range blows(p) {
			all = append(all, trial{s, b, p, step})
		}
	}
	return all
}

// kills gives each program its own points. gar-core also dies at those of
// gar-exec, which leaves it an action that is still under way.
func kills(p point) []blow {
	if p.program == executor {
		return []blow{killExecutor, killCore}
	}
	return []blow{killCore}
}

func powerCuts(point) []blow { return []blow{cutPower} }

// sample returns n trials that depend on the seed alone: not on the order in
// which points were traced, nor on any incidental point.
func sample(all []trial, n int, seed uint64) []trial {
	rank := func(t trial) []byte {
		sum := sha256.Sum256(fmt.Append(nil, seed, t.String()))
		return sum[:]
	}
	ranked := slices.DeleteFunc(slices.Clone(all), func(t trial) bool { return t.at.incidental() })
	slices.SortFunc(ranked, func(a, b trial) int { return bytes.Compare(rank(a), rank(b)) })
	return ranked[:min(n, len(ranked))]
}

// spread is sample, but takes from each step in turn, the busiest first.
func spread(all []trial, n int, seed uint64) (chosen []trial) {
	byStep := map[operation.Kind][]trial{}
	ranked := sample(all, len(all), seed)
	for _, t := range ranked {
		byStep[t.step] = append(byStep[t.step], t)
	}
	steps := slices.SortedFunc(maps.Keys(byStep), func(a, b operation.Kind) int {
		return cmp.Or(cmp.Compare(len(byStep[b]), len(byStep[a])), cmp.Compare(a, b))
	})
	for round := 0; len(chosen) < len(ranked); round++ {
		for _, step := range steps {
			if round < len(byStep[step]) {
				chosen = append(chosen, byStep[step][round])
			}
		}
	}
	return chosen[:min(n, len(chosen))]
}
