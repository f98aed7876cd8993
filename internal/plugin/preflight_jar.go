package plugin

import (
	"fmt"
	"slices"
	"strings"

	"gar/internal/appliance"
	"gar/internal/inert"
)

// maxDisclosed bounds, in bytes, the libraries that one warning names, so that
// the warnings of a whole change set fit in one answer.
const maxDisclosed = 2000

// CanLoad refuses a jar that s would not load, whatever else is installed. If
// the version of s is not known, the jar's api-version is not held against it.
func (s Server) CanLoad(a Artifact) error {
	d := a.Descriptor
	api, ok := ParseAPIVersion(d.APIVersion)
	switch {
	case d.JavaRelease > appliance.JavaRelease:
		return refuse("%s is built for Java %d, and the appliance runs Java %d", a, d.JavaRelease, appliance.JavaRelease).
			WithHint("use a version of %s that is built for Java %d or older", d.Name, appliance.JavaRelease)
	case slices.Contains(slices.Concat(d.Depend, d.SoftDepend, d.LoadBefore, d.Provides), d.Name):
		return refuse("%s names itself as a plugin that it uses, precedes or provides, which stops Paper from starting", a)
	case s.MinecraftVersion == "":
	case !ok:
		return refuse("%s has api-version %q, which is not two or three numbers", a, d.APIVersion)
	case s.Before(api):
		return refuse("%s needs Minecraft %s, and the server runs %s", a, api, s.MinecraftVersion).
			WithHint("use an older version of %s, or have the server updated first", d.Name)
	case a.isBundled():
		return refuse("Paper bundles spark, and would not load %s", a).WithHint("use the bundled one: its command is spark")
	}
	return nil
}

// isBundled reports whether Paper passes over a, because it has its own copy.
func (a Artifact) isBundled() bool {
	return a.Descriptor.Name == "spark" && a.Descriptor.Main == "me.lucko.spark.bukkit.BukkitSparkPlugin"
}

// Cautions returns what the owner should know before a runs.
func (a Artifact) Cautions() (warnings []string) {
	d := a.Descriptor
	if len(d.Libraries) > 0 {
		warnings = append(warnings, fmt.Sprintf("%s downloads code at start, which its hash does not cover: %s, and all that those depend on",
			a, inert.Clip(strings.Join(d.Libraries, ", "), maxDisclosed)))
	}
	if d.Loader != "" {
		warnings = append(warnings, fmt.Sprintf("%s may download any code at start, which its hash does not cover: its loader %s decides", a, d.Loader))
	}
	switch api, ok := ParseAPIVersion(d.APIVersion); {
	case !ok:
		warnings = append(warnings, fmt.Sprintf("%s has api-version %q, which no server will accept", a, d.APIVersion))
	case api == "":
		warnings = append(warnings, fmt.Sprintf("%s has no api-version, so Paper treats it as made for Minecraft 1.12, and starts more slowly", a))
	}
	return warnings
}

// checkNames refuses a new jar whose name another plugin provides, or the
// reverse: Paper then drops one of the two as a duplicate.
func (t transition) checkNames() (warnings []string, _ error) {
	plugins := t.after.withGuard()
	for i, p := range plugins {
		for _, name := range p.Descriptor.Provides {
			for j, other := range plugins {
				switch {
				case i == j || !other.Descriptor.answersTo(name) || !t.isNew(p) && !t.isNew(other):
				case other.Plugin() == IDOf(name):
					return nil, refuse("%s provides %s, so Paper would refuse the plugin of that name as a duplicate", p, name).
						WithHint("keep only one of %s and %s: a removal can be part of the same change", p.Descriptor.Name, other.Descriptor.Name)
				case i < j && len(warnings) < maxNamed:
					warnings = append(warnings, fmt.Sprintf("%s and %s both provide %s, and Paper picks either", p, other, name))
				}
			}
		}
	}
	return warnings, nil
}

// withGuard returns the plugins that Paper finds: those of d, and GARGuard.
func (d Deployment) withGuard() []Artifact {
	return append(slices.Clone(d.Plugins), Artifact{Descriptor: Descriptor{Name: appliance.GuardName}})
}
