package resolver

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/time/rate"

	"gar/internal/api"
	"gar/internal/network"
	"gar/internal/policyfile"
	"gar/internal/rpc"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(v T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

// newResolver returns a resolver whose upstream gives every name a public, a
// private and a link-local address, and whose keeper is permit.
func newResolver(t *testing.T, permit func(api.Permit) error) *resolver {
	dir := t.TempDir()
	upstream := must[net.Listener](t)(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = upstream.Close() })
	go func() {
		_ = dns.ActivateAndServe(upstream, nil, dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
			reply := new(dns.Msg).SetReply(query)
			for _, addr := range []string{"203.0.113.1", "10.0.0.5", "169.254.0.1"} {
				record, _ := dns.NewRR(query.Question[0].Name + " 86400 A " + addr)
				reply.Answer = append(reply.Answer, record)
			}
			_ = w.WriteMsg(reply)
		}))
	}()

	keeper, socket := rpc.NewMux(os.Getuid()), must[net.Listener](t)(net.Listen("unix", filepath.Join(dir, "s")))
	api.KeeperPermit.Handle(keeper, func(_ context.Context, p api.Permit) (rpc.None, error) { return rpc.None{}, permit(p) })
	go func() { _ = keeper.Serve(t.Context(), socket) }()

	r := &resolver{
		policy: policyfile.File(filepath.Join(dir, "policy")), upstream: upstream.Addr().String(),
		keeper: rpc.NewClient("keeper", socket.Addr().String(), time.Minute), queries: rate.NewLimiter(0, 10), refused: network.Attempts{},
	}
	if err := r.policy.Write(network.Policy{Allowed: []network.Destination{{Name: "good.test"}}}); err != nil {
		t.Fatal(err)
	}
	return r
}

func ask(t *testing.T, r *resolver, name string) string {
	reply := r.answer(t.Context(), new(dns.Msg).SetQuestion(name, dns.TypeA))
	return strings.Join(strings.Fields(fmt.Sprint(dns.RcodeToString[reply.Rcode], reply.Answer)), " ")
}

func TestAnswerHoldsOnlyWhatTheFirewallHasOpened(t *testing.T) {
	permits := make(chan api.Permit, 10)
	r := newResolver(t, func(p api.Permit) error { permits <- p; return nil })
	for name, want := range map[string]string{
		"GOOD.test.":              "NOERROR[good.test. 60 IN A 203.0.113.1]",
		"other.test.":             "NXDOMAIN[]",
		"1.2.0.192.in-addr.arpa.": "NXDOMAIN[]",
	} {
		if got := ask(t, r, name); got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
	if p := <-permits; p.Name != "good.test" || len(p.Addresses) != 1 || p.Addresses[0] != netip.MustParseAddr("203.0.113.1") || len(permits) != 0 {
		t.Errorf("permitted %v, and %d more", p, len(permits))
	}
	if got := fmt.Sprint(r.refused); got != "map[10.0.0.5:1 169.254.0.1:1 other.test:1]" {
		t.Errorf("refused %s", got)
	}
}

func TestNothingIsAnsweredWithoutKeeperPolicyOrAllowance(t *testing.T) {
	working := func(api.Permit) error { return nil }
	noKeeper, noPolicy, flooded := newResolver(t, func(api.Permit) error { return os.ErrClosed }), newResolver(t, working), newResolver(t, working)
	noPolicy.policy += ".missing"
	flooded.queries.AllowN(time.Now(), 10)
	for i, r := range []*resolver{noKeeper, noPolicy, flooded} {
		if got := ask(t, r, "good.test."); got != "SERVFAIL[]" {
			t.Errorf("%d: %s", i, got)
		}
	}
}
