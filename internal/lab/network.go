package lab

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

// The addresses on a lab's LAN. Every lab has a LAN of its own with these same
// addresses. The appliance gets its own by DHCP and SLAAC, as on a real network.
const (
	ApplianceIPv4 = "192.0.2.2"
	ApplianceIPv6 = "2001:db8::ff:fe00:2" // follows from applianceMAC
	PlayerIPv4    = "192.0.2.1"
	PlayerIPv6    = "2001:db8::1"
)

const (
	bridgeName = "lan"
	portName   = "appliance"
	uplinkDNS  = "10.0.2.3" // fixed by slirp4netns
)

var (
	routerMAC    = net.HardwareAddr{2, 0, 0, 0, 0, 1}
	applianceMAC = net.HardwareAddr{2, 0, 0, 0, 0, 2}
)

// PlayerCommand returns a command that runs on the lab's LAN, with the
// workstation's files.
func (l *Lab) PlayerCommand(ctx context.Context, argv ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "nsenter", append([]string{"--net=" + l.lanNamespace(), "--"}, argv...)...)
}

// Dial connects from the lab's LAN. The address must be numeric.
func (l *Lab) Dial(ctx context.Context, network, address string) (conn net.Conn, err error) {
	err = l.OnLAN(func() error {
		conn, err = new(net.Dialer).DialContext(ctx, network, address)
		return err
	})
	return conn, err
}

// OnLAN calls f on a thread in the lab's LAN. The sockets that f itself makes
// stay there; those of goroutines that it starts are not.
func (l *Lab) OnLAN(f func() error) error {
	lan, err := netns.GetFromPath(l.lanNamespace())
	if err != nil {
		return fmt.Errorf("enter the LAN of lab %s: %w", l.name, err)
	}
	defer lan.Close()
	return onSpareThread(func() error {
		if err := netns.Set(lan); err != nil {
			return err
		}
		return f()
	})
}

// ShareLoopback relays a loopback address of the LAN to the same address in
// the appliance, until ctx ends or the appliance reboots. A client on the LAN
// can then play a local one.
func (l *Lab) ShareLoopback(ctx context.Context, address string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", l.path(controlSocket))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	guest, err := newClient(conn)
	if err != nil {
		return err
	}
	return l.OnLAN(func() error {
		ln, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		context.AfterFunc(ctx, func() { _ = ln.Close() })
		go serve(ln, func(conn net.Conn) { relay(conn, func() (net.Conn, error) { return guest.Dial("tcp", address) }) })
		return nil
	})
}

func (l *Lab) lanNamespace() string { return fmt.Sprintf("/proc/%d/ns/net", l.rec.Supervisor) }

// onSpareThread calls f on a thread that is discarded afterwards, so f may
// change its namespaces. That is never the main thread, which cannot be.
func onSpareThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			result <- onSpareThread(f)
			return
		}
		result <- f()
	}()
	return <-result
}

// makeLAN turns the current network namespace, which must be new, into the LAN.
// Forwarding and proxy ARP have an effect only once there is an uplink.
func makeLAN() error {
	bridge := &netlink.Bridge{
		LinkAttrs:         netlink.LinkAttrs{Name: bridgeName, HardwareAddr: routerMAC},
		MulticastSnooping: new(false),
	}
	errs := []error{
		skipDuplicateDetection(),
		setNetSysctl("ipv4/ip_forward", "1"),
		// Without this the router disowns its own advertisements.
		setNetSysctl("ipv6/conf/all/forwarding", "1"),
		setNetSysctl("ipv4/conf/all/proxy_arp", "1"),
		netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}),
		netlink.LinkAdd(bridge),
	}
	for _, prefix := range []string{PlayerIPv4 + "/24", PlayerIPv6 + "/64"} {
		addr, err := netlink.ParseAddr(prefix)
		if err != nil {
			return err
		}
		errs = append(errs, netlink.AddrAdd(bridge, addr))
	}
	return errors.Join(append(errs, netlink.LinkSetUp(bridge))...)
}

// plug creates the appliance's port and connects it to the LAN.
func plug(port netlink.Link) error {
	bridge, err := netlink.LinkByName(bridgeName)
	if err != nil {
		return err
	}
	if err := netlink.LinkAdd(port); err != nil {
		return fmt.Errorf("add a %s port to the LAN: %w", port.Type(), err)
	}
	return errors.Join(netlink.LinkSetMaster(port, bridge), netlink.LinkSetUp(port))
}

// skipDuplicateDetection saves the current namespace seconds at every boot.
func skipDuplicateDetection() error { return setNetSysctl("ipv6/conf/default/accept_dad", "0") }

func setNetSysctl(name, value string) error {
	return os.WriteFile("/proc/sys/net/"+name, []byte(value), 0)
}

// routerCommand returns the LAN's DHCP and router-advertisement server.
func routerCommand(online bool) *exec.Cmd {
	dns := "--dhcp-option=option:dns-server"
	if online {
		dns += "," + uplinkDNS
	}
	return exec.Command("dnsmasq", "--keep-in-foreground", "--conf-file=/dev/null", "--log-facility=-",
		"--pid-file=", "--leasefile-ro", "--port=0", "--interface="+bridgeName, "--quiet-ra",
		"--dhcp-authoritative", "--no-ping", dns,
		"--dhcp-range="+ApplianceIPv4+",static,infinite",
		"--dhcp-host="+applianceMAC.String()+","+ApplianceIPv4,
		"--dhcp-range=2001:db8::,ra-only")
}

// uplinkCommand returns the process that carries the LAN's IPv4 traffic out
// through ordinary sockets of the workstation.
func uplinkCommand(supervisor int) *exec.Cmd {
	return exec.Command("slirp4netns", "--configure", "--disable-host-loopback", strconv.Itoa(supervisor), "uplink")
}
