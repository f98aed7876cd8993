package jar

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gar/internal/inert"
	"gar/internal/plugin"
)

const (
	bukkitFormat = "plugin.yml"
	paperFormat  = "paper-plugin.yml"

	maxName    = 64
	maxVersion = 128
	maxText    = 256 // any other string
	maxList    = 256
)

var (
	validName     = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	reservedNames = []string{"bukkit", "minecraft", "mojang", "spigot", "paper"}
)

// parseDescriptor fills in all of a descriptor but its Java release.
func parseDescriptor(format string, text []byte) (plugin.Descriptor, error) {
	read := (*reader).bukkit
	if format == paperFormat {
		read = (*reader).paper
		text = bytes.ToValidUTF8(text, []byte("\uFFFD")) // Only plugin.yml is decoded strictly.
	}
	root, err := parseYAML(text)
	if err != nil {
		return plugin.Descriptor{}, err
	}
	r := reader{root: root}
	d := plugin.Descriptor{
		Format:  format,
		Name:    r.name(),
		Version: inert.Clip(r.required("version"), maxVersion),
	}
	read(&r, &d)
	return d, r.err
}

// A reader takes values from a descriptor and remembers its first fault, after
// which the values mean nothing.
type reader struct {
	root mapping
	err  error
}

func (r *reader) refuse(format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
}

func (r *reader) optional(key string) string {
	if r.root[key] == nil {
		return ""
	}
	return javaString(r.root[key])
}

func (r *reader) required(key string) string {
	if r.root[key] == nil {
		r.refuse("%s is not defined", key)
	}
	return r.optional(key)
}

func (r *reader) name() string {
	name := r.required("name")
	switch {
	case len(name) > maxName:
		r.refuse("the name %s is longer than %d characters", quote(name), maxName)
	case !validName.MatchString(name):
		r.refuse("Paper refuses the name %s: it may hold only letters, digits, '_', '.' and '-'", quote(name))
	case slices.Contains(reservedNames, strings.ToLower(name)):
		r.refuse("Paper reserves the name %s", quote(name))
	case strings.Trim(name, ".") == "":
		r.refuse("the name %s is only dots, so it cannot name the plugin's data folder", quote(name))
	}
	return name
}

// class returns name, which key gave, if it may name a class of a plugin.
// It is never altered, since it must be the class that Paper loads.
func (r *reader) class(key, name string, reserved ...string) string {
	if name != inert.Clip(name, maxText) {
		r.refuse("%s is not the name of a class", key)
	}
	for _, prefix := range reserved {
		if strings.HasPrefix(name, prefix) {
			r.refuse("%s may not be under %s", key, strings.TrimSuffix(prefix, "."))
		}
	}
	return name
}

// list returns the items of value, which key gave. A list that is too long is
// refused and not cut, which would hide a dependency.
func (r *reader) list(key string, value any) []string {
	items, ok := value.([]any)
	switch {
	case !ok && value != nil:
		r.refuse("%s must be a list", key)
	case len(items) > maxList:
		r.refuse("%s has more than %d entries", key, maxList)
	case slices.Contains(items, nil):
		r.refuse("%s has an empty entry", key)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = inert.Clip(javaString(item), maxText)
	}
	return texts
}

// mapping returns value, which key gave, or nil if there is none.
func (r *reader) mapping(key string, value any) mapping {
	m, ok := value.(mapping)
	if !ok && value != nil {
		r.refuse("%s must be a mapping", key)
	}
	return m
}
