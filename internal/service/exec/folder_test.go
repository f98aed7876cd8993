package exec

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A tree maps each path to its content, to "-> target" for a link, or to fifo.
type tree map[string]string

const fifo = "(fifo)"

var sum = strings.Repeat("ab", 32)

// plant makes a server's folder beside files that must come through unchanged.
func plant(t *testing.T, server tree) (dir, artifacts string) {
	t.Helper()
	top := t.TempDir()
	around := tree{"outside/homes.jar": "precious", "artifacts/" + sum + ".jar": "new"}
	all := maps.Clone(around)
	for name, content := range server {
		all["server/"+name] = content
	}
	for name, content := range all {
		name = filepath.Join(top, name)
		err := os.MkdirAll(filepath.Dir(name), 0o755)
		switch target, link := strings.CutPrefix(content, "-> "); {
		case link:
			err = errors.Join(err, os.Symlink(target, name))
		case content == fifo:
			err = errors.Join(err, syscall.Mkfifo(name, 0o600))
		default:
			err = errors.Join(err, os.WriteFile(name, []byte(content), 0o600))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() {
		got := survey(t, top)
		maps.DeleteFunc(got, func(name, _ string) bool { return strings.HasPrefix(name, "server/") })
		if diff := cmp.Diff(around, got); diff != "" {
			t.Errorf("changed outside the folder: %s", diff)
		}
	})
	return top + "/server", top + "/artifacts"
}

func survey(t *testing.T, dir string) tree {
	t.Helper()
	found := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
		case entry.Type() == fs.ModeSymlink:
			found[name], err = os.Readlink(filepath.Join(dir, name))
			found[name] = "-> " + found[name]
		case entry.Type() == fs.ModeNamedPipe:
			found[name] = fifo
		default:
			var content []byte
			content, err = os.ReadFile(filepath.Join(dir, name))
			found[name] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestPlacingAJarFollowsNothingAndDropsItsRemappedCopy(t *testing.T) {
	const jar, copies = "plugins/homes.jar", "plugins/.paper-remapped"
	for name, before := range map[string]tree{
		"an old version":       {jar: "old", copies + "/homes.jar": "old"},
		"a link for the jar":   {jar: "-> ../../outside/homes.jar"},
		"a FIFO for the jar":   {jar: fifo},
		"a link for the cache": {copies: "-> ../../outside"},
		"a FIFO for the cache": {copies: fifo},
		"a link for the copy":  {copies + "/homes.jar": "-> ../../../outside"},
	} {
		for hash, want := range map[string]tree{sum: {jar: "new"}, "": {}} {
			dir, artifacts := plant(t, before)
			err := placeJars(dir, artifacts, map[string]string{jar: hash})
			if diff := cmp.Diff(want, survey(t, dir)); err != nil || diff != "" {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

func TestJarsGoOnlyWhereJarsBelong(t *testing.T) {
	before := tree{"plugins/homes.jar": "old", "plugins/Homes/lib.jar": "data", "world/level.dat": "world"}
	dir, artifacts := plant(t, before)
	for name, hash := range map[string]string{
		"../outside/homes.jar": "", "plugins/../../outside/homes.jar": sum, "plugins/..": "", "plugins": "", "world": "",
		"plugins/Homes/lib.jar": "", "plugins/homes.jar": "../outside/homes", "plugins/new.jar": strings.Repeat("0", 64),
	} {
		if err := placeJars(dir, artifacts, map[string]string{name: hash}); err == nil || !maps.Equal(survey(t, dir), before) {
			t.Errorf("%s: %v, leaving %v", name, err, survey(t, dir))
		}
	}
	dir, artifacts = plant(t, tree{"plugins": "-> ../outside"})
	if err := placeJars(dir, artifacts, map[string]string{"plugins/homes.jar": sum}); err == nil {
		t.Error("placed through a link")
	}
}

func TestStartRefusesMountSourcesThatAreNotReal(t *testing.T) {
	for _, before := range []tree{
		{"plugins": "-> ../outside"},
		{"plugins": "-> real", "real/homes.jar": "jar"},
		{"plugins/homes.jar": "-> ../../outside/homes.jar"},
		{"plugins/homes.jar": fifo},
		{"plugins/homes.jar/file": "x"},
	} {
		dir, _ := plant(t, before)
		if _, err := prepare(dir, []string{"plugins/homes.jar"}, "run"); err == nil {
			t.Errorf("%v is accepted", before)
		}
	}
}

func TestStraysAreSetAsideBeforeAStart(t *testing.T) {
	jars := []string{"plugins/homes.jar"}
	for _, c := range []struct{ file, content, stray string }{
		{"plugins/.hidden.jar", "x", "plugins/.hidden.jar"},
		{"plugins/link.jar", "-> ../../outside/homes.jar", "plugins/link.jar"},
		{"plugins/pipe.jar", fifo, "plugins/pipe.jar"},
		{"plugins/update/homes.jar", "x", "plugins/update"},
		{"plugins/update", "-> ../../outside", "plugins/update"},
		{"plugins/" + strings.Repeat("界", 83) + ".jar", "x", "plugins/" + strings.Repeat("界", 83) + ".jar"},
	} {
		dir, _ := plant(t, tree{jars[0]: "jar", "plugins/Homes/lib.jar": "data", c.file: c.content})
		strays, err := prepare(dir, jars, "run")
		if err != nil || !slices.Equal(strays, []string{c.stray}) {
			t.Errorf("%.30s: %q, %v", c.file, strays, err)
			continue
		}
		after := survey(t, dir)
		if again, _ := prepare(dir, jars, "next"); again != nil || len(after) != 3 || after[c.file] != "" || after["plugins/Homes/lib.jar"] != "data" {
			t.Errorf("%.30s leaves %v", c.file, after)
		}
	}
}
