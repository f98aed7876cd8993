package firewall

import (
	"time"

	"github.com/google/nftables"

	"gar/internal/appliance"
	"gar/internal/observe"
)

const leaseSet = "lease"

// Grant creates the lease, to last for d. Flows of an earlier opening are
// forgotten first, so that none that sat idle through the close resumes.
func (t *Table) Grant(d time.Duration) error {
	if err := forget(func(f flow) bool { return f.forwarded }); err != nil {
		return err
	}
	return t.do(func(c *nftables.Conn) error { return c.SetAddElements(timedSet(leaseSet), lease(d)) })
}

// Renew makes the lease last for d from now. Adding an element again would
// not extend it, so one batch deletes and adds. That batch fails whole if the
// lease has lapsed: a late renewal reopens nothing.
func (t *Table) Renew(d time.Duration) error {
	return t.do(func(c *nftables.Conn) error {
		if err := c.SetDeleteElements(set(leaseSet), lease(0)); err != nil {
			return err
		}
		return c.SetAddElements(timedSet(leaseSet), lease(d))
	})
}

// Revoke ends the lease, if there is one.
func (t *Table) Revoke() error {
	return t.do(func(c *nftables.Conn) error {
		c.FlushSet(set(leaseSet))
		return nil
	})
}

// Lease reads the lease back.
func (t *Table) Lease() (seen observe.Lease, err error) {
	err = t.do(func(c *nftables.Conn) error {
		elements, err := c.GetSetElements(set(leaseSet))
		if len(elements) > 0 {
			seen = observe.Lease{Open: true, RemainingMS: elements[0].Expires.Milliseconds()}
		}
		return err
	})
	return seen, err
}

func lease(d time.Duration) []nftables.SetElement {
	return []nftables.SetElement{{Key: portKey(appliance.GamePort), Timeout: d}}
}
