//go:build unix

package ctl

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// await returns nil once a read would not block.
func (k *keyboard) await() error {
	for {
		timeout := -1
		if k.limit > 0 {
			left := time.Until(k.last.Add(k.limit))
			if left <= 0 {
				return errIdle
			}
			timeout = int(left.Milliseconds()) + 1
		}
		// Poll passes over a nil file, whose descriptor is -1.
		files := []unix.PollFd{{Fd: int32(k.file.Fd()), Events: unix.POLLIN}, {Fd: int32(k.until.Fd())}}
		switch ready, err := unix.Poll(files, timeout); {
		case err != nil && !errors.Is(err, unix.EINTR):
			return os.NewSyscallError("poll", err)
		case files[1].Revents != 0:
			return io.EOF
		case ready > 0:
			return nil
		}
	}
}
