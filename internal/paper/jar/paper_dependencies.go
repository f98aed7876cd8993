package jar

import (
	"maps"
	"slices"
	"strings"

	"gar/internal/paper/snakeyaml"
	"gar/internal/plugin"
)

// A dependency is an entry of paper-plugin.yml's dependencies.
type dependency struct {
	required, joinsClasspath bool
	// load says when the other plugin loads: "BEFORE" this one, or "AFTER".
	load string
}

// A phase holds the dependencies of the bootstrap, or of the server, by name.
type phase map[string]dependency

func (p phase) where(holds func(dependency) bool) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if holds(p[name]) {
			names = append(names, name)
		}
	}
	return names
}

func (r paperReader) dependencies(d *plugin.Descriptor) {
	server, bootstrap, ok := legacyPhases(r.root)
	if !ok {
		server, bootstrap = r.phases()
	}
	if d.Bootstrap.Class == "" {
		bootstrap = nil // Paper never looks at them.
	}
	names := func(p phase, holds func(dependency) bool) []string {
		if found := p.where(holds); found != nil {
			return r.short("dependencies", found)
		}
		return nil
	}
	required := func(dep dependency) bool { return dep.required }
	earlier := func(dep dependency) bool { return dep.load == "BEFORE" }
	later := func(dep dependency) bool { return dep.load == "AFTER" }
	d.LoadAfter, d.LoadBefore = names(server, earlier), names(server, later)
	d.Bootstrap.LoadAfter, d.Bootstrap.LoadBefore = names(bootstrap, earlier), names(bootstrap, later)
	d.Bootstrap.Depend = names(bootstrap, required)

	both := phase{}
	for _, p := range []phase{server, bootstrap} {
		for name, dep := range p {
			both[name] = dependency{required: dep.required || both[name].required}
		}
		if self, named := p[d.Name]; named && !self.joinsClasspath && self.load != "BEFORE" && self.load != "AFTER" {
			delete(both, d.Name) // the one harmless way for a plugin to name itself
		}
	}
	d.Depend = r.short("dependencies", both.where(required))
	d.SoftDepend = r.short("dependencies", both.where(func(dep dependency) bool { return !dep.required }))
}

// phases reads the present form. Paper passes over what is not a mapping.
func (r paperReader) phases() (server, bootstrap phase) {
	server, bootstrap = phase{}, phase{}
	sections, _ := r.root["dependencies"].(snakeyaml.Mapping)
	for _, key := range sections.Keys() {
		p := map[string]phase{"server": server, "bootstrap": bootstrap}[strings.ToLower(key)]
		if p == nil && sections[key] != nil {
			r.refuse("dependencies may hold only server and bootstrap, not %s", quote(key))
			continue
		}
		plugins, _ := sections[key].(snakeyaml.Mapping)
		for _, name := range plugins.Keys() {
			switch plugins[name].(type) {
			case nil:
				continue
			case []any:
				r.refuse("the dependency %s must be a mapping", quote(name))
			}
			settings, _ := plugins[name].(snakeyaml.Mapping)
			p[name] = dependency{
				required:       r.flag(settings, "required", true),
				joinsClasspath: r.flag(settings, "join-classpath", true),
				load:           strings.ToUpper(r.text("load", settings["load"])),
			}
		}
	}
	return server, bootstrap
}

// legacyPhases reads the first form of the file, which had lists and other
// defaults. Paper tries it first, and at any fault in it takes the present form.
func legacyPhases(root snakeyaml.Mapping) (server, bootstrap phase, ok bool) {
	r := paperReader{&reader{root: root}}
	server, bootstrap = phase{}, phase{}
	for _, key := range []string{"load-after", "load-before", "dependencies"} {
		for _, item := range snakeyaml.List(root[key]) {
			if item == nil {
				continue
			}
			settings := r.mapping(key, item)
			if settings["name"] == nil {
				return nil, nil, false
			}
			p, name := server, r.text("name", settings["name"])
			if r.flag(settings, "bootstrap", false) {
				p = bootstrap
			}
			dep := p[name]
			switch key {
			case "load-after":
				dep.load = "BEFORE"
			case "load-before":
				dep.load = "AFTER"
			default:
				dep.required, dep.joinsClasspath = r.flag(settings, "required", false) || dep.required, true
			}
			p[name] = dep
		}
	}
	return server, bootstrap, r.err == nil && root["server"] == nil && root["bootstrap"] == nil
}
