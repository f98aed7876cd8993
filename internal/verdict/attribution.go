// Package verdict draws conclusions from observations: which jars run,
// whether a start is good, and whether a stop was clean.
package verdict

import (
	"path"
	"slices"

	"gar/internal/appliance"
	"gar/internal/observe"
	"gar/internal/plugin"
)

// An Attribution says how firmly an effect is tied to its supposed cause.
type Attribution string

// The attributions.
const (
	// Correlated means that independent observers agree.
	Correlated Attribution = "CORRELATED"
	// Remapped means that the server runs its own rewritten copy of the right
	// jar. It passes, but rests on an index that the server wrote.
	Remapped     Attribution = "REMAPPED"
	Unattributed Attribution = "UNATTRIBUTED"
	Conflicting  Attribution = "CONFLICTING"
)

// A Plugin is one plugin as the journal, GARGuard and the kernel see it.
type Plugin struct {
	ID      plugin.ID `json:"plugin_id"`
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Enabled bool      `json:"enabled"`
	// SHA256 is the hash of the jar that should run. It is empty for a plugin
	// that the appliance did not install.
	SHA256      string      `json:"sha256"`
	Attribution Attribution `json:"source_attribution"`
}

// Attribute returns the installed plugins followed by any others that are
// loaded, GARGuard aside. A plugin is tied to its jar only if the file that
// GARGuard names is one that the kernel shows open, with the journal's hash.
func Attribute(d plugin.Deployment, loaded []observe.GuardPlugin, open []observe.OpenJar) []Plugin {
	var plugins []Plugin
	for _, a := range d.Plugins {
		p := Plugin{
			ID: a.Plugin(), Name: a.Descriptor.Name, Version: a.Descriptor.Version,
			SHA256: a.SHA256, Attribution: Unattributed,
		}
		if i := slices.IndexFunc(loaded, func(g observe.GuardPlugin) bool { return plugin.IDOf(g.Name) == p.ID }); i >= 0 {
			p.Enabled = loaded[i].Enabled
			p.Attribution = tie(a, loaded[i].CodeSource, open)
		}
		plugins = append(plugins, p)
	}
	for _, g := range loaded {
		id := plugin.IDOf(g.Name)
		if _, installed := d.Find(id); !installed && g.Name != appliance.GuardName {
			plugins = append(plugins, Plugin{
				ID: id, Name: g.Name, Version: g.Version, Enabled: g.Enabled, Attribution: Unattributed,
			})
		}
	}
	return plugins
}

func tie(a plugin.Artifact, codeSource string, open []observe.OpenJar) Attribution {
	remapped := path.Join(appliance.ServerMount, appliance.RemappedDir, a.File())
	result := Unattributed
	for _, jar := range open {
		switch {
		case jar.Path != codeSource:
		case jar.SHA256 == a.SHA256:
			result = Correlated
		case jar.Path != remapped:
			return Conflicting
		case slices.Contains(jar.RemappedFrom, a.SHA256):
			// Paper writes the index late, so a copy that is not in it is
			// unexplained, and no worse.
			result = Remapped
		}
	}
	return result
}
