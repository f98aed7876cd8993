package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// attachLoop returns a loop device for the part of file that info describes.
// The kernel detaches it once it is neither open nor mounted.
func attachLoop(file *os.File, info unix.LoopInfo64) (*os.File, error) {
	control, err := os.Open("/dev/loop-control")
	if err != nil {
		return nil, err
	}
	defer control.Close()
	info.Flags |= unix.LO_FLAGS_AUTOCLEAR
	for {
		n, err := unix.IoctlRetInt(int(control.Fd()), unix.LOOP_CTL_GET_FREE)
		if err != nil {
			return nil, fmt.Errorf("find a free loop device: %w", err)
		}
		device, err := os.OpenFile(fmt.Sprintf("/dev/loop%d", n), os.O_RDWR, 0)
		if err != nil {
			return nil, err
		}
		err = unix.IoctlLoopConfigure(int(device.Fd()), &unix.LoopConfig{Fd: uint32(file.Fd()), Info: info})
		if err == nil {
			return device, nil
		}
		_ = device.Close()
		if !errors.Is(err, unix.EBUSY) { // another process took it first
			return nil, fmt.Errorf("attach %s: %w", device.Name(), err)
		}
	}
}

// waitLoopsDetached waits until no loop device is backed by a file in dir.
func waitLoopsDetached(ctx context.Context, dir string) error {
	err := poll(ctx, func() (bool, error) {
		devices, err := filepath.Glob("/sys/block/loop*/loop/backing_file")
		return !slices.ContainsFunc(devices, func(path string) bool {
			backing, _ := os.ReadFile(path)
			return strings.HasPrefix(string(backing), dir+"/")
		}), err
	})
	if err != nil {
		return fmt.Errorf("a loop device in %s is still in use (see losetup --list): %w", dir, err)
	}
	return nil
}
