package remote

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/daemon"
	"gar/internal/rpc"
	"gar/internal/sshd"
)

const (
	// sweepEvery is how long a connection can outlast its key.
	sweepEvery = 500 * time.Millisecond
	// linger is the least time for which a connection that does not log in holds
	// its place, which bounds how fast one address can have sshd started.
	linger = time.Second
)

// Listen hands each connection to an sshd, and ends it when it is no longer
// welcome. It reads nothing from the network. It returns once SSH is off.
func Listen(ctx context.Context) error {
	if !state.Enabled() {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	control, err := new(net.ListenConfig).Listen(ctx, "unix", appliance.SSHListenerSocket)
	if err != nil {
		return err
	}
	l, mux := new(lobby), rpc.NewMux(appliance.SSHUID)
	api.SSHEnter.Handle(mux, func(_ context.Context, login api.SSHLogin) (rpc.None, error) {
		return rpc.None{}, l.enter(login, welcomeNow())
	})
	defer l.report(context.WithoutCancel(ctx), appliance.StdioSocket)
	return daemon.Service{
		Sockets: daemon.Sockets{"ssh": l.serve},
		Work: func(ctx context.Context) error {
			go func() {
				defer stop()
				for clock.Sleep(ctx, sweepEvery) == nil && state.Enabled() {
					if !l.empty() {
						l.sweep(welcomeNow(), time.Now())
					}
				}
			}()
			go func() {
				for clock.Sleep(ctx, reportEvery) == nil {
					l.report(ctx, appliance.StdioSocket)
				}
			}()
			return mux.Serve(ctx, control)
		},
		Probe: func() { l.empty() },
	}.Run(ctx)
}

// welcomeNow takes a list that cannot be read for an empty one.
func welcomeNow() welcome {
	owner, ownerErr := state.Owner()
	agents, agentsErr := state.Agents(time.Now())
	if err := errors.Join(ownerErr, agentsErr); err != nil {
		slog.Error("some keys cannot log in", "error", err)
	}
	return welcome{appliance.SSHOwner: owner, appliance.SSHAgent: agents}
}

func (l *lobby) serve(ctx context.Context, port net.Listener) error {
	var attending sync.WaitGroup
	defer attending.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = port.Close() })
	for {
		accepted, err := port.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		conn := accepted.(*net.TCPConn)
		from, to := plain(conn.RemoteAddr()), plain(conn.LocalAddr())
		visit, cut := context.WithCancel(ctx)
		v := &visitor{ends: ends{from.String(), to.String()}, address: from.Addr(), since: time.Now(), cut: cut}
		if !l.admit(v) {
			l.turnedAway.Add(1)
			cut()
			_ = conn.Close()
			continue
		}
		attending.Go(func() {
			defer l.leave(v)
			if err := attend(visit, conn, v.ends); err != nil && visit.Err() == nil {
				slog.Error("sshd did not start", "error", err)
			}
			if !l.entered(v) {
				l.turnedAway.Add(1)
				_ = clock.Sleep(visit, linger-time.Since(v.since))
			}
		})
	}
}

func plain(address net.Addr) netip.AddrPort {
	a := address.(*net.TCPAddr).AddrPort()
	return netip.AddrPortFrom(a.Addr().Unmap().WithZone(""), a.Port())
}

// attend gives conn to an sshd, and shuts it down when that or ctx ends. A
// shutdown holds for every process that has the socket.
func attend(ctx context.Context, conn *net.TCPConn, e ends) error {
	defer func() { _, _, _ = conn.CloseRead(), conn.CloseWrite(), conn.Close() }()
	unit, err := sshd.Dial(ctx, appliance.SSHDSocket)
	if err != nil {
		return err
	}
	defer unit.Close()
	defer context.AfterFunc(ctx, func() { _ = unit.Close() })()
	file, err := conn.File()
	if err != nil {
		return err
	}
	if err := errors.Join(sshd.Send(unit, e, file), file.Close()); err != nil {
		return err
	}
	// systemd holds the other end for as long as the unit runs.
	_, err = io.Copy(io.Discard, unit)
	return err
}
