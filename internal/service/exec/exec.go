// Package exec is gar-exec: the fixed verbs that change the server. It holds
// capabilities and containerd's socket, so it stays small, decides nothing,
// and parses nothing that the server wrote.
package exec

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"sync"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/btrfs"
	"gar/internal/container"
	"gar/internal/crashpoint"
	"gar/internal/daemon"
	"gar/internal/disk"
	"gar/internal/rpc"
	"gar/internal/verdict"
)

// An executor acts on one site.
type executor struct {
	mu      sync.Mutex // held for the whole of each verb
	site    appliance.Site
	runtime *container.Runtime
}

func connect(site appliance.Site) (*executor, error) {
	runtime, err := container.Connect(site)
	return &executor{site: site, runtime: runtime}, err
}

// Run answers gar-core, and the owner's stop, until ctx ends.
func Run(ctx context.Context) error {
	live, err := connect(appliance.Live())
	if err != nil {
		return err
	}
	defer live.runtime.Close()

	mux := rpc.NewMux(appliance.CoreUID)
	live.offerLive(mux.At(live.site.Name))
	for _, site := range appliance.Clones() {
		clone, err := connect(site)
		if err != nil {
			return err
		}
		defer clone.runtime.Close()
		clone.offerClone(mux.At(site.Name))
	}
	return daemon.Service{Sockets: daemon.Sockets{"exec": mux.Serve}}.Run(ctx)
}

// offerChange adds the verbs that an operation needs. Stopping goes through stops.
func (e *executor) offerChange(mux, stops rpc.Mux) {
	api.ExecStart.Handle(mux, alone(e, e.start))
	api.ExecStop.Handle(stops, verb(e, e.stop))
	api.ExecKill.Handle(stops, verb(e, func(ctx context.Context, _ rpc.None) error { return e.runtime.Kill(ctx) }))
	api.ExecSync.Handle(mux, verb(e, func(context.Context, rpc.None) error { return btrfs.Sync(appliance.DataDir) }))
	api.ExecSnapshot.Handle(mux, offline(e, e.snapshot))
	api.ExecPlace.Handle(mux, offline(e, e.place))
	api.ExecClone.Handle(mux, offline(e, e.clone))
	api.ExecExchange.Handle(mux, offline(e, e.exchange))
}

func (e *executor) offerLive(mux rpc.Mux) {
	e.offerChange(mux, mux.Also(appliance.OwnerUID))
	api.ExecWarn.Handle(mux, verb(e, func(_ context.Context, seconds int) error {
		return e.runtime.Command(fmt.Sprintf("minecraft:say The server restarts for maintenance in %d s.", seconds))
	}))
	api.ExecSave.Handle(mux, verb(e, e.command("minecraft:save-all flush")))
	api.ExecKick.Handle(mux, verb(e, e.command("minecraft:kick @a The server is restarting for maintenance. Come back in a moment.")))
	api.ExecCommand.Handle(mux, verb(e, func(_ context.Context, line string) error { return e.runtime.Command(line) }))
	api.ExecInstall.Handle(mux, offline(e, e.install))
	e.offerCopies(mux)
	api.ExecCollect.Handle(mux, alone(e, e.collect))
	api.ExecCollectCached.Handle(mux, verb(e, e.collectCached))
	api.ExecDelete.Handle(mux, verb(e, e.deletePoint))
	api.ExecReserve.Handle(mux, verb(e, reserve))
	api.ExecReboot.Handle(mux, verb(e, reboot))
}

// alone makes f run by itself, and to its end even if the caller goes away.
func alone[In, Out any](e *executor, f func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	return func(ctx context.Context, in In) (Out, error) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if err := ctx.Err(); err != nil {
			return *new(Out), err
		}
		defer crashpoint.Around("verb", rpc.Called(ctx))()
		return f(context.WithoutCancel(ctx), in)
	}
}

// verb is alone for an f that has no answer.
func verb[In any](e *executor, f func(context.Context, In) error) func(context.Context, In) (rpc.None, error) {
	return alone(e, func(ctx context.Context, in In) (rpc.None, error) { return rpc.None{}, f(ctx, in) })
}

// offline is verb for an f that writes to the data volume. It runs only while
// the server is down, so nothing can race with its checks, and is then synced.
func offline[In any](e *executor, f func(In) error) func(context.Context, In) (rpc.None, error) {
	return verb(e, func(ctx context.Context, in In) error {
		if err := e.down(ctx); err != nil {
			return err
		}
		err := f(in)
		crashpoint.At("before", "sync", rpc.Called(ctx))
		return errors.Join(err, btrfs.Sync(appliance.DataDir))
	})
}

func reserve(_ context.Context, hold bool) error {
	if hold {
		return disk.Reserve(appliance.ReserveFile, verdict.DataReserve)
	}
	return errors.Join(ignore(os.Remove(appliance.ReserveFile), fs.ErrNotExist), btrfs.Sync(appliance.DataDir))
}

// reboot starts the unit that has systemd shut down in order.
func reboot(ctx context.Context, _ rpc.None) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", appliance.RebootSocket)
	if err != nil {
		return err
	}
	return conn.Close()
}
