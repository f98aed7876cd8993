package firewall

import (
	"slices"

	"github.com/google/nftables"

	"gar/internal/network"
)

// Apply makes the sets those of p, in one batch. Players that p no longer
// admits are cut off for good; the others notice nothing.
func (t *Table) Apply(p network.Policy) error {
	if err := t.do(func(c *nftables.Conn) error { return contentsOf(p).replace(c, set) }); err != nil {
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
