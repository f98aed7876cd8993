package plugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gar/internal/observe"
)

// A Preflight is what could be learned about a change without running it.
// Only changes that pass have one.
type Preflight struct {
	Status string `json:"status"`
	// Dependents are the unchanged plugins that use a changed one.
	Dependents []string `json:"dependents"`
	Warnings   []string `json:"warnings"`
	// Outside are the databases of the changed plugins that a rollback does not cover.
	Outside []observe.Database `json:"outside_databases"`
}

// Check is CheckUnder, where the server's settings are not known.
func (d Deployment) Check(changes []Change) (Preflight, error) {
	return d.CheckUnder(Loading{}, changes)
}

// CheckUnder refuses changes that would leave a plugin unable to load, or a
// world without its generator. What was already wrong with d is not held
// against them, and the order of the changes does not decide whether they pass.
func (d Deployment) CheckUnder(settings Loading, changes []Change) (Preflight, error) {
	t := transition{before: d, after: d.With(changes), changes: changes, settings: settings}
	result := Preflight{Status: "PASS", Dependents: t.dependents()}
	for _, check := range []func() (warnings []string, _ error){t.checkJars, t.checkNames, t.checkNeeds, t.checkOrder, t.checkWorlds} {
		warnings, err := check()
		if err != nil {
			return Preflight{}, err
		}
		result.Warnings = append(result.Warnings, warnings...)
	}
	return result, nil
}

// A transition is a set of changes, with what comes before and after it.
type transition struct {
	before, after Deployment
	changes       []Change
	settings      Loading
}

// isNew reports whether a, of the deployment after, is a jar that the one before lacks.
func (t transition) isNew(a Artifact) bool {
	old, _ := t.before.Find(a.Plugin())
	return old.SHA256 != a.SHA256
}

func (t transition) dependents() (names []string) {
	for _, c := range t.changes {
		if c.From != nil {
			names = append(names, t.after.Dependents(*c.From)...)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(t.changes, func(c Change) bool { return c.Plugin == IDOf(name) })
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (t transition) checkJars() (warnings []string, _ error) {
	for _, c := range t.changes {
		if c.To == nil {
			continue
		}
		if err := cmp.Or(t.before.Server.CanLoad(*c.To), t.settings.admit(*c.To)); err != nil {
			return nil, err
		}
		warnings = append(warnings, c.To.Cautions()...)
		if c.From != nil && c.From.Descriptor.Name != c.To.Descriptor.Name {
			warnings = append(warnings, fmt.Sprintf("%s spells its name anew, so it will not find its data in plugins/%s", c.To, c.From.Descriptor.Name))
		}
	}
	return warnings, nil
}

// CheckServer refuses a server jar that could not take over from that of d.
func (d Deployment) CheckServer(s Server) (Preflight, error) {
	result := Preflight{Status: "PASS"}
	switch {
	case s.SHA256 == d.Server.SHA256:
		return Preflight{}, refuse("the server already runs this very jar, for Minecraft %s", s.MinecraftVersion)
	case s.Before(d.Server.MinecraftVersion):
		return Preflight{}, refuse("Minecraft %s cannot open worlds that %s has saved", s.MinecraftVersion, d.Server.MinecraftVersion).
			WithHint("to go back, with the worlds as they were: garctl backup list")
	case d.Server.Before(s.MinecraftVersion):
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"Minecraft %s changes the worlds for good: the only way back to %s is the restore point, which loses all play since",
			s.MinecraftVersion, d.Server.MinecraftVersion))
	}
	result.Warnings = append(result.Warnings, "agents can change nothing until the gates have passed for the new jar")
	return result, nil
}

// series joins names as a sentence does.
func series(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
