package jar

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gar/internal/plugin"
)

var (
	serverPackages = []string{"net.minecraft.", "org.bukkit.", "io.papermc.paper."}

	apiVersion = regexp.MustCompile(`^(\d{1,9})\.(\d{1,9})(?:\.\d{1,9})?$`)
	// oldestPaperAPI is the first version that had paper-plugin.yml.
	oldestPaperAPI = []int{1, 19}
)

// paper reads what is particular to paper-plugin.yml.
func (r *reader) paper(d *plugin.Descriptor) {
	d.Main = r.class("main", r.required("main"), serverPackages...)
	d.Loader = r.class("loader", r.optional("loader"), serverPackages...)
	r.class("bootstrapper", r.optional("bootstrapper"), serverPackages...)
	d.APIVersion = r.paperAPIVersion()
	d.Provides = r.list("provides", asList(r.root["provides"]))
	d.Libraries = []string{}

	var hard, soft []any
	required := r.dependencies()
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if required[name] {
			hard = append(hard, name)
		} else {
			soft = append(soft, name)
		}
	}
	d.Depend, d.SoftDepend = r.list("dependencies", hard), r.list("dependencies", soft)
}

func (r *reader) paperAPIVersion() string {
	version := r.required("api-version")
	parts := apiVersion.FindStringSubmatch(version)
	if parts == nil {
		r.refuse("api-version %s is not a version such as 1.21", quote(version))
		return ""
	}
	major, _ := strconv.Atoi(parts[1])
	minor, _ := strconv.Atoi(parts[2])
	if slices.Compare([]int{major, minor}, oldestPaperAPI) < 0 {
		r.refuse("api-version %s is older than 1.19", version)
	}
	return version
}

// dependencies says, for each plugin that is named, whether it is required at
// bootstrap or in the server.
func (r *reader) dependencies() map[string]bool {
	required := map[string]bool{}
	add := func(name string, settings mapping, byDefault bool) {
		required[name] = required[name] || r.flag(settings["required"], byDefault)
	}

	// The first form of the file had lists, and other defaults.
	legacy, isLegacy := r.root["dependencies"].([]any)
	for _, item := range slices.Concat(legacy, asList(r.root["load-before"]), asList(r.root["load-after"])) {
		settings := r.mapping("each dependency", item)
		if settings["name"] == nil {
			r.refuse("a dependency has no name")
		}
		add(javaString(settings["name"]), settings, false)
	}
	if isLegacy {
		return required
	}

	for phase, plugins := range r.mapping("dependencies", r.root["dependencies"]) {
		if !strings.EqualFold(phase, "server") && !strings.EqualFold(phase, "bootstrap") {
			continue
		}
		for name, settings := range r.mapping("dependencies."+phase, plugins) {
			add(name, r.mapping("each dependency", settings), true)
		}
	}
	return required
}

func (r *reader) flag(value any, byDefault bool) bool {
	switch strings.ToLower(javaString(value)) {
	case "null":
		return byDefault
	case "true", "t", "yes", "y", "1":
		return true
	case "false", "f", "no", "n", "0":
		return false
	}
	r.refuse("required must be true or false")
	return false
}
