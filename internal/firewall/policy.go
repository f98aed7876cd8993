package firewall

import (
	"net/netip"
	"slices"
	"time"

	"github.com/google/nftables"

	"gar/internal/network"
)

// namedFor is how long an address stays reachable after a lookup of an allowed
// name gave it. A connection made in that time may last for ever.
const namedFor = time.Hour

// Apply makes the sets those of p, in one batch. Players that p no longer
// admits are cut off for good; the others notice nothing.
func (t *Table) Apply(p network.Policy) error {
	err := t.do(func(c *nftables.Conn) error {
		for name, elements := range contentsOf(p) {
			c.FlushSet(set(name))
			if err := add(c, set(name), elements); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return forget(func(f flow) bool {
		if f.forwarded {
			return !p.Admits(f.from.Addr(), f.port)
		}
		// A UDP flow that began before its port was declared would never be forwarded.
		return !f.outbound && f.port.Protocol == network.UDP && slices.Contains(p.Ports, f.port)
	})
}

// Permit lets the server connect to addresses that were the answer for a name.
// entry is the policy's entry that allows the name.
func (t *Table) Permit(entry string, addrs []netip.Addr) error {
	return t.do(func(c *nftables.Conn) error {
		for _, addr := range addrs {
			named := timedSet("named" + family(addr))
			element := []nftables.SetElement{{Key: addr.AsSlice(), Timeout: namedFor, Comment: entry}}
			// Only a new element gets a new timeout, and only one that exists can be deleted.
			for _, step := range []func(*nftables.Set, []nftables.SetElement) error{c.SetAddElements, c.SetDeleteElements, c.SetAddElements} {
				if err := step(named, element); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Narrow drops the addresses of names that p no longer allows, and cuts each
// of the server's connections that it could not make anew.
func (t *Table) Narrow(p network.Policy) error {
	kept := map[netip.Addr]bool{}
	err := t.do(func(c *nftables.Conn) error {
		for _, f := range families {
			named := timedSet("named" + f)
			elements, err := c.GetSetElements(named)
			if err != nil {
				return err
			}
			elements = slices.DeleteFunc(elements, func(e nftables.SetElement) bool {
				return !slices.Contains(p.Allowed, network.Destination{Name: e.Comment})
			})
			c.FlushSet(named)
			for i, e := range elements {
				addr, _ := netip.AddrFromSlice(e.Key)
				kept[addr] = true
				elements[i] = nftables.SetElement{Key: e.Key, Timeout: max(e.Expires, time.Second), Comment: e.Comment}
			}
			if err := add(c, named, elements); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return forget(func(f flow) bool { return f.outbound && !kept[f.to.Addr()] && !p.Reaches(f.to) })
}

// Refused returns the addresses that the server was refused since the last call.
func (t *Table) Refused() (network.Attempts, error) {
	attempts := network.Attempts{}
	err := t.do(func(c *nftables.Conn) error {
		for _, f := range families {
			elements, err := c.GetSetElements(set("refused" + f))
			if err != nil {
				return err
			}
			for _, e := range elements {
				if at, ok := parseServiceKey(e.Key); ok && e.Counter != nil {
					attempts.Add(network.Service(at).String(), int(e.Counter.Packets))
				}
			}
			if len(elements) > 0 {
				c.FlushSet(set("refused" + f))
			}
		}
		return nil
	})
	return attempts, err
}

// add queues elements in pieces, since one netlink attribute holds 64 KiB at most.
func add(c *nftables.Conn, s *nftables.Set, elements []nftables.SetElement) error {
	for piece := range slices.Chunk(elements, 256) {
		if err := c.SetAddElements(s, piece); err != nil {
			return err
		}
	}
	return nil
}
