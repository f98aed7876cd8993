//go:build container

package tests

import (
	"fmt"
	"slices"
	"testing"

	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/settings"
)

func TestDriftClosesTheGateAndIsReported(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Audit.Duration = 0 }})
	b.installProbe()
	b.do("gate", "reopen", "verified")
	const otherImage = `ctr -n gar image rm gar.local/runtime:latest`
	const otherSpec = `ctr -n gar container label server gar.heap=1`
	for _, c := range []struct{ name, drift, report, undo string }{
		{"RuleAhead", "nft insert rule inet gar forward ct state established accept", "rules are not those", ""},
		{"OtherTable", "nft add table ip other", "rules are not those", ""},
		{"Flushed", "nft flush ruleset", "rules are not those", ""},
		{"UndeclaredPort", "nft add element inet gar tcp_ports '{ 25575 }'", "set tcp_ports", ""},
		{"SecondLease", "nft add element inet gar lease '{ 25566 }'", "did not make", ""},
		{"IngressHook", "tc qdisc add dev paper ingress", "divert", "tc qdisc delete dev paper ingress"},
		{"LooseTracking", "echo 1 >/proc/sys/net/netfilter/nf_conntrack_tcp_loose", "loose tracking", "echo 0 >/proc/sys/net/netfilter/nf_conntrack_tcp_loose"},
		{"SecondLink", "ip link add side type veth peer name side netns gar-server; ip -n gar-server link set side up", "second link", "ip link delete side"},
		{"Listener", "systemd-run --unit=stray --uid=909 " + probe + "echo 4000", "listens on", "systemctl stop stray"},
		{"Spec", otherSpec, "confinement", "restart"},
		{"Image", otherImage, "shipped image", "restart"},
	} {
		b.run(c.name, func(t *testing.T, b *box) {
			b.do("gate", "open")
			conn := b.dial("tcp", lab.ApplianceIPv4, 25565)
			answers(statusHandshake, silence/10, conn)
			b.sh(c.drift)
			b.eventually("the close", func() bool { gate := b.gate(); return gate.OK() && !gate.Open && len(gate.Warnings) > 0 })
			b.eventually("the latch", func() bool { return b.gate().Reason == b.gate().Warnings[0].Message })
			contains(t, b.gate().Reason, c.report)
			equal(t, "the flow survives", answers(statusRequest, silence, conn), 0)
			b.answeredBy(theListener, outside...)

			if c.undo != "" {
				b.refused(fault.ExternalIntervention, "gate", "open")
			}
			if c.undo == "restart" {
				b.do("server", "stop")
				b.do("server", "start")
			} else if c.undo != "" {
				b.sh(c.undo)
			}
		})
	}
	b.run("LeaseFromNowhere", func(_ *testing.T, b *box) {
		b.do("gate", "close")
		b.sh("nft add element inet gar lease '{ 25565 }'")
		b.eventually("the report", func() bool { return b.gate().Reason == "the firewall holds a lease that the keeper did not make" })
		b.staysClosed()
	})

	b.do("gate", "open")
	b.answeredBy(theServer, outside...)
	equal(t, "warnings", fmt.Sprint(b.gate().Warnings), "[]")
	if !slices.ContainsFunc(b.evidence(), func(r evidence.Record) bool { return r.EventName == "drift" }) {
		t.Error("no drift is in the evidence")
	}
}

func TestNothingStartsWithoutTheRuleset(t *testing.T) {
	b := boot(t, setup{})
	b.do("server", "stop")
	// As at a boot whose rules do not load. gar-core goes first, or its next call
	// to the keeper would cancel the stop; garctl starts it again.
	b.sh(`echo 'table nonsense {' >/etc/broken; mount --bind /etc/broken /usr/lib/gar/gar.nft
		systemctl stop gar-core; systemctl stop gar-network; ip netns delete gar-server; nft flush ruleset`)
	b.denied("systemctl start systemd-networkd", "dependency job")
	b.denied("systemctl start gar-exec", "dependency job")
	contains(t, b.sh("journalctl --unit=gar-network --output=cat"), "syntax error")
	b.refused(fault.PreconditionUnavailable, "server", "start")
	b.denied("ctr -n gar task list | grep RUNNING || { echo none runs; false; }", "none runs")
}
