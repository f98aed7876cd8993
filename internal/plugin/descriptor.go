// Package plugin says what a plugin is, which ones a server has, and whether
// a set of them can start together.
package plugin

import (
	"regexp"
	"slices"
	"strings"
)

// An ID is a descriptor's name in lower case. Plugins are known by it, never
// by the name of their file.
type ID string

// IDOf returns the ID of the plugin that a descriptor calls name.
func IDOf(name string) ID { return ID(strings.ToLower(name)) }

var validID = regexp.MustCompile(`^[a-z0-9_.-]{1,128}$`)

// Valid reports whether a plugin could have this ID.
func (id ID) Valid() bool { return validID.MatchString(string(id)) }

// A Descriptor is what a jar says about itself, as Paper would read it.
type Descriptor struct {
	// Format is the file it came from: "plugin.yml" or "paper-plugin.yml".
	Format     string `json:"format"`
	Name       string `json:"name"`
	Version    string `json:"version"`
	Main       string `json:"main"`
	APIVersion string `json:"api_version"`

	// Depend lists the plugins without which this one does not load.
	Depend     []string `json:"depend"`
	SoftDepend []string `json:"softdepend"`
	Provides   []string `json:"provides"`

	// LoadBefore lists the plugins that load after this one. Only
	// paper-plugin.yml has LoadAfter: in plugin.yml, dependencies give the order.
	LoadBefore []string `json:"loadbefore,omitzero"`
	LoadAfter  []string `json:"loadafter,omitzero"`
	// Bootstrap is nil for plugin.yml, and in a record that was made without it.
	Bootstrap *Bootstrap `json:"bootstrap,omitzero"`

	// Libraries and Loader bring in code at start that the jar's hash does
	// not cover.
	Libraries []string `json:"libraries"`
	Loader    string   `json:"loader,omitzero"`

	// JavaRelease is the oldest Java that can load the main class, and the
	// loader and the bootstrapper if there are any.
	JavaRelease int `json:"java_release"`
}

// PaperFormat is the Format of a Paper plugin, as opposed to a Bukkit one.
const PaperFormat = "paper-plugin.yml"

// Bootstrap is a Paper plugin's part in the phase before the server exists.
// Only plugins with a Class take part, and only they meet its dependencies.
type Bootstrap struct {
	Class      string   `json:"class"`
	Depend     []string `json:"depend,omitzero"`
	LoadBefore []string `json:"loadbefore,omitzero"`
	LoadAfter  []string `json:"loadafter,omitzero"`
}

// ID returns the ID of the plugin that d describes.
func (d Descriptor) ID() ID { return IDOf(d.Name) }

// bootstrap returns the part of d in the bootstrap, which may be none.
func (d Descriptor) bootstrap() Bootstrap {
	if d.Bootstrap == nil {
		return Bootstrap{}
	}
	return *d.Bootstrap
}

// mayBootstrap reports whether d has a bootstrapper, or its record does not say.
func (d Descriptor) mayBootstrap() bool {
	return d.Format == PaperFormat && (d.Bootstrap == nil || d.Bootstrap.Class != "")
}

// answersTo reports whether Paper finds d when asked for a plugin by name.
// Unlike a dependency, that ignores case.
func (d Descriptor) answersTo(name string) bool {
	same := func(own string) bool { return strings.EqualFold(own, strings.ReplaceAll(name, " ", "_")) }
	return same(d.Name) || slices.ContainsFunc(d.Provides, same)
}
