package jar

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gar/internal/inert"
	"gar/internal/paper/snakeyaml"
	"gar/internal/plugin"
)

const (
	bukkitFormat = "plugin.yml"
	paperFormat  = plugin.PaperFormat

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
	dialect, read := snakeyaml.Bukkit, readBukkit
	if format == paperFormat {
		dialect, read = snakeyaml.Configurate, readPaper
	}
	root, err := dialect.Parse(text)
	if err != nil {
		return plugin.Descriptor{}, err
	}
	r := reader{root: root}
	d := read(&r)
	d.Format, d.Version = format, inert.Clip(d.Version, maxVersion)
	return d, r.err
}

// A reader takes values from a descriptor and remembers its first fault, after
// which the values mean nothing.
type reader struct {
	root snakeyaml.Mapping
	err  error
}

func (r *reader) refuse(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
}

func (r *reader) require(keys ...string) {
	for _, key := range keys {
		if r.root[key] == nil {
			r.refuse("%s is not defined", key)
		}
	}
}

// name returns name, if a plugin may have it.
func (r *reader) name(name string) string {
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

// short returns texts, which key gave, inert and never nil. A list that is too
// long is refused and not cut, which would hide a dependency.
func (r *reader) short(key string, texts []string) []string {
	if len(texts) > maxList {
		r.refuse("%s has more than %d entries", key, maxList)
		return nil
	}
	clipped := make([]string, len(texts))
	for i, text := range texts {
		clipped[i] = inert.Clip(text, maxText)
	}
	return clipped
}

// mapping returns value, which key gave, or nil if there is none.
func (r *reader) mapping(key string, value any) snakeyaml.Mapping {
	m, ok := value.(snakeyaml.Mapping)
	if !ok && value != nil {
		r.refuse("%s must be a mapping", key)
	}
	return m
}
