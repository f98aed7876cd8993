// Package host is the half of gar-host that observes containerd, nftables and
// the data volume. It holds capabilities, so it reads nothing that the server
// wrote, and it offers no action.
package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/btrfs"
	"gar/internal/clock"
	"gar/internal/container"
	"gar/internal/daemon"
	"gar/internal/gates"
	"gar/internal/lease"
	"gar/internal/observe"
	"gar/internal/rpc"
)

// Run answers gar-core until ctx ends.
func Run(ctx context.Context) error {
	bootID, err := clock.BootID()
	if err != nil {
		return err
	}
	runtime, err := container.Connect(bootID)
	if err != nil {
		return err
	}
	defer runtime.Close()
	kernel := new(lease.Kernel)

	mux := rpc.NewMux(appliance.CoreUID)
	api.HostShipped.Handle(mux, shipped)
	api.HostProcess.Handle(mux, func(ctx context.Context, _ rpc.None) (observe.Process, error) {
		return runtime.Observe(ctx)
	})
	api.HostLease.Handle(mux, func(context.Context, rpc.None) (observe.Lease, error) {
		return kernel.Observe()
	})
	api.HostDisk.Handle(mux, func(context.Context, rpc.None) (observe.Disk, error) {
		return btrfs.Room(appliance.DataDir)
	})
	api.HostLive.Handle(mux, func(context.Context, rpc.None) (observe.Subvolume, error) {
		return btrfs.Identify(appliance.ServerDir)
	})
	api.HostPoint.Handle(mux, func(_ context.Context, name string) (observe.Subvolume, error) {
		path, err := appliance.Point(name)
		if err != nil {
			return observe.Subvolume{}, err
		}
		return btrfs.Identify(path)
	})
	return daemon.Service{Sockets: daemon.Sockets{"host": mux.Serve}}.Run(ctx)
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
