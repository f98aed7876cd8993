package plugin

import (
	"fmt"
	"slices"
)

// Loading is what the server's settings ask of its plugins.
type Loading struct {
	// MinimumAPI is bukkit.yml's settings.minimum-api.
	MinimumAPI string      `json:"minimum_api"`
	Generators []Generator `json:"generators"`
	// Unread are the files that should have had a say, and could not be read.
	Unread []string `json:"unread"`
}

// A Generator is a plugin that makes the terrain or the biomes of a world.
type Generator struct {
	Plugin string `json:"plugin"`
	World  string `json:"world"`
	// File is where that is set.
	File string `json:"file"`
	// Manager is the plugin that loads the world, or empty if Paper does.
	Manager ID `json:"manager"`
}

// admit refuses a jar that is older than the settings allow. Paper holds only
// plugin.yml to that, and counts no api-version as the oldest.
func (l Loading) admit(a Artifact) error {
	minimum, _ := ParseAPIVersion(l.MinimumAPI)
	api, _ := ParseAPIVersion(a.Descriptor.APIVersion)
	if a.Descriptor.Format == PaperFormat || CompareVersions(api, minimum) >= 0 {
		return nil
	}
	has := "api-version " + api
	if api == "" {
		has = "no api-version"
	}
	return refuse("%s has %s, and bukkit.yml's minimum-api is %s", a, has, minimum).
		WithHint("use a newer version of it, or have the owner lower settings.minimum-api: garctl files edit bukkit.yml")
}

// KeepsWorlds is the part of CheckUnder that play can overturn: a world can be
// made after a change was proposed.
func (d Deployment) KeepsWorlds(settings Loading, changes []Change) error {
	_, err := transition{before: d, after: d.With(changes), changes: changes, settings: settings}.checkWorlds()
	return err
}

// checkWorlds refuses to take a world's generator away. Paper would start all
// the same, and fill the world with ordinary terrain that no rollback removes
// once players are back.
func (t transition) checkWorlds() (warnings []string, _ error) {
	for _, c := range t.changes {
		if c.From == nil {
			continue
		}
		var lost, kept []Generator
		for _, g := range t.settings.Generators {
			_, managed := t.after.Find(g.Manager)
			switch {
			case !c.From.Descriptor.answersTo(g.Plugin) || g.Manager != "" && !managed:
			case slices.ContainsFunc(t.after.Plugins, func(a Artifact) bool { return a.Descriptor.answersTo(g.Plugin) }):
				kept = append(kept, g)
			default:
				lost = append(lost, g)
			}
		}
		if lost != nil {
			return nil, refuse("%s generates %s: without it, new chunks there would be ordinary terrain, for good", c.From, worlds(lost)).
				WithHint("keep it, or have the owner first take it out of that file: garctl files edit %s", lost[0].File)
		}
		if kept != nil {
			warnings = append(warnings, fmt.Sprintf("%s generates %s: after this change, new chunks there may not match the old", c.From, worlds(kept)))
		}
	}
	if len(t.settings.Unread) > 0 && len(t.changes) > 0 {
		warnings = append(warnings, series(t.settings.Unread)+" could not be read, so nothing shows whether a world needs a changed plugin as its generator")
	}
	return warnings, nil
}

func worlds(generators []Generator) string {
	var names []string
	for _, g := range generators[:min(len(generators), maxNamed)] {
		names = append(names, fmt.Sprintf("the world %q (%s)", g.World, g.File))
	}
	if more := len(generators) - maxNamed; more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return series(names)
}
