package jar

import (
	"regexp"
	"strings"

	"gar/internal/inert"
	"gar/internal/plugin"
)

var nonWord = regexp.MustCompile(`\W`)

// bukkit reads what is particular to plugin.yml.
func (r *reader) bukkit(d *plugin.Descriptor) {
	d.Main = r.class("main", r.required("main"), "org.bukkit.")
	d.APIVersion = inert.Clip(r.optional("api-version"), maxVersion)
	d.Depend = r.pluginNames("depend")
	d.SoftDepend = r.pluginNames("softdepend")
	d.Provides = r.pluginNames("provides")
	d.Loader = r.class("paper-plugin-loader", r.optional("paper-plugin-loader"))
	d.Libraries = r.list("libraries", r.root["libraries"])
	if strings.EqualFold(r.optional("paper-skip-libraries"), "true") {
		d.Libraries = []string{}
	}

	// Nothing below is reported, but Paper refuses a plugin that gets it wrong.
	r.pluginNames("loadbefore")
	r.list("authors", r.root["authors"])
	r.list("contributors", r.root["contributors"])
	r.mapping("permissions", r.root["permissions"])
	for _, command := range r.mapping("commands", r.root["commands"]) {
		r.mapping("each of commands", command)
	}
	load := strings.ToUpper(nonWord.ReplaceAllString(r.optional("load"), ""))
	if r.root["load"] != nil && load != "STARTUP" && load != "POSTWORLD" {
		r.refuse("load must be STARTUP or POSTWORLD")
	}
}

func (r *reader) pluginNames(key string) []string {
	names := r.list(key, r.root[key])
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, " ", "_")
	}
	return names
}
