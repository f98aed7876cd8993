package plugin

import (
	"cmp"
	"slices"

	"gar/internal/appliance"
)

// An Artifact is a plugin jar that the appliance holds, named by its content.
type Artifact struct {
	SHA256     string     `json:"sha256"`
	Size       int64      `json:"size"`
	Descriptor Descriptor `json:"descriptor"`
	// Source says where the jar came from, in words for the owner.
	Source  string `json:"source"`
	Trusted bool   `json:"owner_trust_confirmed"`
}

// ID returns the name by which agents refer to a.
func (a Artifact) ID() string { return "artifact-" + a.SHA256[:32] }

// Plugin returns the plugin of which a is a version.
func (a Artifact) Plugin() ID { return a.Descriptor.ID() }

// File returns the name that a has in the plugins folder. Every version of a
// plugin gets the same one, so that a single rename replaces it.
func (a Artifact) File() string { return string(a.Plugin()) + ".jar" }

// Path returns where a is installed, within the server's folder.
func (a Artifact) Path() string { return appliance.PluginsDir + "/" + a.File() }

func (a Artifact) String() string { return a.Descriptor.Name + " " + a.Descriptor.Version }

// AnswersTo reports whether Paper finds a when asked for a plugin by name.
func (a Artifact) AnswersTo(name string) bool { return a.Descriptor.answersTo(name) }

// A Server is the pinned server jar.
type Server struct {
	SHA256           string `json:"sha256"`
	MinecraftVersion string `json:"minecraft_version"`
	// Mojang is the jar that this one patches as it starts, if there is one.
	Mojang Download `json:"mojang_jar,omitzero"`
}

// A Deployment is everything that the journal says should run.
type Deployment struct {
	// Generation rises with every change that is kept. It is zero until a
	// server is installed.
	Generation uint64 `json:"generation,string"`
	// Folder is the UUID of the subvolume that is the server's folder.
	Folder  string     `json:"folder"`
	Server  Server     `json:"server"`
	Plugins []Artifact `json:"plugins"`
}

// Find returns the installed version of a plugin.
func (d Deployment) Find(id ID) (Artifact, bool) {
	i := slices.IndexFunc(d.Plugins, func(a Artifact) bool { return a.Plugin() == id })
	if i < 0 {
		return Artifact{}, false
	}
	return d.Plugins[i], true
}

// Holds reports whether this very jar is installed.
func (d Deployment) Holds(a Artifact) bool {
	return slices.ContainsFunc(d.Plugins, func(p Artifact) bool { return p.SHA256 == a.SHA256 })
}

// Brings reports whether changes put this very jar in place.
func Brings(changes []Change, a Artifact) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.To != nil && c.To.SHA256 == a.SHA256 })
}

// Dependents returns the names of the installed plugins that use a.
func (d Deployment) Dependents(a Artifact) []string {
	var names []string
	for _, p := range d.Plugins {
		uses := slices.Concat(p.Descriptor.Depend, p.Descriptor.SoftDepend)
		if p.Plugin() != a.Plugin() && slices.ContainsFunc(uses, a.Descriptor.satisfies) {
			names = append(names, p.Descriptor.Name)
		}
	}
	return names
}

// Lacks returns the names of the plugins that a cannot load without, and that d does not have.
func (d Deployment) Lacks(a Artifact) []string {
	return slices.DeleteFunc(slices.Clone(a.Descriptor.Depend), func(name string) bool { return len(d.providers(name)) > 0 })
}

// With returns the generation that follows from making changes to d.
func (d Deployment) With(changes []Change) Deployment {
	d.Generation++
	d.Plugins = slices.Clone(d.Plugins)
	for _, c := range changes {
		d.Plugins = slices.DeleteFunc(d.Plugins, func(a Artifact) bool { return a.Plugin() == c.Plugin })
		if c.To != nil {
			d.Plugins = append(d.Plugins, *c.To)
		}
	}
	slices.SortFunc(d.Plugins, func(a, b Artifact) int { return cmp.Compare(a.Plugin(), b.Plugin()) })
	return d
}

// satisfies reports whether d meets a dependency on name. Paper compares
// names exactly.
func (d Descriptor) satisfies(name string) bool {
	return d.Name == name || slices.Contains(d.Provides, name)
}
