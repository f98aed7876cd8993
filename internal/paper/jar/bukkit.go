package jar

import (
	"regexp"
	"slices"
	"strings"

	"gar/internal/inert"
	"gar/internal/paper/snakeyaml"
	"gar/internal/plugin"
)

// A bukkitReader reads plugin.yml, where any value serves as text, and only a
// list as a list.
type bukkitReader struct{ *reader }

func readBukkit(from *reader) plugin.Descriptor {
	r := bukkitReader{from}
	r.require("name", "version", "main")
	d := plugin.Descriptor{
		Name:       r.name(r.text("name")),
		Version:    r.text("version"),
		Main:       r.class("main", r.text("main"), "org.bukkit."),
		APIVersion: inert.Clip(r.text("api-version"), maxVersion),
		Depend:     r.pluginNames("depend"),
		SoftDepend: r.pluginNames("softdepend"),
		Provides:   r.pluginNames("provides"),
		Libraries:  r.short("libraries", r.list("libraries")),
		Loader:     r.class("paper-plugin-loader", r.text("paper-plugin-loader")),
	}
	if before := r.pluginNames("loadbefore"); len(before) > 0 {
		d.LoadBefore = before
	}
	if strings.EqualFold(r.text("paper-skip-libraries"), "true") {
		d.Libraries = []string{}
	}
	r.checkRest()
	return d
}

var nonWord = regexp.MustCompile(`\W`)

// checkRest reads what is not reported, but makes Paper refuse a plugin that
// gets it wrong. A wrong permission is only logged.
func (r bukkitReader) checkRest() {
	r.list("authors")
	r.list("contributors")
	r.mapping("permissions", r.root["permissions"])
	commands := r.mapping("commands", r.root["commands"])
	for _, name := range commands.Keys() {
		if r.mapping("the command "+quote(name), commands[name])[snakeyaml.NullKey] != nil || name == snakeyaml.NullKey {
			r.refuse("commands has a key that is null")
		}
	}
	if load := r.root["load"]; load != nil {
		text, _ := load.(string)
		if text = strings.ToUpper(nonWord.ReplaceAllString(text, "")); text != "STARTUP" && text != "POSTWORLD" {
			r.refuse("load must be STARTUP or POSTWORLD")
		}
	}
	awareness, _ := r.root["awareness"].([]any)
	for _, item := range awareness {
		if _, ok := item.(snakeyaml.Awareness); !ok {
			r.refuse("awareness may list only tags such as !@UTF8")
		}
	}
	for _, key := range []string{"paper-plugin-loader", "paper-skip-libraries"} {
		if value, present := r.root[key]; present && value == nil {
			r.refuse("%s has no value", key)
		}
	}
}

func (r bukkitReader) text(key string) string {
	if r.root[key] == nil {
		return ""
	}
	return snakeyaml.String(r.root[key])
}

func (r bukkitReader) list(key string) (texts []string) {
	items, ok := r.root[key].([]any)
	switch {
	case !ok && r.root[key] != nil:
		r.refuse("%s must be a list", key)
	case slices.Contains(items, nil):
		r.refuse("%s has an empty entry", key)
	}
	for _, item := range items {
		texts = append(texts, snakeyaml.String(item))
	}
	return texts
}

func (r bukkitReader) pluginNames(key string) []string {
	names := r.list(key)
	for i, name := range names {
		names[i] = strings.ReplaceAll(name, " ", "_")
	}
	return r.short(key, names)
}
