// Package listener answers the game port whenever the kernel does not forward
// it. It needs no trust: the kernel tests the lease on its packets too.
package listener

import (
	"context"
	"io"
	"net"
	"time"

	"golang.org/x/net/netutil"

	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/paper/ping"
)

const (
	message    = "The server is closed for maintenance. Please try again soon."
	maxClients = 1024
	patience   = 5 * time.Second
)

// Run answers players until ctx ends.
func Run(ctx context.Context) error {
	return daemon.Service{Sockets: daemon.Sockets{"game": serve}}.Run(ctx)
}

func serve(ctx context.Context, l net.Listener) error {
	l = netutil.LimitListener(l, maxClients)
	defer context.AfterFunc(ctx, func() { _ = l.Close() })()
	for {
		client, err := l.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		go answer(ctx, client)
	}
}

// answer relays a loopback client, which the kernel cannot forward, if the
// gate lets the relay through. Every other client is told of the maintenance.
// What goes wrong with one client is that client's affair.
func answer(ctx context.Context, client net.Conn) {
	defer client.Close()
	if from, ok := client.RemoteAddr().(*net.TCPAddr); ok && from.IP.IsLoopback() {
		dialer := net.Dialer{Timeout: patience}
		if server, err := dialer.DialContext(ctx, "tcp", appliance.RelayAddress); err == nil {
			go pipe(server, client)
			pipe(client, server)
			return
		}
	}
	if client.SetDeadline(time.Now().Add(patience)) == nil {
		_ = ping.Refuse(client, message)
	}
}

func pipe(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
