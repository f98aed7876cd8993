package firewall

import (
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"gar/internal/appliance"
	"gar/internal/network"
)

// A flow is a connection that the kernel tracks, as its first packet had it.
type flow struct {
	from, to netip.AddrPort
	port     network.Port
	// forwarded is for a player's flow, and outbound for one that the server began.
	forwarded, outbound bool
}

// forget ends the flows that match. Loose tracking is off, so the kernel does
// not pick a TCP flow up again: its next packet is answered with a reset.
func forget(match func(flow) bool) error {
	handle, err := netlink.NewHandle(unix.NETLINK_NETFILTER) // one socket for all the deletions
	if err != nil {
		return err
	}
	defer handle.Close()
	for _, family := range []netlink.InetFamily{unix.AF_INET, unix.AF_INET6} {
		_, err := handle.ConntrackDeleteFilters(netlink.ConntrackTable, family, filter(match))
		if err != nil {
			return fmt.Errorf("forgetting flows: %w", err)
		}
	}
	return nil
}

type filter func(flow) bool

var protocols = map[uint8]network.Protocol{unix.IPPROTO_TCP: network.TCP, unix.IPPROTO_UDP: network.UDP}

func (match filter) MatchConntrackFlow(tracked *netlink.ConntrackFlow) bool {
	first, reply := tracked.Forward, tracked.Reverse
	f := flow{
		from: addrPort(first.SrcIP, first.SrcPort),
		to:   addrPort(first.DstIP, first.DstPort),
		port: network.Port{Number: first.DstPort, Protocol: protocols[first.Protocol]},
	}
	answerer := addrPort(reply.SrcIP, reply.SrcPort)
	f.forwarded = isServer(answerer.Addr()) && answerer != f.to
	f.outbound = isServer(f.from.Addr()) && f.to.Addr().String() != appliance.LinkIPv4
	return match(f)
}

func addrPort(ip net.IP, port uint16) netip.AddrPort {
	addr, _ := netip.AddrFromSlice(ip)
	return netip.AddrPortFrom(addr.Unmap(), port)
}

var serverIPv4, serverIPv6 = netip.MustParseAddr(appliance.ServerIPv4), netip.MustParseAddr(appliance.ServerIPv6)

func isServer(addr netip.Addr) bool { return addr == serverIPv4 || addr == serverIPv6 }
