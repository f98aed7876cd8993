// Package host is the half of gar-host that observes containerd, nftables and
// the data volume. It holds capabilities, so it reads nothing that the server
// wrote, and it offers no action.
package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/btrfs"
	"gar/internal/container"
	"gar/internal/daemon"
	"gar/internal/disk"
	"gar/internal/firewall"
	"gar/internal/gates"
	"gar/internal/observe"
	"gar/internal/rpc"
	"gar/internal/verdict"
)

// An observer looks at one site.
type observer struct {
	site    appliance.Site
	runtime *container.Runtime
	table   *firewall.Table
}

// Run answers gar-core until ctx ends.
func Run(ctx context.Context) error {
	mux, table := rpc.NewMux(appliance.CoreUID), new(firewall.Table)
	for _, site := range append(appliance.Clones(), appliance.Live()) {
		runtime, err := container.Connect(site)
		if err != nil {
			return err
		}
		defer runtime.Close()
		observer{site, runtime, table}.offer(mux.At(site.Name))
	}
	return daemon.Service{Sockets: daemon.Sockets{"host": mux.Serve}}.Run(ctx)
}

func (o observer) offer(mux rpc.Mux) {
	api.HostShipped.Handle(mux, shipped)
	api.HostMachine.Handle(mux, machine)
	api.HostMemory.Handle(mux, memory)
	api.HostSpareMemory.Handle(mux, spareMemory)
	api.HostArtifact.Handle(mux, hasArtifact)
	api.HostFailedUnits.Handle(mux, failedUnits)
	api.HostDisk.Handle(mux, room)
	api.HostAudit.Handle(mux, o.audit)
	api.HostPoint.Handle(mux, o.point)
	api.HostPoints.Handle(mux, o.points)
	api.HostProcess.Handle(mux, func(ctx context.Context, _ rpc.None) (observe.Process, error) {
		return o.runtime.Observe(ctx)
	})
	api.HostLive.Handle(mux, func(context.Context, rpc.None) (observe.Subvolume, error) {
		return btrfs.Identify(o.site.Dir)
	})
	if o.site.Gated() {
		api.HostLease.Handle(mux, func(context.Context, rpc.None) (observe.Lease, error) { return o.table.Lease() })
	}
}

func (o observer) point(_ context.Context, name string) (observe.Subvolume, error) {
	path, err := o.site.Point(name)
	if err != nil {
		return observe.Subvolume{}, err
	}
	return btrfs.Identify(path)
}

func (o observer) points(context.Context, rpc.None) (names []string, _ error) {
	entries, err := os.ReadDir(o.site.PointsDir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

func room(context.Context, rpc.None) (observe.Disk, error) {
	room, err := disk.Room(appliance.DataDir)
	room.Reserved = disk.Reserved(appliance.ReserveFile, verdict.DataReserve)
	return room, err
}

func hasArtifact(_ context.Context, sum string) (bool, error) {
	name, err := appliance.Artifact(sum)
	if err != nil {
		return false, err
	}
	if _, err = os.Lstat(filepath.Join(appliance.ArtifactsDir, name)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func shipped(context.Context, rpc.None) (gates.Tuple, error) {
	image, err := container.ImageDigest()
	if err != nil {
		return gates.Tuple{}, err
	}
	guard, err := os.ReadFile(appliance.GuardJar)
	sum := sha256.Sum256(guard)
	return gates.Tuple{RuntimeImage: image, Guard: hex.EncodeToString(sum[:])}, err
}
