// Package daemon runs a service under systemd: it takes the sockets that were
// passed, reports readiness, and feeds the watchdog.
package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/activation"
	sd "github.com/coreos/go-systemd/v22/daemon"
	"golang.org/x/sync/errgroup"

	"gar/internal/clock"
)

// Roles are what a program can run as, by the argument that its unit gives.
type Roles map[string]func(context.Context) error

// Main runs the role that the command line names, until that returns or the
// process is told to end.
func Main(roles Roles) {
	run, ok := roles[strings.Join(os.Args[1:], " ")]
	if !ok {
		fmt.Fprintf(os.Stderr, "usage: %s %s\nsystemd starts this program; the owner's command is garctl\n",
			filepath.Base(os.Args[0]), strings.Join(slices.Sorted(maps.Keys(roles)), "|"))
		os.Exit(2)
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: dropTime})))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	err := run(ctx)
	stop()
	if err != nil {
		slog.Error("stopped", "error", err)
		os.Exit(1)
	}
}

// dropTime leaves timestamps to the journal.
func dropTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}

// Sockets says what to do with each socket, by its FileDescriptorName.
type Sockets map[string]func(context.Context, net.Listener) error

// A Service is the running part of a daemon.
type Service struct {
	Sockets Sockets
	// Datagrams, if set, serves the datagram socket.
	Datagrams func(context.Context, net.PacketConn) error
	// Work, if set, runs beside the sockets.
	Work func(context.Context) error
	// Probe, if set, is called before each sign of life. It should take the
	// service's locks, so that a deadlock starves the watchdog.
	Probe func()
}

// Run serves until ctx ends or a part of s fails.
func (s Service) Run(ctx context.Context) error {
	files := activation.Files(true)
	for name := range s.Sockets {
		if !slices.ContainsFunc(files, func(f *os.File) bool { return f.Name() == name }) {
			return fmt.Errorf("systemd passed no socket named %q: this program runs only as a unit", name)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, file := range files {
		group.Go(func() error { return s.serve(ctx, file) })
	}
	if s.Work != nil {
		group.Go(func() error { return s.Work(ctx) })
	}
	group.Go(func() error { return keepAlive(ctx, s.Probe) })
	return group.Wait()
}

func (s Service) serve(ctx context.Context, socket *os.File) error {
	defer socket.Close()
	kind, err := syscall.GetsockoptInt(int(socket.Fd()), syscall.SOL_SOCKET, syscall.SO_TYPE)
	switch serve := s.Sockets[socket.Name()]; {
	case err != nil:
		return err
	case kind == syscall.SOCK_DGRAM && s.Datagrams != nil:
		conn, err := net.FilePacketConn(socket)
		if err != nil {
			return err
		}
		return s.Datagrams(ctx, conn)
	case serve != nil:
		l, err := net.FileListener(socket)
		if err != nil {
			return err
		}
		return serve(ctx, l)
	}
	return fmt.Errorf("systemd passed an unknown socket, %q", socket.Name())
}

// RunOnce serves the one connection for which systemd started this process.
func RunOnce(ctx context.Context, serve func(context.Context, net.Conn) error) error {
	files := activation.Files(true)
	if len(files) != 1 {
		return fmt.Errorf("systemd passed %d connections: this program runs only as a unit", len(files))
	}
	conn, err := net.FileConn(files[0])
	if err != nil {
		return err
	}
	ctx, done := context.WithCancel(ctx)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return keepAlive(ctx, nil) })
	group.Go(func() error {
		defer done()
		return serve(ctx, conn)
	})
	return group.Wait()
}

func keepAlive(ctx context.Context, probe func()) error {
	if _, err := sd.SdNotify(false, sd.SdNotifyReady); err != nil {
		return err
	}
	deadline, err := sd.SdWatchdogEnabled(false)
	if err != nil || deadline == 0 {
		return err
	}
	for clock.Sleep(ctx, deadline/3) == nil {
		if probe != nil {
			probe()
		}
		if _, err := sd.SdNotify(false, sd.SdNotifyWatchdog); err != nil {
			return err
		}
	}
	return nil
}
