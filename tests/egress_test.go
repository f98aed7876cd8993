//go:build container

package tests

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
)

func (b *box) serverReaches(port int, hosts ...string) {
	b.t.Helper()
	for _, host := range hosts {
		b.sh(inServer + "dial tcp " + at(host, port))
	}
}

func (b *box) serverIsRefused(port int, hosts ...string) {
	b.t.Helper()
	for _, host := range hosts {
		b.sh(probe + "dial tcp " + at(host, port)) // so that it is the server who is refused
		b.denied(inServer+"dial tcp "+at(host, port), "connection refused")
	}
}

func TestServerReachesOnlyWhatTheOwnerAllows(t *testing.T) {
	b := boot(t, setup{})
	b.installProbe()
	world, pid := b.mockInternet(), b.pid()
	own := []string{appliance.LinkIPv4, "fd00:6::1", lab.ApplianceIPv4, lab.ApplianceIPv6}

	b.run("NothingByDefault", func(t *testing.T, b *box) {
		b.serverIsRefused(mockPort, libraries4, libraries6, database4, database6)
		b.denied(inServer+"lookup libraries.test", "no such host")
		b.denied(inServer+"lookup database.test", "no such host")
		equal(t, "names that left the appliance", world.questions(), "")
		out, _ := b.ctl("", "egress", "list")
		contains(t, out, "sessionserver.mojang.com", "libraries.test", at(database4, mockPort), at(libraries6, mockPort))
	})
	b.run("SuggestedNames", func(t *testing.T, b *box) {
		out, _ := b.ctl("yes\n", "egress", "suggest")
		contains(t, out, "garctl egress allow database.test libraries.test")
		b.serverIsRefused(mockPort, libraries4) // until it is an answer
		contains(t, b.sh(inServer+"lookup LIBRARIES.test"), libraries4, libraries6)
		b.serverReaches(mockPort, libraries4, libraries6)
		b.serverIsRefused(mockPort, stranger4, stranger6)
		b.denied(inServer+"lookup eu.libraries.test", "no such host")
		b.do("egress", "allow", "*.libraries.test")
		b.serverReaches(mockPort, "eu.libraries.test")
	})
	b.run("NoPrivateAddressByWayOfAName", func(_ *testing.T, b *box) {
		b.denied(inServer+"lookup database.test", "no such host")
		b.serverIsRefused(mockPort, database4, database6)
		// Nor if the resolver had been tricked.
		b.sh(fmt.Sprintf("nft add element inet gar named4 '{ %s }'; nft add element inet gar named6 '{ %s }'", database4, database6))
		b.serverIsRefused(mockPort, database4, database6)
	})
	b.run("Addresses", func(_ *testing.T, b *box) {
		b.do("egress", "allow", at(database4, mockPort), at(database6, mockPort))
		b.serverReaches(mockPort, database4, database6, "database.test")
		b.serverIsRefused(mockPort+1, database4, database6)
		b.do("egress", "allow", "10.99.0.0/16", "10.99.0.0/24", "10.100.0.0/16", database6)
		b.serverReaches(mockPort+1, database4, database6)
		b.do("egress", "deny", "10.99.0.0/16", "10.99.0.0/24", database6)
	})
	b.run("DenyCutsItsConnectionsAndNoOthers", func(t *testing.T, b *box) {
		b.do("egress", "allow", "stranger.test")
		b.sh(inServer + "lookup stranger.test")
		for _, host := range []string{stranger4, stranger6, libraries4, database6} {
			b.sh(`ctr -n gar task exec --detach --log-uri file:///dev/null --exec-id "hold$RANDOM" server /data/probe hold ` + at(host, mockPort))
		}
		held := func() string { return b.sh("ip netns exec gar-server ss -Htn state established dport = 8080") }
		b.eventually("four connections", func() bool { return strings.Count(held(), ":8080") == 4 })
		b.do("egress", "deny", "stranger.test")
		b.eventually("two to end", func() bool { return strings.Count(held(), ":8080") <= 2 })
		b.serverIsRefused(mockPort, stranger4, stranger6)
		contains(t, held(), libraries4, database6)
		b.refused(fault.NotFound, "egress", "deny", "stranger.test")
	})
	b.run("WholePublicInternet", func(_ *testing.T, b *box) {
		b.do("egress", "allow", "--public")
		b.serverReaches(mockPort, stranger4, stranger6, "stranger.test")
		b.serverIsRefused(mockPort+1, database4, database6)
		b.do("egress", "deny", "--public")
		b.serverIsRefused(mockPort, stranger4, stranger6)
	})
	b.run("NeverTheApplianceOrLinkLocal", func(t *testing.T, b *box) {
		b.do("egress", "allow", "--public", "0.0.0.0/0", "::/0", lab.ApplianceIPv4)
		b.serverIsRefused(appliance.GamePort, own...)
		// Link-local addresses are proved by reading the rules, never by dialling one.
		before, _, _ := strings.Cut(b.sh("nft list chain inet gar egress"), "accept")
		contains(t, before, "ip daddr 169.254.0.0/16 goto refuse", "ip6 daddr fe80::/10 goto refuse")
		contains(t, b.sh("nft list chain inet gar forward"), "policy drop", `iifname "paper" goto egress`)
		for _, never := range []string{"169.254.0.0/16", "fe80::1", "127.0.0.1:3306", "localhost", "https://example.org/"} {
			b.refused(fault.InvalidRequest, "egress", "allow", never)
		}
	})

	equal(t, "the server's pid", b.pid(), pid)
	b.do("gate", "open") // which proves every set against the policy
	var summaries []string
	for _, r := range b.evidence() {
		if r.EventName == "egress" {
			summaries = append(summaries, r.Event.ResourceID)
		}
	}
	contains(t, strings.Join(summaries, "\n"), "attempts at", "libraries.test")
}

// Field cases 25 and 12.
func TestPluginThatNeedsAnotherMachine(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Retry.Duration = 45 * time.Second }})
	b.mockInternet()
	must(t, b.AddFixtures(b.ctx, "fetcher-1.0.0"))
	out, _ := b.ctl("", "plugin", "install", "fetcher", "--yes")
	contains(t, out, "ROLLED_BACK", "garctl egress allow libraries.test")
	b.do("egress", "allow", "libraries.test")
	b.change("fetcher", "1.0.0", operation.Succeeded)

	count := func(action string) (n int) {
		for _, r := range b.evidence() {
			if r.Event.Action == action {
				n++
			}
		}
		return n
	}
	// After a reboot the mock DNS is not yet known, as if it were booting too.
	b.do("gate", "reopen", "verified")
	must(t, b.Reboot(b.ctx))
	b.eventually("two retries", func() bool {
		if b.leased() {
			t.Fatal("the gate opened for a failed plugin")
		}
		return count("retry") >= 2
	})
	contains(t, fmt.Sprint(owner[api.Status](b, "status").Warnings), "fetcher was enabled before and no longer is")
	b.useMockDNS()
	b.eventually("a reopening", b.leased)
	b.answeredBy(theServer, outside...)
	equal(t, "warnings", fmt.Sprint(b.gate().Warnings), "[]")

	// Under manual nothing is retried, and the owner is not locked out.
	b.do("gate", "reopen", "manual")
	retries := count("retry")
	must(t, b.Reboot(b.ctx))
	b.staysClosed()
	equal(t, "retries", count("retry"), retries)
	out, status := b.ctl("", "gate", "open")
	equal(t, "status", status, 0)
	contains(t, out, "fetcher was enabled before")
}
