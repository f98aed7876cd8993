package reader

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/observe"
	"gar/internal/rpc"
)

const (
	maxRoster  = 32 << 20
	namesShown = 10
)

func offerPoints(mux rpc.Mux, site appliance.Site) {
	api.ReadWorlds.Handle(mux, inPoint(site, func(_ context.Context, dir string) ([]string, error) { return worldsIn(dir) }))
	api.ReadPointJars.Handle(mux, inPoint(site, jarsIn))
	api.ReadRosters.Handle(mux, inPoint(site, func(_ context.Context, dir string) ([]observe.RosterChange, error) {
		return rosterChanges(site.Dir, dir), nil
	}))
}

// inPoint makes a method that takes a restore point's name of one that takes its path.
func inPoint[Out any](site appliance.Site, f func(context.Context, string) (Out, error)) func(context.Context, string) (Out, error) {
	return func(ctx context.Context, name string) (out Out, _ error) {
		dir, err := site.Point(name)
		if err != nil {
			return out, err
		}
		return f(ctx, dir)
	}
}

func jarsIn(ctx context.Context, dir string) (map[string]string, error) {
	f := &folder{dir: dir}
	found, err := f.inventory(ctx, rpc.None{})
	if err != nil {
		return nil, err
	}
	seen, err := f.observe(ctx, append(found.Jars, appliance.ServerJar))
	return seen.Jars, err
}

// worldsIn returns the paths of a folder's worlds, at its top or in a world
// container, and of the dimensions that Minecraft 26 keeps within a world.
func worldsIn(dir string) (worlds []string, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	isWorld := func(dir string) bool {
		return slices.ContainsFunc([]string{"level.dat", "session.lock"}, func(name string) bool {
			_, err := root.Lstat(path.Join(dir, name))
			return err == nil
		})
	}
	for _, top := range dirsIn(root, ".") {
		if isWorld(top) {
			worlds = append(worlds, top)
		} else if top != appliance.PluginsDir {
			worlds = append(worlds, slices.DeleteFunc(dirsIn(root, top), func(dir string) bool { return !isWorld(dir) })...)
		}
	}
	for _, world := range worlds {
		for _, namespace := range dirsIn(root, path.Join(world, "dimensions")) {
			if len(worlds) < maxListed {
				worlds = append(worlds, dirsIn(root, namespace)...)
			}
		}
	}
	slices.Sort(worlds)
	return worlds[:min(len(worlds), maxListed)], nil
}

// dirsIn returns the paths of the directories in dir, links aside.
func dirsIn(root *os.Root, dir string) (dirs []string) {
	entries, _ := hostile.ReadDir(root, dir) // it may be none
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() == inert.Line(entry.Name()) && len(dirs) < maxListed {
			dirs = append(dirs, path.Join(dir, entry.Name()))
		}
	}
	return dirs
}

func rosterChanges(live, point string) (changes []observe.RosterChange) {
	for _, r := range []struct{ title, file string }{
		{"the list of operators", "ops.json"},
		{"the whitelist", "whitelist.json"},
		{"the list of banned players", "banned-players.json"},
		{"the list of banned addresses", "banned-ips.json"},
	} {
		change := observe.RosterChange{Roster: r.title, Unreadable: true}
		now, nowErr := rosterNames(live, r.file)
		if then, err := rosterNames(point, r.file); err == nil && nowErr == nil {
			change = observe.RosterChange{Roster: r.title, Back: onlyIn(then, now), Gone: onlyIn(now, then)}
		}
		changes = append(changes, change)
	}
	return changes
}

// rosterNames returns the names on a list, by what identifies them: players can rename themselves.
func rosterNames(dir, name string) (map[string]string, error) {
	file, err := hostile.ReadFile(dir, name, maxRoster)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(file) == 0 {
		return nil, nil
	}
	var entries []struct {
		UUID string `json:"uuid"`
		Name string `json:"name"`
		IP   string `json:"ip"`
	}
	if err == nil {
		err = json.Unmarshal(file, &entries)
	}
	names := map[string]string{}
	for _, e := range entries {
		names[cmp.Or(e.UUID, e.IP, e.Name)] = inert.Clip(cmp.Or(e.Name, e.IP, e.UUID), 45)
	}
	return names, err
}

func onlyIn(these, others map[string]string) observe.Names {
	these = maps.Clone(these)
	for id := range others {
		delete(these, id)
	}
	names := slices.Sorted(maps.Values(these))
	return observe.Names{First: names[:min(len(names), namesShown)], Count: len(names)}
}
