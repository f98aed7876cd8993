package host

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"gar/internal/observe"
	"gar/internal/rpc"
	"gar/internal/wired"
)

// synchronised exists once systemd-timesyncd has set the clock.
const synchronised = "/run/systemd/timesync/synchronized"

func memory(context.Context, rpc.None) (uint64, error) {
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	return info.Totalram * uint64(info.Unit), err
}

func spareMemory(context.Context, rpc.None) (uint64, error) {
	procs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	info, err := procs.Meminfo()
	if err != nil {
		return 0, err
	}
	return *info.MemAvailableBytes, nil
}

func machine(ctx context.Context, _ rpc.None) (observe.Machine, error) {
	bytes, memoryErr := memory(ctx, rpc.None{})
	_, unsynchronised := os.Stat(synchronised)
	links, err := wired.Links()
	return observe.Machine{Links: links, ClockSynchronised: unsynchronised == nil, MemoryBytes: bytes}, errors.Join(memoryErr, err)
}

func failedUnits(ctx context.Context, _ rpc.None) (names []string, _ error) {
	table, err := exec.CommandContext(ctx, "systemctl", "list-units", "--failed", "--plain", "--no-legend").Output()
	for row := range strings.Lines(string(table)) {
		name, _, _ := strings.Cut(row, " ")
		names = append(names, name)
	}
	return names, err
}
