package job

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/evidence"
	"gar/internal/rpc"
)

// immutableFlag is FS_IMMUTABLE_FL, which chattr calls "i".
const immutableFlag = 0x10

// Seal answers one request to make the evidence log's full segments immutable.
// It reads no file, and makes none mutable but to delete it.
func Seal(ctx context.Context) error {
	mux := rpc.NewMux(appliance.CoreUID)
	api.SealEvidence.Handle(mux, func(_ context.Context, req api.SealSegments) (rpc.None, error) {
		return rpc.None{}, seal(appliance.EvidenceDir, req)
	})
	return daemon.RunOnce(ctx, mux.ServeOne)
}

// seal goes from the oldest, so that a crash leaves no gap. It never touches the last.
func seal(dir string, req api.SealSegments) error {
	numbers, err := evidence.SegmentNumbers(dir)
	if err != nil {
		return err
	}
	for _, n := range numbers[:max(len(numbers)-1, 0)] {
		path := filepath.Join(dir, evidence.Segment{Number: n}.Name())
		if n < req.First {
			err = removeSealed(path)
		} else if n < req.Active {
			err = setImmutable(path, true)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// removeSealed deletes a file, even an immutable one.
func removeSealed(path string) error {
	if err := os.Remove(path); !errors.Is(err, unix.EPERM) {
		return err
	}
	if err := setImmutable(path, false); err != nil {
		return err
	}
	return os.Remove(path)
}

func setImmutable(path string, on bool) error {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	flags, err := unix.IoctlGetUint32(int(f.Fd()), unix.FS_IOC_GETFLAGS)
	if err == nil && on != (flags&immutableFlag != 0) {
		err = unix.IoctlSetPointerInt(int(f.Fd()), unix.FS_IOC_SETFLAGS, int(flags^immutableFlag))
	}
	if err != nil {
		err = &fs.PathError{Op: "chattr", Path: path, Err: err}
	}
	return errors.Join(err, f.Close())
}
