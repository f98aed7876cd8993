package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// A cgroup is a path below the root of the unified hierarchy. It is how a lab
// knows its processes, whatever they fork.
type cgroup string

const cgroupMount = "/sys/fs/cgroup"

func (l *Lab) cgroup() cgroup        { return cgroup("gar-lab." + l.name) }
func (l *Lab) helperCgroup() cgroup  { return l.cgroup() + "/helpers" }
func (l *Lab) machineCgroup() cgroup { return l.cgroup() + "/machine" }

func (c cgroup) dir() string {
	var stat unix.Statfs_t
	if unix.Statfs(cgroupMount, &stat) == nil && stat.Type == unix.CGROUP2_SUPER_MAGIC {
		return filepath.Join(cgroupMount, string(c))
	}
	return filepath.Join(cgroupMount, "unified", string(c))
}

// start creates the cgroup and starts cmd in it, in a session of its own.
func (c cgroup) start(cmd *exec.Cmd) error {
	if err := os.MkdirAll(c.dir(), 0o755); err != nil {
		return fmt.Errorf("a lab needs the cgroup v2 hierarchy: %w", err)
	}
	dir, err := os.Open(c.dir())
	if err != nil {
		return err
	}
	defer dir.Close()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid = true
	cmd.SysProcAttr.UseCgroupFD = true
	cmd.SysProcAttr.CgroupFD = int(dir.Fd())
	return cmd.Start()
}

// kill sends SIGKILL to every process in the cgroup and below it.
func (c cgroup) kill() error {
	return os.WriteFile(filepath.Join(c.dir(), "cgroup.kill"), []byte("1"), 0)
}

// destroy kills the cgroup's processes, waits for them, and removes it. A
// cgroup that does not exist is no error.
func (c cgroup) destroy(ctx context.Context) error {
	err := poll(ctx, func() (bool, error) {
		if err := c.kill(); err != nil {
			return false, err
		}
		events, err := os.ReadFile(filepath.Join(c.dir(), "cgroup.events"))
		return bytes.Contains(events, []byte("populated 0")), err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("empty cgroup %s: %w", c, err)
	}
	// On a hybrid host, systemd-nspawn mirrors its cgroups in the legacy hierarchy.
	return errors.Join(removeDirs(c.dir()), removeDirs(filepath.Join(cgroupMount, "systemd", string(c))))
}

// removeDirs removes a tree of cgroups, whose files cannot be unlinked.
func removeDirs(root string) error {
	var dirs []string
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			dirs = append(dirs, path)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, dir := range slices.Backward(dirs) {
		if err := os.Remove(dir); err != nil {
			return err
		}
	}
	return nil
}
