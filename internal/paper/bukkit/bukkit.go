// Package bukkit finds what a server's settings ask of its plugins: the oldest
// API that may load, and the plugins that generate its worlds.
package bukkit

import (
	"errors"
	"io/fs"
	"strings"

	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/paper/snakeyaml"
	"gar/internal/plugin"
)

const (
	bukkitFile     = "bukkit.yml"
	multiverseFile = "plugins/Multiverse-Core/worlds.yml"

	multiverse plugin.ID = "multiverse-core"

	maxText       = 128
	maxGenerators = 2000 // in one file
)

// Loading reads the settings in a server's folder, which is hostile. Every
// string that it returns is inert and short.
func Loading(dir string) (l plugin.Loading) {
	read := func(file string) snakeyaml.Mapping {
		text, err := hostile.ReadFile(dir, file, snakeyaml.MaxSize)
		var root snakeyaml.Mapping
		if err == nil {
			// Plugins write these in the system's encoding, and Bukkit reads them leniently.
			root, err = snakeyaml.Bukkit.Parse([]byte(strings.ToValidUTF8(string(text), "\uFFFD")))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, snakeyaml.ErrEmpty) {
			l.Unread = append(l.Unread, file)
		}
		return root
	}
	add := func(worlds snakeyaml.Mapping, like plugin.Generator, keys ...string) {
		found := generators(worlds, like, keys)
		if len(found) > maxGenerators {
			found, l.Unread = found[:maxGenerators], append(l.Unread, like.File)
		}
		l.Generators = append(l.Generators, found...)
	}

	root := read(bukkitFile)
	l.MinimumAPI = word(section(root, "settings")["minimum-api"])
	add(section(root, "worlds"), plugin.Generator{File: bukkitFile}, "generator", "biome-provider")

	// Until version 5, Multiverse kept its worlds under a key.
	root = read(multiverseFile)
	if old := section(root, "worlds"); old != nil && len(root) == 1 && old["generator"] == nil {
		root = old
	}
	add(root, plugin.Generator{File: multiverseFile, Manager: multiverse}, "generator", "biome")
	return l
}

// generators returns the plugins that the keys of each world name, as PLUGIN or PLUGIN:ID.
func generators(worlds snakeyaml.Mapping, like plugin.Generator, keys []string) (found []plugin.Generator) {
	for _, world := range worlds.Keys() {
		g := like
		g.World = word(strings.ReplaceAll(world, "[dot]", "."))
		for _, key := range keys {
			name, _, _ := strings.Cut(word(section(worlds, world)[key]), ":")
			// Multiverse writes "null" for none, and starts its own with an @.
			if name != "" && name != "null" && name[0] != '@' && name != g.Plugin {
				g.Plugin = name
				found = append(found, g)
			}
		}
	}
	return found
}

func section(m snakeyaml.Mapping, key string) snakeyaml.Mapping {
	inner, _ := m[key].(snakeyaml.Mapping)
	return inner
}

func word(value any) string {
	text, _ := value.(string)
	return inert.Clip(text, maxText)
}
