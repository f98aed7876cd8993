package keeper

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"gar/internal/api"
	"gar/internal/firewall"
	"gar/internal/network"
	"gar/internal/policyfile"
	"gar/internal/rpc"
)

// maxAddresses is more than one DNS answer of any use holds.
const maxAddresses = 64

// rules keeps the firewall's sets as the owner's policy has them.
type rules struct {
	// mu keeps a permit that was checked against one policy from following the next.
	mu     sync.Mutex
	table  *firewall.Table
	policy policyfile.File
}

func (r *rules) apply(ctx context.Context, req api.Apply) (rpc.None, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if req.Reload {
		if err := firewall.Reload(ctx); err != nil {
			return rpc.None{}, err
		}
	}
	policy, err := r.policy.Read()
	if err == nil {
		err = r.table.Apply(policy)
	}
	if err == nil && req.Narrowed {
		err = r.table.Narrow(policy)
	}
	return rpc.None{}, err
}

// permit does not take the resolver's word for what is allowed or public.
func (r *rules) permit(_ context.Context, req api.Permit) (rpc.None, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	policy, err := r.policy.Read()
	if err != nil {
		return rpc.None{}, err
	}
	entry, allowed := policy.EntryFor(req.Name)
	addrs := req.Addresses[:min(len(req.Addresses), maxAddresses)]
	if !allowed || slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !network.IsPublic(addr) }) {
		return rpc.None{}, fmt.Errorf("%q does not allow these addresses", req.Name)
	}
	return rpc.None{}, r.table.Permit(entry, addrs)
}

func (r *rules) refused(context.Context, rpc.None) (network.Attempts, error) {
	return r.table.Refused()
}
