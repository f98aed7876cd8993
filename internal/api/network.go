package api

import (
	"net/netip"

	"gar/internal/network"
	"gar/internal/rpc"
)

// What the keeper does.
const (
	// KeeperOpen returns once the lease exists. An order for the run that is
	// already admitted replaces the earlier one, and drops nobody.
	KeeperOpen rpc.Method[Order, rpc.None] = "/open"
	// KeeperClose takes the reason, and returns once the lease is gone.
	KeeperClose rpc.Method[string, rpc.None] = "/close"
	// KeeperLatch is KeeperClose for the owner. It lasts until the owner's next order.
	KeeperLatch  rpc.Method[string, rpc.None]      = "/latch"
	KeeperStatus rpc.Method[rpc.None, OrderStatus] = "/status"
	// KeeperApply brings the firewall in line with the policy file.
	KeeperApply rpc.Method[Apply, rpc.None] = "/apply"
	// KeeperPermit is the one method on the resolver's socket.
	KeeperPermit rpc.Method[Permit, rpc.None] = "/permit"
)

// Refused gives what the server was refused since the last call: addresses
// from the keeper, and names from the resolver.
const Refused rpc.Method[rpc.None, network.Attempts] = "/refused"

// HostAudit proves the topology, for a server that should have the jars at
// these paths. With none, it leaves the container out.
const HostAudit rpc.Method[[]string, Drift] = "/audit"

// ClosedByOwner is the reason that the owner's close gives the keeper.
const ClosedByOwner = "the owner closed it"

// An Order tells the keeper to admit players to one run of the server.
type Order struct {
	BootID  string `json:"boot_id"`
	RunID   string `json:"run_id"`
	LeaseMS int64  `json:"lease_ms"`
	// WaitMS is how long GARGuard has for its first acknowledgement.
	WaitMS int64 `json:"wait_ms"`
	// UntilNS, unless zero, is when the order ends, on the monotonic clock.
	UntilNS int64 `json:"until_ns"`
	// ByOwner says that the owner gave it. No other order overrides the
	// owner's own close.
	ByOwner bool `json:"by_owner"`
}

// OrderStatus says whether the keeper holds an order, or why the last one ended.
type OrderStatus struct {
	Held   bool   `json:"held"`
	Reason string `json:"reason"`
	// OwnerClosed reports a KeeperLatch since the owner's last order.
	OwnerClosed bool `json:"owner_closed"`
}

// Apply says what else to do while applying the policy.
type Apply struct {
	// Reload first replaces all rules with the shipped ones.
	Reload bool `json:"reload"`
	// Narrowed also cuts the server's connections that are no longer allowed.
	Narrowed bool `json:"narrowed"`
}

// Permit is the answer that the server is about to get for a name.
type Permit struct {
	Name      string       `json:"name"`
	Addresses []netip.Addr `json:"addresses"`
}

// Drift says how each part differs from the design. The zero value is none.
type Drift struct {
	Firewall  string `json:"firewall"`
	Network   string `json:"network"`
	Container string `json:"container"`
}
