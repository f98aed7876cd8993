package bukkit

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"gar/internal/plugin"
)

func TestSettingsSayWhatPluginsMustBe(t *testing.T) {
	managed := func(name, world string) plugin.Generator {
		return plugin.Generator{Plugin: name, World: world, File: multiverseFile, Manager: multiverse}
	}
	for name, c := range map[string]struct {
		bukkit, multiverse string
		want               plugin.Loading
	}{
		"nothing set": {"settings: {minimum-api: none}\nworlds:\n", "# no worlds\n", plugin.Loading{MinimumAPI: "none"}},
		"bukkit.yml as Notepad saves it": {
			"\uFEFF# caf\xe9\r\nsettings:\r\n  minimum-api: 1.20\r\nworlds:\r\n  \"sk\\ey\": &a\r\n    generator: Void:flat\r\n    biome-provider: Climate\r\n  世界: *a\r\n", "",
			plugin.Loading{MinimumAPI: "1.20", Generators: []plugin.Generator{
				{Plugin: "Void", World: "sky", File: bukkitFile}, {Plugin: "Climate", World: "sky", File: bukkitFile},
				{Plugin: "Void", World: "世界", File: bukkitFile}, {Plugin: "Climate", World: "世界", File: bukkitFile},
			}},
		},
		"Multiverse 4": {
			"", "worlds:\n  plots:\n    ==: MVWorld\n    generator: Plots\n  world:\n    ==: MVWorld\n    generator: 'null'\n",
			plugin.Loading{Generators: []plugin.Generator{managed("Plots", "plots")}},
		},
		"Multiverse 5": {
			"", "a[dot]b: {generator: 'Void:x', biome: '@single:plains'}\nworlds: {generator: '', biome: Climate}\n",
			plugin.Loading{Generators: []plugin.Generator{managed("Void", "a.b"), managed("Climate", "worlds")}},
		},
		"not YAML": {"worlds: [", "a: &a [*a]", plugin.Loading{Unread: []string{bukkitFile, multiverseFile}}},
	} {
		dir := t.TempDir()
		if err := os.CopyFS(dir, fstest.MapFS{bukkitFile: {Data: []byte(c.bukkit)}, multiverseFile: {Data: []byte(c.multiverse)}}); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(c.want, Loading(dir)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestFIFOIsUnreadAndAnAbsentFileIsNot(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(filepath.Join(dir, bukkitFile), 0o600); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(plugin.Loading{Unread: []string{bukkitFile}}, Loading(dir)); diff != "" {
		t.Error(diff)
	}
}
