//go:build container || vm

package tests

import (
	"context"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"gar/internal/lab"
	"gar/tests/mockcatalog"
)

// Mock hosts. Each is an address of the lab's own LAN namespace, which has no
// route out, and echoes on mockPort and the next.
const (
	mockPort = 8080

	libraries4, libraries6 = "203.0.113.10", "2001:db8:1::10"
	stranger4, stranger6   = "203.0.113.20", "2001:db8:1::20"
	database4, database6   = "10.99.0.5", "fd99::5"
	makers4                = "203.0.113.30"
	catalogs4              = "203.0.113.40"
)

var zone = map[string][]string{
	"libraries.test.":    {libraries4, libraries6},
	"eu.libraries.test.": {libraries4, libraries6},
	"stranger.test.":     {stranger4, stranger6},
	"database.test.":     {database4, database6},
	fillHost + ".":       {makers4},
	paperHost + ".":      {makers4},
	mojangHost + ".":     {makers4},

	mockcatalog.ModrinthAPI + ".": {catalogs4},
	mockcatalog.ModrinthCDN + ".": {catalogs4},
	mockcatalog.HangarAPI + ".":   {catalogs4},
	mockcatalog.HangarCDN + ".":   {catalogs4},
}

// An internet is the mock hosts and their DNS.
type internet struct {
	mu    sync.Mutex
	asked []string
}

func (n *internet) questions() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.asked, " ")
}

func (n *internet) ServeDNS(w dns.ResponseWriter, query *dns.Msg) {
	q, reply := query.Question[0], new(dns.Msg).SetReply(query)
	n.mu.Lock()
	n.asked = append(n.asked, q.Name)
	n.mu.Unlock()
	if zone[q.Name] == nil {
		reply.Rcode = dns.RcodeNameError
	}
	for _, text := range zone[q.Name] {
		addr, header := netip.MustParseAddr(text), dns.RR_Header{Name: q.Name, Rrtype: q.Qtype, Class: dns.ClassINET, Ttl: 300}
		if q.Qtype == dns.TypeA && addr.Is4() {
			reply.Answer = append(reply.Answer, &dns.A{Hdr: header, A: addr.AsSlice()})
		} else if q.Qtype == dns.TypeAAAA && addr.Is6() {
			reply.Answer = append(reply.Answer, &dns.AAAA{Hdr: header, AAAA: addr.AsSlice()})
		}
	}
	_ = w.WriteMsg(reply)
}

// mockInternet starts the mock hosts, and has the appliance use their DNS.
func (b *box) mockInternet() *internet {
	b.t.Helper()
	n := new(internet)
	for _, host := range []string{libraries4, libraries6, stranger4, stranger6, database4, database6, makers4, catalogs4} {
		b.lan("ip address add " + host + " dev lo")
	}
	must(b.t, b.OnLAN(func() error {
		queries, err := net.ListenPacket("udp", at(lab.PlayerIPv4, 53))
		if err != nil {
			return err
		}
		context.AfterFunc(b.ctx, func() { _ = queries.Close() })
		go func() { _ = dns.ActivateAndServe(nil, queries, n) }()
		for _, port := range []int{mockPort, mockPort + 1} {
			l, err := net.Listen("tcp", at("", port))
			if err != nil {
				return err
			}
			context.AfterFunc(b.ctx, func() { _ = l.Close() })
			go echoAll(l)
		}
		return nil
	}))
	b.useMockDNS()
	return n
}

// useMockDNS lasts until the next boot.
func (b *box) useMockDNS() {
	b.t.Helper()
	b.sh(`resolvectl dns "$(ip -o route show default | cut -d' ' -f5)" ` + lab.PlayerIPv4)
}

func echoAll(l net.Listener) {
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		go func() {
			defer conn.Close()
			_, _ = io.Copy(conn, conn)
		}()
	}
}

// lan runs a command in the LAN's namespace.
func (b *box) lan(command string) {
	b.t.Helper()
	if out, err := b.PlayerCommand(b.ctx, strings.Fields(command)...).CombinedOutput(); err != nil {
		b.t.Fatalf("%s: %v: %s", command, err, out)
	}
}
