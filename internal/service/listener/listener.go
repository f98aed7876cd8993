// Package listener answers the game port whenever the kernel does not forward
// it. It needs no trust: the kernel tests the lease on its packets too.
package listener

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/network"
	"gar/internal/paper/ping"
	"gar/internal/policyfile"
)

const (
	maxRelays = 256
	// patience is for the whole of one client's exchange.
	patience = 5 * time.Second
	// messageFor is how long the owner's message is used before it is read again.
	messageFor = 100 * time.Millisecond
)

type listener struct {
	upstream string
	policy   policyfile.File
	crowd    crowd
	relays   *semaphore.Weighted

	mu     sync.Mutex
	text   string
	readAt time.Time
}

// Run answers players until ctx ends.
func Run(ctx context.Context) error {
	l := &listener{upstream: appliance.RelayAddress, policy: appliance.PolicyFile, relays: semaphore.NewWeighted(maxRelays)}
	return daemon.Service{Sockets: daemon.Sockets{"game": l.serve}, Probe: func() { l.crowd.leave(nil) }}.Run(ctx)
}

func (l *listener) serve(ctx context.Context, socket net.Listener) error {
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	for {
		client, err := socket.Accept()
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		from, _ := netip.ParseAddrPort(client.RemoteAddr().String())
		l.crowd.join(client, from.Addr())
		go l.answer(ctx, client, from.Addr())
	}
}

// answer relays a loopback client, which the kernel cannot forward, if the
// gate lets the relay through. Every other client is told of the maintenance.
// What goes wrong with one client is that client's affair.
func (l *listener) answer(ctx context.Context, client net.Conn, from netip.Addr) {
	defer client.Close()
	defer l.crowd.leave(client)
	if from.IsLoopback() && l.relay(ctx, client) {
		return
	}
	if client.SetDeadline(time.Now().Add(patience)) == nil {
		_ = ping.Refuse(client, l.message())
	}
}

// relay reports whether the server could be reached.
func (l *listener) relay(ctx context.Context, client net.Conn) bool {
	if !l.relays.TryAcquire(1) {
		return false
	}
	defer l.relays.Release(1)
	dialer := net.Dialer{Timeout: patience}
	server, err := dialer.DialContext(ctx, "tcp", l.upstream)
	if err != nil {
		return false
	}
	l.crowd.leave(client)
	go pipe(server, client)
	pipe(client, server)
	return true
}

func pipe(to, from net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}

func (l *listener) message() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.readAt) > messageFor {
		policy, _ := l.policy.Read() // there is none early in a boot
		l.text, l.readAt = cmp.Or(policy.Message, network.Default().Message), time.Now()
	}
	return l.text
}
