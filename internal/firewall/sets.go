package firewall

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/google/nftables"

	"gar/internal/network"
)

// families are the endings of the sets that exist once for each IP version.
var families = []string{"4", "6"}

func family(addr netip.Addr) string {
	if addr.Is4() {
		return "4"
	}
	return "6"
}

// contents holds the elements of sets, by name.
type contents map[string][]nftables.SetElement

// contentsOf returns every set that the policy alone decides, empty ones too.
func contentsOf(p network.Policy) contents {
	sets := contents{"tcp_ports": nil, "udp_ports": nil, "services4": nil, "services6": nil}
	for _, port := range p.Ports {
		sets.add(string(port.Protocol)+"_ports", nftables.SetElement{Key: portKey(port.Number)})
	}
	var hosts, public []netip.Prefix
	for _, d := range p.Allowed {
		if addr := d.Range.Addr(); d.Port != 0 {
			sets.add("services"+family(addr), nftables.SetElement{Key: serviceKey(netip.AddrPortFrom(addr, d.Port))})
		} else if d.Range.IsValid() {
			hosts = append(hosts, d.Range)
		}
	}
	if p.Public {
		public = network.Everyone()
	}
	sets.addRanges("guests", p.Guests())
	sets.addRanges("hosts", hosts)
	sets.addRanges("public", public)
	sets.addRanges("forbidden", network.Forbidden())
	sets.addRanges("private", network.Private())
	return sets
}

func (c contents) add(name string, element nftables.SetElement) { c[name] = append(c[name], element) }

// replace queues what makes each set hold its elements and no others. They go
// in pieces, since one netlink attribute holds 64 KiB at most.
func (c contents) replace(conn *nftables.Conn, named func(string) *nftables.Set) error {
	for name, elements := range c {
		conn.FlushSet(named(name))
		for piece := range slices.Chunk(elements, 512) {
			if err := conn.SetAddElements(named(name), piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// addRanges writes each range as its first address and the one after its last.
// The kernel refuses overlaps, so a range within another is left out.
func (c contents) addRanges(name string, ranges []netip.Prefix) {
	for _, f := range families {
		c[name+f] = nil
	}
	var outer netip.Prefix
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b netip.Prefix) int {
		return cmp.Or(a.Addr().Compare(b.Addr()), cmp.Compare(a.Bits(), b.Bits()))
	}) {
		if outer.Overlaps(r) {
			continue
		}
		outer = r
		c.add(name+family(r.Addr()), nftables.SetElement{Key: r.Addr().AsSlice()})
		if end := after(r); end.IsValid() {
			c.add(name+family(r.Addr()), nftables.SetElement{Key: end.AsSlice(), IntervalEnd: true})
		}
	}
}

// after returns the address that follows a range, if there is one.
func after(r netip.Prefix) netip.Addr {
	last := r.Addr().AsSlice()
	for bit := r.Bits(); bit < len(last)*8; bit++ {
		last[bit/8] |= 0x80 >> (bit % 8)
	}
	addr, _ := netip.AddrFromSlice(last)
	return addr.Next()
}

func portKey(port uint16) []byte { return binary.BigEndian.AppendUint16(nil, port) }

// serviceKey is an address and a port, each padded to four bytes.
func serviceKey(at netip.AddrPort) []byte {
	return slices.Concat(at.Addr().AsSlice(), portKey(at.Port()), []byte{0, 0})
}

func parseServiceKey(key []byte) (netip.AddrPort, bool) {
	n := max(len(key)-4, 0)
	addr, ok := netip.AddrFromSlice(key[:n])
	if !ok {
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(key[n:])), true
}

// sameElements ignores order.
func sameElements(a, b []nftables.SetElement) bool {
	keys := func(elements []nftables.SetElement) (keys [][]byte) {
		for _, e := range elements {
			key := slices.Clone(e.Key)
			if e.IntervalEnd {
				key = append(key, 0)
			}
			keys = append(keys, key)
		}
		slices.SortFunc(keys, bytes.Compare)
		return keys
	}
	return slices.EqualFunc(keys(a), keys(b), bytes.Equal)
}
