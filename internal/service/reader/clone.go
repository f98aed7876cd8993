package reader

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
)

// Limits on what is read of a clone.
const (
	maxKeptLog   = 256 << 10
	maxDiffDepth = 32
	maxDiffTime  = 30 * time.Second
)

func offerClone(mux rpc.Mux, site appliance.Site) {
	api.ReadLastLines.Handle(mux, func(_ context.Context, run observe.Process) ([]string, error) { return lastLines(site.Dir, run) })
	api.ReadPluginFiles.Handle(mux, func(ctx context.Context, req api.PluginFiles) (rehearsal.Files, error) {
		point, err := site.Point(req.Point)
		if err != nil {
			return rehearsal.Files{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, maxDiffTime)
		defer cancel()
		return pluginFiles(ctx, point, site.Dir, req.Plugins), nil
	})
}

// lastLines returns nothing of a log that was last written before the run began.
func lastLines(dir string, run observe.Process) ([]string, error) {
	file, info, err := openLog(dir)
	if err != nil {
		return nil, unlessAbsent(err)
	}
	defer file.Close()
	if info.ModTime().Before(run.Started) {
		return nil, nil
	}
	out, err := linesAfter(file, max(info.Size()-maxKeptLog, 0))
	return out.Lines, err
}

// A differ walks plugins/ before and after a change. It follows no link, and
// gives no error, which could hold a file's name.
type differ struct {
	comparer
	roots   [2]*os.Root
	plugins []plugin.ID
	files   rehearsal.Files
}

// pluginFiles says which files below plugins/ differ between a folder and a later
// state of it, apart from the jars and what the server makes of them.
func pluginFiles(ctx context.Context, before, after string, plugins []plugin.ID) rehearsal.Files {
	d := &differ{plugins: plugins}
	err := inBoth([2]string{before, after}, os.OpenRoot, func(roots [2]*os.Root) error {
		d.roots = roots
		return d.walk(ctx, appliance.PluginsDir, [2]bool{true, true})
	})
	d.files.Complete = err == nil
	return d.files
}

// walk compares a directory, on the sides where it is one.
func (d *differ) walk(ctx context.Context, dir string, isDir [2]bool) (failure error) {
	if strings.Count(dir, "/") > maxDiffDepth {
		return syscall.ELOOP
	}
	var names []string
	for side, root := range d.roots {
		if !isDir[side] {
			continue
		}
		entries, err := hostile.ReadDir(root, dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			names = append(names, path.Join(dir, entry.Name()))
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if name != appliance.RemappedDir && (dir != appliance.PluginsDir || path.Ext(name) != ".jar") {
			failure = cmp.Or(failure, d.visit(ctx, name, isDir))
		}
	}
	return failure
}

func (d *differ) visit(ctx context.Context, name string, inDir [2]bool) error {
	var (
		files [2]fs.FileInfo // nil where it is a directory, or nothing
		isDir [2]bool
	)
	for side, root := range d.roots {
		if !inDir[side] {
			continue
		}
		switch info, err := root.Lstat(name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case info.IsDir():
			isDir[side] = true
		default:
			files[side] = info
		}
	}
	switch before, after := files[0], files[1]; {
	case before == nil && after != nil:
		d.note(name, rehearsal.Added)
	case before != nil && after == nil:
		d.note(name, rehearsal.Removed)
	case before != nil && !untouched(before, after):
		// Many plugins write their settings out again at each start.
		if same, err := d.entry(ctx, d.roots, "", name); err != nil {
			return err
		} else if !same {
			d.note(name, rehearsal.Modified)
		}
	}
	if isDir == [2]bool{} {
		return nil
	}
	return d.walk(ctx, name, isDir)
}

// untouched reports whether a file is still the one in the snapshot, without
// reading it. A snapshot keeps inodes and ctimes, and every write advances ctime.
func untouched(before, after fs.FileInfo) bool {
	a, b := before.Sys().(*syscall.Stat_t), after.Sys().(*syscall.Stat_t)
	return a.Ino == b.Ino && a.Ctim == b.Ctim
}

func (d *differ) note(name string, fate rehearsal.Fate) {
	name = strings.TrimPrefix(name, appliance.PluginsDir+"/")
	folder, _, _ := strings.Cut(name, "/")
	owner := plugin.IDOf(folder)
	if !slices.Contains(d.plugins, owner) {
		owner = ""
	}
	d.files.Note(owner, rehearsal.File{Path: inert.Clip(name, maxName), Fate: fate})
}
