package firewall

import (
	"bytes"
	"context"
	"fmt"
	"os"

	"github.com/google/nftables"

	"gar/internal/appliance"
	"gar/internal/network"
	"gar/internal/settings"
)

// Audit returns how the firewall differs from the shipped rules with the sets
// of p, or "" if it does not. Any other table is a difference.
func (t *Table) Audit(ctx context.Context, p network.Policy) (drift string, err error) {
	loaded, err := os.ReadFile(appliance.LoadedRuleset)
	if err != nil {
		return "", err
	}
	now, err := nft(ctx, "--terse", "--stateless", "list", "ruleset")
	if err != nil {
		return "", err
	}
	if len(now) == 0 || !bytes.Equal(now, loaded) {
		return "the firewall's rules are not those loaded at boot", nil
	}

	err = t.do(func(c *nftables.Conn) error {
		for name, want := range contentsOf(p) {
			elements, err := c.GetSetElements(set(name))
			if err != nil {
				return err
			}
			if !sameElements(elements, want) {
				drift = fmt.Sprintf("the firewall's set %s is not as the owner has it", name)
			}
		}
		leases, err := c.GetSetElements(set(leaseSet))
		for _, e := range leases {
			if !bytes.Equal(e.Key, portKey(appliance.GamePort)) || e.Expires > settings.MaxLease || e.Expires == 0 {
				drift = "the firewall holds a lease that the keeper did not make"
			}
		}
		return err
	})
	return drift, err
}
