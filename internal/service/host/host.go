// Package host is the half of gar-host that observes containerd, nftables and
// the data volume. It holds capabilities, so it reads nothing that the server
// wrote, and it offers no action.
package host

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/btrfs"
	"gar/internal/container"
	"gar/internal/daemon"
	"gar/internal/firewall"
	"gar/internal/gates"
	"gar/internal/observe"
	"gar/internal/policyfile"
	"gar/internal/rpc"
	"gar/internal/topology"
)

// Run answers gar-core until ctx ends.
func Run(ctx context.Context) error {
	runtime, err := container.Connect()
	if err != nil {
		return err
	}
	defer runtime.Close()
	table := new(firewall.Table)

	mux := rpc.NewMux(appliance.CoreUID)
	api.HostShipped.Handle(mux, shipped)
	api.HostProcess.Handle(mux, func(ctx context.Context, _ rpc.None) (observe.Process, error) {
		return runtime.Observe(ctx)
	})
	api.HostLease.Handle(mux, func(context.Context, rpc.None) (observe.Lease, error) {
		return table.Lease()
	})
	api.HostAudit.Handle(mux, func(ctx context.Context, jars []string) (api.Drift, error) {
		return audit(ctx, runtime, table, jars)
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

// audit reports the drift that it found even if it could not look everywhere.
func audit(ctx context.Context, runtime *container.Runtime, table *firewall.Table, jars []string) (drift api.Drift, _ error) {
	var (
		process                  observe.Process
		networkErr, containerErr error
	)
	policy, firewallErr := policyfile.File(appliance.PolicyFile).Read()
	if firewallErr == nil {
		drift.Firewall, firewallErr = table.Audit(ctx, policy)
	}
	if len(jars) > 0 {
		process, containerErr = runtime.Observe(ctx)
	}
	if process.State == observe.Running {
		drift.Container, containerErr = runtime.Audit(ctx, jars)
	}
	drift.Network, networkErr = topology.Audit(process.PID)
	if drift != (api.Drift{}) {
		return drift, nil
	}
	return drift, errors.Join(firewallErr, networkErr, containerErr)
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
