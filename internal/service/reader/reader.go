// Package reader is the half of gar-host that reads what the server wrote. It
// has the server's uid and no capability, so a flaw in its parsers gains a
// plugin nothing. It lives outside the server's PID namespace, where no plugin
// can signal or trace it.
package reader

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/prometheus/procfs"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/daemon"
	"gar/internal/hostile"
	"gar/internal/inert"
	"gar/internal/observe"
	"gar/internal/paper/ping"
	"gar/internal/rpc"
)

// Limits on GARGuard's snapshot.
const (
	snapshotFormat = 1
	maxSnapshot    = 256 << 10
	maxPlugins     = 512
	maxRules       = 256
	maxName        = 128
)

const pingTimeout = 3 * time.Second

// Live answers gar-core about the owner's server until ctx ends.
func Live(ctx context.Context) error { return run(ctx, appliance.Live()) }

// Clone returns Live for a clone, to be run within the clone's network namespace.
func Clone(site appliance.Site) func(context.Context) error {
	return func(ctx context.Context) error { return run(ctx, site) }
}

func run(ctx context.Context, site appliance.Site) error {
	folder := &folder{dir: site.Dir}
	log := &log{dir: site.Dir}

	mux := rpc.NewMux(appliance.CoreUID)
	api.ReadGuard.Handle(mux, func(context.Context, rpc.None) (observe.Heartbeat, error) {
		return heartbeat(site.GuardDir)
	})
	api.ReadPing.Handle(mux, func(ctx context.Context, _ rpc.None) (observe.Ping, error) {
		return askPing(ctx, site.Address)
	})
	api.ReadCompare.Handle(mux, func(ctx context.Context, name string) (observe.Comparison, error) {
		point, err := site.Point(name)
		if err != nil {
			return observe.Comparison{}, err
		}
		return compare(ctx, site.Dir, point)
	})
	offerPoints(mux, site)
	api.ReadDatabases.Handle(mux, folder.databases)
	api.ReadLoading.Handle(mux, folder.loading)
	api.ReadInventory.Handle(mux, folder.inventory)
	api.ReadUsage.Handle(mux, usage)
	api.ReadConnections.Handle(mux, connections)
	api.ReadFolder.Handle(mux, folder.observe)
	api.ReadOpenJars.Handle(mux, folder.openJars)
	api.ReadLog.Handle(mux, log.observe)
	api.ReadPreviousRun.Handle(mux, log.before)
	if site.Gated() {
		output := output{recent: recentFile, dir: site.Dir}
		api.ReadOutput.Handle(mux, output.read)
		api.ReadReply.Handle(mux, replies{output, log}.read)
		api.ReadValue.Handle(mux, readings{dir: site.Dir, guardDir: site.GuardDir, private: &log.private}.take)
	} else {
		offerClone(mux, site)
	}
	return daemon.Service{Sockets: daemon.Sockets{"reader": mux.Serve}, Work: log.follow}.Run(ctx)
}

func heartbeat(dir string) (observe.Heartbeat, error) {
	file, err := hostile.ReadFile(dir, "snapshot.json", maxSnapshot)
	if err != nil {
		return observe.Heartbeat{}, fmt.Errorf("GARGuard has no snapshot: %w", err)
	}
	var s observe.Snapshot
	if json.Unmarshal(file, &s, json.RejectUnknownMembers(true)) != nil ||
		s.Format != snapshotFormat || len(s.Plugins) > maxPlugins || len(s.World.GameRules) > maxRules || s.Players < 0 {
		// The parser's own message would quote the file.
		return observe.Heartbeat{}, fmt.Errorf("GARGuard's snapshot is not in format %d", snapshotFormat)
	}
	texts := []*string{&s.State, &s.Server.Name, &s.Server.Version, &s.Server.MinecraftVersion, &s.World.Difficulty}
	for i := range s.Plugins {
		texts = append(texts, &s.Plugins[i].Name, &s.Plugins[i].Version)
	}
	for _, text := range texts {
		*text = inert.Clip(*text, maxName)
	}
	age := clock.Monotonic() - time.Duration(s.MonotonicNS)
	return observe.Heartbeat{Snapshot: s, AgeMS: age.Milliseconds()}, nil
}

func askPing(ctx context.Context, address string) (observe.Ping, error) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	status, err := ping.Ask(ctx, address)
	return observe.Ping{Version: publicVersion(status.Version), Protocol: status.Protocol}, err
}

func usage(_ context.Context, p observe.Process) (observe.Usage, error) {
	procs, err := procfs.NewDefaultFS()
	if err != nil {
		return observe.Usage{}, err
	}
	proc, err := procs.Proc(p.PID)
	if err != nil {
		return observe.Usage{}, err
	}
	memory, err := procs.Meminfo()
	if err != nil {
		return observe.Usage{}, err
	}
	stat, err := proc.Stat()
	return observe.Usage{CPUSeconds: stat.CPUTime(), MemoryBytes: stat.ResidentMemory(), AvailableBytes: *memory.MemAvailableBytes}, err
}
