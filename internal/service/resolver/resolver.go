// Package resolver is the server's only DNS. It answers for allowed names
// alone, and has the keeper open the firewall to each answer before giving it.
// It parses what the server sends, so it holds no capability.
package resolver

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/netutil"
	"golang.org/x/time/rate"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/network"
	"gar/internal/policyfile"
	"gar/internal/rpc"
)

const (
	queriesPerSecond = 200
	maxConnections   = 32
	timeout          = 5 * time.Second
	// maxTTL is well within the time for which the firewall keeps an answer.
	maxTTL = 60
)

type resolver struct {
	policy   policyfile.File
	upstream string
	keeper   rpc.Client
	queries  *rate.Limiter

	mu      sync.Mutex
	refused network.Attempts
}

// Run answers the server until ctx ends.
func Run(ctx context.Context) error {
	r := &resolver{
		policy: appliance.PolicyFile, upstream: appliance.UpstreamDNS,
		keeper:  rpc.NewClient("gar-gate", appliance.PermitSocket, timeout),
		queries: rate.NewLimiter(queriesPerSecond, queriesPerSecond),
		refused: network.Attempts{},
	}
	mux := rpc.NewMux(appliance.CoreUID)
	api.Refused.Handle(mux, r.drain)
	return daemon.Service{
		Sockets: daemon.Sockets{
			"resolver": mux.Serve,
			"dns": func(ctx context.Context, l net.Listener) error {
				return r.serve(ctx, &dns.Server{Listener: netutil.LimitListener(l, maxConnections)})
			},
		},
		Datagrams: func(ctx context.Context, conn net.PacketConn) error {
			return r.serve(ctx, &dns.Server{PacketConn: conn})
		},
	}.Run(ctx)
}

func (r *resolver) serve(ctx context.Context, server *dns.Server) error {
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := r.answer(ctx, query)
		if server.PacketConn != nil {
			reply.Truncate(dns.MinMsgSize)
		}
		_ = w.WriteMsg(reply) // the server asks again
	})
	server.NotifyStartedFunc = func() { context.AfterFunc(ctx, func() { _ = server.Shutdown() }) }
	return server.ActivateAndServe()
}

func (r *resolver) answer(ctx context.Context, query *dns.Msg) *dns.Msg {
	reply := new(dns.Msg).SetReply(query)
	reply.RecursionAvailable = true
	if len(query.Question) != 1 || !r.queries.Allow() {
		reply.Rcode = dns.RcodeServerFailure
		return reply
	}
	var err error
	if reply.Rcode, reply.Answer, err = r.resolve(ctx, query.Question[0]); err != nil {
		reply.Rcode, reply.Answer = dns.RcodeServerFailure, nil
	}
	return reply
}

func (r *resolver) resolve(ctx context.Context, q dns.Question) (rcode int, records []dns.RR, err error) {
	policy, err := r.policy.Read()
	if err != nil {
		return 0, nil, err
	}
	name := network.CanonicalName(q.Name)
	if strings.HasSuffix(name, ".arpa") { // these spell out addresses, players' above all
		return dns.RcodeNameError, nil, nil
	}
	if !policy.Resolves(name) {
		r.refuse(name)
		return dns.RcodeNameError, nil, nil
	}

	// A new message, so that nothing of the server's goes out but name and type.
	client := dns.Client{Net: "tcp", Timeout: timeout}
	found, _, err := client.ExchangeContext(ctx, new(dns.Msg).SetQuestion(dns.Fqdn(name), q.Qtype), r.upstream)
	if err != nil {
		return 0, nil, err
	}
	var public []netip.Addr
	records = slices.DeleteFunc(found.Answer, func(record dns.RR) bool {
		record.Header().Ttl = min(record.Header().Ttl, maxTTL)
		addr, ok := address(record)
		switch {
		case !ok:
		case network.IsPublic(addr):
			public = append(public, addr)
		case !policy.Reveals(addr):
			r.refuse(addr.String())
			return true
		}
		return false
	})
	if _, named := policy.EntryFor(name); named && len(public) > 0 {
		_, err = api.KeeperPermit.Call(ctx, r.keeper, api.Permit{Name: name, Addresses: public})
	}
	return found.Rcode, records, err
}

func address(record dns.RR) (netip.Addr, bool) {
	switch record := record.(type) {
	case *dns.A:
		return netip.AddrFromSlice(record.A.To4())
	case *dns.AAAA:
		return netip.AddrFromSlice(record.AAAA)
	}
	return netip.Addr{}, false
}

func (r *resolver) refuse(destination string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refused.Add(destination, 1)
}

func (r *resolver) drain(context.Context, rpc.None) (network.Attempts, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	refused := r.refused
	r.refused = network.Attempts{}
	return refused, nil
}
