package job

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/disk"
	"gar/internal/durable"
	"gar/internal/evidence"
	"gar/internal/rpc"
	"gar/internal/verdict"
)

// Salvage answers one request to move what gar-core has given up to the outbox.
func Salvage(ctx context.Context) error {
	mux := rpc.NewMux(appliance.CoreUID)
	api.Salvage.Handle(mux, func(context.Context, rpc.None) ([]string, error) {
		return salvage(appliance.AsideDir, appliance.OutboxDir)
	})
	return daemon.RunOnce(ctx, mux.ServeOne)
}

// salvage empties aside only once every copy is on disk. The signing key of an
// evidence log that has ended is destroyed, not copied.
func salvage(aside, outbox string) (names []string, _ error) {
	var copied []string
	err := fs.WalkDir(os.DirFS(aside), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == evidence.PrivateKeyFile {
			return err
		}
		if err := roomFor(entry, outbox); err != nil {
			return err
		}
		flat := strings.ReplaceAll(name, "/", "-")
		names, copied = append(names, flat), append(copied, filepath.Join(aside, name))
		return durable.CopyFile(filepath.Join(aside, name), filepath.Join(outbox, flat), os.Getuid())
	})
	if err != nil {
		return nil, err
	}
	for _, path := range copied {
		if err := removeSealed(path); err != nil {
			return names, err
		}
	}
	entries, err := os.ReadDir(aside)
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(filepath.Join(aside, entry.Name())))
	}
	return names, errors.Join(err, durable.SyncDir(aside))
}

// roomFor keeps a copy from taking the room that a running server needs.
func roomFor(file fs.DirEntry, outbox string) error {
	info, infoErr := file.Info()
	room, err := disk.Room(outbox)
	if err := errors.Join(infoErr, err); err != nil {
		return err
	}
	return verdict.DataRoom(room, uint64(info.Size())+2*verdict.DataFloor, "a copy of "+file.Name())
}
