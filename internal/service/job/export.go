package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/archive"
	"gar/internal/daemon"
	"gar/internal/disk"
	"gar/internal/durable"
	"gar/internal/fault"
	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/migration"
	"gar/internal/paper/level"
	"gar/internal/paper/properties"
	"gar/internal/rpc"
	"gar/internal/verdict"
)

// Export answers one request to pack the server into the outbox.
func Export(ctx context.Context) error {
	ex := exporter{site: appliance.Live(), outbox: appliance.OutboxDir, marks: appliance.ExportMarks}
	mux := rpc.NewMux(appliance.CoreUID)
	api.JobExport.Handle(mux, ex.run)
	api.JobExportStopped.Handle(mux.Only(appliance.OwnerUID), ex.forOwner)
	return daemon.RunOnce(ctx, mux.ServeOne)
}

type exporter struct {
	site          appliance.Site
	outbox, marks string
}

// forOwner exports without gar-core, and leaves that a mark to record later.
func (ex exporter) forOwner(ctx context.Context, file string) (api.Export, error) {
	out, err := ex.run(ctx, api.ExportOrder{File: file, Floor: verdict.DataFloor})
	if err == nil {
		ex.mark(file)
	}
	return out, err
}

func (ex exporter) mark(name string) {
	if err := cmp.Or(os.WriteFile(filepath.Join(ex.marks, name), nil, 0o644), durable.SyncDir(ex.marks)); err != nil {
		slog.Error("the evidence may lack this export", "mark", name, "error", err)
	}
}

// run gives the archive its name only once it is whole and checked.
func (ex exporter) run(ctx context.Context, order api.ExportOrder) (api.Export, error) {
	out := api.Export{File: order.File}
	format, err := archive.FormatOf(order.File)
	if err := cmp.Or(err, ex.checkName(order.File)); err != nil {
		return out, err
	}
	root, err := ex.open(order.Point)
	if err != nil {
		return out, err
	}
	defer root.Close()
	if err := idle(root); err != nil {
		return out, err
	}
	out.Size, err = ex.deliver(order.File, func(part *os.File) error {
		room := disk.Allowance{Dir: ex.outbox, Floor: order.Floor}
		listing, err := archive.Packer{
			Options: archive.Options{Omit: migration.StaysBehind, LeftOut: out.LeftOut.Add, Take: room.Take, Progress: progress(ctx, "packing")},
			Format:  format, Replace: forAnyHost(root),
		}.Pack(ctx, root, part)
		if err := cmp.Or(idle(root), err); err != nil {
			return fmt.Errorf("%s: %w", order.File, err)
		}
		out.Files, out.Bytes = listing.Files, listing.Bytes
		return nil
	})
	return out, err
}

// deliver has write fill a new file in the outbox, which gets its name only if that succeeds.
func (ex exporter) deliver(file string, write func(*os.File) error) (size int64, _ error) {
	part, err := os.CreateTemp(ex.outbox, "."+file+".*.part")
	if err != nil {
		return 0, err
	}
	defer os.Remove(part.Name())
	defer part.Close()
	if err := write(part); err != nil {
		return 0, err
	}
	info, err := part.Stat()
	if err := cmp.Or(err, part.Chmod(0o644), part.Sync()); err != nil {
		return 0, err
	}
	if err := unix.Renameat2(unix.AT_FDCWD, part.Name(), unix.AT_FDCWD, filepath.Join(ex.outbox, file), unix.RENAME_NOREPLACE); err != nil {
		return 0, cmp.Or(ex.checkName(file), os.NewSyscallError("rename", err))
	}
	return info.Size(), durable.SyncDir(ex.outbox)
}

func (ex exporter) checkName(file string) error {
	if file != inert.Clip(file, 200) || strings.ContainsAny(file, `/\*`) || strings.HasPrefix(file, ".") {
		return fault.New(fault.InvalidRequest, "%q cannot be a name in the outbox", inert.Clip(file, 100)).WithHint("give a name alone, with no folder")
	}
	if _, err := os.Lstat(filepath.Join(ex.outbox, file)); err == nil {
		return fault.New(fault.InvalidRequest, "the outbox already has %s", file).WithHint("give another name, or delete that file over SFTP")
	}
	return nil
}

// open returns a restore point, or for no name the server's own folder.
func (ex exporter) open(point string) (_ *os.Root, err error) {
	dir := ex.site.Dir
	if point != "" {
		if dir, err = ex.site.Point(point); err != nil {
			return nil, err
		}
	}
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.NotFound, "there is no server to export")
	}
	return root, err
}

// idle returns nil unless a server runs in root.
func idle(root *os.Root) error {
	locked, err := level.Locked(root)
	if locked && err == nil {
		return fault.New(fault.TargetBusy, "the server is running, and no snapshot of it can be taken now").WithHint("first: garctl server stop")
	}
	return err
}

// forAnyHost returns the settings with the game's usual port, if the server has
// written into them the one that it has behind the gate.
func forAnyHost(root *os.Root) map[string][]byte {
	text, _ := hostile.ReadFile(root.Name(), migration.Properties, maxSettings) // what cannot be understood goes as it is
	settings, err := properties.Parse(text)
	if err != nil {
		return nil
	}
	if port, _ := settings.Get(migration.PortKey); port != strconv.Itoa(appliance.ServerPort) {
		return nil
	}
	return map[string][]byte{migration.Properties: settings.With(map[string]string{migration.PortKey: strconv.Itoa(appliance.GamePort)})}
}
