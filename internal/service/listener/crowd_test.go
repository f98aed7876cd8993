package listener

import (
	"net"
	"net/netip"
	"testing"
)

type client struct {
	net.Conn
	closed bool
}

func (c *client) Close() error { c.closed = true; return nil }

func TestOneNetworkPushesOutOnlyItsOwnClients(t *testing.T) {
	var c crowd
	player, first := new(client), new(client)
	c.join(player, netip.MustParseAddr("192.0.2.1"))
	from := netip.MustParseAddr("2001:db8::1")
	c.join(first, from)
	for range 2 * maxWaiting {
		from = from.Next()
		c.join(new(client), from)
	}
	if player.closed || !first.closed || len(c.waiting) != maxPerSource+1 {
		t.Errorf("player closed %t, first closed %t, %d waiting", player.closed, first.closed, len(c.waiting))
	}
}

func TestFullCrowdEndsItsOldestAndForgetsWhoLeaves(t *testing.T) {
	var (
		c       crowd
		clients []*client
	)
	for from := netip.MustParseAddr("10.0.0.0"); len(clients) <= maxWaiting; from = from.Next() {
		clients = append(clients, new(client))
		c.join(clients[len(clients)-1], from)
	}
	if !clients[0].closed || clients[1].closed || len(c.waiting) != maxWaiting {
		t.Errorf("oldest closed %t, next %t, %d waiting", clients[0].closed, clients[1].closed, len(c.waiting))
	}
	for _, client := range clients {
		c.leave(client)
	}
	if len(c.waiting)+len(c.bySource) != 0 {
		t.Errorf("%d clients and %d sources are remembered", len(c.waiting), len(c.bySource))
	}
}
