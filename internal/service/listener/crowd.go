package listener

import (
	"net"
	"net/netip"
	"slices"
	"sync"
)

// Bounds on the clients that wait for an answer.
const (
	maxWaiting   = 2048
	maxPerSource = 256
)

// A crowd bounds the clients that wait, by ending the oldest. Turning the
// newest away instead would let idle connections lock every real client out.
type crowd struct {
	mu       sync.Mutex
	waiting  []member // oldest first
	bySource map[netip.Prefix]int
}

type member struct {
	conn   net.Conn
	source netip.Prefix
}

// source treats an IPv6 network as one client, since one client has all of it.
func source(addr netip.Addr) netip.Prefix {
	prefix, _ := addr.Prefix(min(addr.BitLen(), 64))
	return prefix
}

func (c *crowd) join(conn net.Conn, from netip.Addr) {
	c.mu.Lock()
	defer c.mu.Unlock()
	m := member{conn, source(from)}
	oldest := -1
	if c.bySource[m.source] >= maxPerSource {
		oldest = slices.IndexFunc(c.waiting, func(other member) bool { return other.source == m.source })
	} else if len(c.waiting) >= maxWaiting {
		oldest = 0
	}
	if oldest >= 0 {
		_ = c.waiting[oldest].conn.Close()
		c.remove(oldest)
	}
	if c.bySource == nil {
		c.bySource = map[netip.Prefix]int{}
	}
	c.waiting = append(c.waiting, m)
	c.bySource[m.source]++
}

func (c *crowd) leave(conn net.Conn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.waiting, func(m member) bool { return m.conn == conn }); i >= 0 {
		c.remove(i)
	}
}

func (c *crowd) remove(i int) {
	source := c.waiting[i].source
	if c.bySource[source]--; c.bySource[source] == 0 {
		delete(c.bySource, source)
	}
	c.waiting = slices.Delete(c.waiting, i, i+1)
}
