package jar

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gar/internal/inert"
	"gar/internal/paper/snakeyaml"
	"gar/internal/plugin"
)

// oldestPaperAPI is the first version that had paper-plugin.yml.
const oldestPaperAPI = "1.19"

// The last is spelled as in Paper.
var serverPackages = []string{"net.minecraft.", "org.bukkit.", "io.papermc.paper.", "com.destroystokoyo.paper."}

// A paperReader reads paper-plugin.yml as Configurate does: a list of one
// serves as a scalar, a scalar as a list of one, and a null as nothing at all.
type paperReader struct{ *reader }

func readPaper(from *reader) plugin.Descriptor {
	r := paperReader{from}
	r.require("name", "version", "main", "api-version")
	class := func(key string) string { return r.class(key, r.text(key, r.root[key]), serverPackages...) }
	d := plugin.Descriptor{
		Name:       r.name(r.text("name", r.root["name"])),
		Version:    r.text("version", r.root["version"]),
		Main:       class("main"),
		APIVersion: r.apiVersion(),
		Provides:   r.short("provides", r.list("provides")),
		Libraries:  []string{},
		Loader:     class("loader"),
		Bootstrap:  &plugin.Bootstrap{Class: class("bootstrapper")},
	}
	r.dependencies(&d)

	// Nothing below is reported, but Paper refuses a plugin that gets it wrong.
	for _, key := range []string{"description", "website", "prefix", "author", "load", "defaultPerm"} {
		r.text(key, r.root[key])
	}
	r.list("authors")
	r.list("contributors")
	r.flag(r.root, "has-open-classloader", false)
	permissions := r.mapping("permissions", r.root["permissions"])
	for _, name := range permissions.Keys() {
		r.permission(name, permissions[name])
	}
	return d
}

func (r paperReader) apiVersion() string {
	text := r.text("api-version", r.root["api-version"])
	switch version, ok := plugin.ParseAPIVersion(text); {
	case !ok || version == "":
		r.refuse("api-version %s is not a version such as 1.21", quote(text))
	case text == "1.2":
		r.refuse("api-version is 1.2, which is older than %s: without quotes, Paper reads 1.20 as that number", oldestPaperAPI)
	case plugin.CompareVersions(version, oldestPaperAPI) < 0:
		r.refuse("api-version %s is older than %s", version, oldestPaperAPI)
	}
	return inert.Clip(text, maxVersion)
}

var (
	notInDefault       = regexp.MustCompile(`[^a-z!]`)
	permissionDefaults = strings.Fields("true false op isop operator isoperator admin isadmin !op notop !operator notoperator !admin notadmin")
)

func (r paperReader) permission(name string, value any) {
	settings := r.mapping("the permission "+quote(name), value)
	if given := settings["default"]; given != nil {
		if !slices.Contains(permissionDefaults, notInDefault.ReplaceAllString(strings.ToLower(snakeyaml.String(given)), "")) {
			r.refuse("the default of the permission %s must be true, false, op or not op", quote(name))
		}
	}
	if _, isList := settings["children"].([]any); isList {
		return
	}
	children := r.mapping("children of the permission "+quote(name), settings["children"])
	for _, child := range children.Keys() {
		if _, isFlag := children[child].(bool); !isFlag {
			r.permission(child, children[child])
		}
	}
}

// text returns value, which key gave, if it is a scalar.
func (r paperReader) text(key string, value any) string {
	if list, ok := value.([]any); ok && len(list) == 1 {
		value = list[0]
	}
	switch value.(type) {
	case nil:
	case string, bool:
		return snakeyaml.String(value)
	default:
		r.refuse("%s must be text, not a list or a mapping", key)
	}
	return ""
}

func (r paperReader) list(key string) (texts []string) {
	for _, item := range snakeyaml.List(r.root[key]) {
		if text := r.text("each of "+key, item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (r paperReader) flag(settings snakeyaml.Mapping, key string, byDefault bool) bool {
	if settings[key] == nil {
		return byDefault
	}
	text := strings.ToLower(r.text(key, settings[key]))
	if n, err := strconv.Atoi(text); err == nil {
		return n != 0
	}
	switch text {
	case "true", "t", "yes", "y":
		return true
	case "false", "f", "no", "n":
	default:
		r.refuse("%s must be true or false", key)
	}
	return false
}
