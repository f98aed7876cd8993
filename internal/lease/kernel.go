// Package lease holds both halves of admission: the nftables element that
// lets packets through, and the files by which GARGuard agrees to it.
package lease

import (
	"encoding/binary"
	"fmt"
	"sync"
	"time"

	"github.com/google/nftables"
	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"gar/internal/appliance"
	"gar/internal/observe"
)

// A Kernel is the set "lease" of the table "inet gar". It is safe for
// concurrent use.
type Kernel struct {
	mu sync.Mutex
	// conn is kept open, because closing a netfilter socket takes the kernel
	// longer than any of the calls. It is nil until needed, and after an error,
	// which may have left answers unread.
	conn *nftables.Conn
}

// Grant creates the lease, to last for d. Flows of an earlier opening are
// forgotten first, so that none that sat idle through the close resumes.
func (k *Kernel) Grant(d time.Duration) error {
	var game netlink.ConntrackFilter
	if err := game.AddProtocol(unix.IPPROTO_TCP); err != nil {
		return err
	}
	if err := game.AddPort(netlink.ConntrackOrigDstPort, appliance.GamePort); err != nil {
		return err
	}
	for _, family := range []netlink.InetFamily{unix.AF_INET, unix.AF_INET6} {
		if _, err := netlink.ConntrackDeleteFilters(netlink.ConntrackTable, family, &game); err != nil {
			return fmt.Errorf("forgetting old flows: %w", err)
		}
	}
	return k.do(func(c *nftables.Conn, set *nftables.Set) error {
		return c.SetAddElements(set, element(d))
	})
}

// Renew makes the lease last for d from now. Adding an element again would
// not extend it, so one batch deletes and adds. That batch fails whole if the
// lease has lapsed: a late renewal reopens nothing.
func (k *Kernel) Renew(d time.Duration) error {
	return k.do(func(c *nftables.Conn, set *nftables.Set) error {
		if err := c.SetDeleteElements(set, element(0)); err != nil {
			return err
		}
		return c.SetAddElements(set, element(d))
	})
}

// Revoke ends the lease, if there is one.
func (k *Kernel) Revoke() error {
	return k.do(func(c *nftables.Conn, set *nftables.Set) error {
		c.FlushSet(set)
		return nil
	})
}

// Observe reads the lease back.
func (k *Kernel) Observe() (seen observe.Lease, err error) {
	err = k.do(func(c *nftables.Conn, set *nftables.Set) error {
		elements, err := c.GetSetElements(set)
		if len(elements) > 0 {
			seen = observe.Lease{Open: true, RemainingMS: elements[0].Expires.Milliseconds()}
		}
		return err
	})
	return seen, err
}

func element(d time.Duration) []nftables.SetElement {
	return []nftables.SetElement{{Key: binary.BigEndian.AppendUint16(nil, appliance.GamePort), Timeout: d}}
}

// do runs f and commits what it queued.
func (k *Kernel) do(f func(*nftables.Conn, *nftables.Set) error) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.conn == nil {
		if k.conn, err = nftables.New(nftables.AsLasting()); err != nil {
			return fmt.Errorf("nftables: %w", err)
		}
	}
	err = f(k.conn, &nftables.Set{
		Table: &nftables.Table{Family: nftables.TableFamilyINet, Name: "gar"},
		Name:  "lease", KeyType: nftables.TypeInetService, HasTimeout: true,
	})
	if err == nil {
		err = k.conn.Flush()
	}
	if err != nil {
		_ = k.conn.CloseLasting()
		k.conn = nil
		return fmt.Errorf("nftables: %w", err)
	}
	return nil
}
