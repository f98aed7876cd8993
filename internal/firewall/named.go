package firewall

import (
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/google/nftables"

	"gar/internal/network"
)

const (
	// namedFor is how long an address stays reachable after a lookup of an
	// allowed name gave it. A connection made in that time may last for ever.
	namedFor = time.Hour
	// maxAnswers bounds what is remembered of lookups.
	maxAnswers = 16384
)

// An answer is an address that a lookup gave, with the entry of the policy
// that allowed the lookup.
type answer struct {
	addr  netip.Addr
	entry string
}

// Permit lets the server connect to addresses that were the answer for a name
// that entry allows.
func (t *Table) Permit(entry string, addrs []netip.Addr) error {
	return t.do(func(c *nftables.Conn) error {
		for _, addr := range addrs {
			t.remember(answer{addr, entry})
			named := timedSet("named" + family(addr))
			element := []nftables.SetElement{{Key: addr.AsSlice(), Timeout: namedFor}}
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

func (t *Table) remember(a answer) {
	if t.answers == nil {
		t.answers = map[answer]time.Time{}
	}
	if len(t.answers) >= maxAnswers {
		median := slices.SortedFunc(maps.Values(t.answers), time.Time.Compare)[len(t.answers)/2]
		maps.DeleteFunc(t.answers, func(_ answer, given time.Time) bool { return !given.After(median) })
	}
	t.answers[a] = time.Now()
}

// Narrow drops the addresses that no name of p has given, and cuts the
// server's connections that p does not account for. A connection to a name
// that is still allowed stays, however old the lookup.
func (t *Table) Narrow(p network.Policy) error {
	left := map[netip.Addr]time.Duration{}
	err := t.do(func(c *nftables.Conn) error {
		for a, given := range t.answers {
			if slices.Contains(p.Allowed, network.Destination{Name: a.entry}) {
				left[a.addr] = max(left[a.addr], namedFor-time.Since(given))
			}
		}
		sets := contents{"named4": nil, "named6": nil}
		for addr, d := range left {
			if d >= time.Second {
				sets.add("named"+family(addr), nftables.SetElement{Key: addr.AsSlice(), Timeout: d})
			}
		}
		return sets.replace(c, timedSet)
	})
	if err != nil {
		return err
	}
	return forget(func(f flow) bool {
		_, named := left[f.to.Addr()]
		return f.outbound && !named && !p.Reaches(f.to)
	})
}
