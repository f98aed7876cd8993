package reader

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"gar/internal/appliance"
	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/observe"
	"gar/internal/paper/plugindb"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// maxListed bounds each list of an inventory.
const maxListed = 1024

func (f *folder) databases(_ context.Context, ids []plugin.ID) ([]observe.Database, error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	found, err := plugindb.Find(root, ids)
	for i := range found {
		found[i].File = publicPath(f.dir, found[i].File)
	}
	return found, err
}

// inventory lists what lies where Paper looks for plugins.
func (f *folder) inventory(context.Context, rpc.None) (found observe.Inventory, _ error) {
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return found, err
	}
	defer root.Close()
	for _, name := range namesIn(root, "") {
		switch {
		case strings.HasSuffix(name, ".jar"):
			found.Jars = append(found.Jars, path.Join(appliance.PluginsDir, name))
		case !strings.HasSuffix(name, appliance.StraySuffix) || len(found.Strays) > maxListed:
		case isRegular(root, name):
			found.Strays = append(found.Strays, name)
		default: // Paper's update folder
			for _, inner := range namesIn(root, name) {
				if inner = path.Join(name, inner); isRegular(root, inner) {
					found.Strays = append(found.Strays, inner)
				}
			}
		}
	}
	found.Jars, found.Strays = found.Jars[:min(len(found.Jars), maxListed)], found.Strays[:min(len(found.Strays), maxListed)]
	return found, nil
}

// namesIn returns the names in a directory below plugins/ that can be typed,
// or none if it is no directory.
func namesIn(root *os.Root, dir string) (names []string) {
	entries, _ := hostile.ReadDir(root, path.Join(appliance.PluginsDir, dir))
	for _, entry := range entries {
		if entry.Name() == inert.Line(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	slices.Sort(names)
	return names
}

func isRegular(root *os.Root, name string) bool {
	info, err := root.Lstat(path.Join(appliance.PluginsDir, name))
	return err == nil && info.Mode().IsRegular()
}
