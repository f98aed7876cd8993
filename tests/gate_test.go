//go:build container

package tests

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/network"
	"gar/internal/operation"
	"gar/internal/settings"
)

func shortLease(s *settings.Settings) { s.Lease.Duration = 4 * time.Second }

func TestPlayersStayThroughRenewals(t *testing.T) {
	boot(t, setup{tune: func(s *settings.Settings) { s.Lease.Duration = 6 * time.Second }}).playersStay(20 * time.Second)
}

func TestRestartingUnitsDropsNoPlayer(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Audit.Duration = 0 }})
	b.shareLoopback()
	var players []player
	for i, host := range anywhere {
		players = append(players, b.joinAs(host, fmt.Sprint("player", i)))
	}
	pid := b.pid()
	for _, unit := range []string{"gar", "gar-core", "gar-host", "gar-reader", "gar-exec", "gar-resolver", "containerd"} {
		b.sh("systemctl restart " + unit)
		b.awaitReady()
		for i, p := range players {
			p.says(fmt.Sprintf("%d is here after %s", i, unit))
		}
	}
	equal(t, "the server's pid", b.pid(), pid)
	b.change("greeter", "1.1.0", operation.Succeeded)
}

// The game's own packets, for protocol 775.
const (
	statusHandshake = "\x08\x00\x87\x06\x01x\x63\xdd\x01"
	loginHandshake  = "\x08\x00\x87\x06\x01x\x63\xdd\x02"
	statusRequest   = "\x01\x00"
	loginStart      = "\x17\x00\x05ghost0123456789abcdef"
)

// begin connects to the server from everywhere, and sends a handshake.
func (b *box) begin(handshake string) (conns []net.Conn) {
	b.t.Helper()
	before := b.connections()
	for _, host := range anywhere {
		conn := b.dial("tcp", host, appliance.GamePort)
		_, err := io.WriteString(conn, handshake)
		must(b.t, err)
		conns = append(conns, conn)
	}
	b.eventually("the server to have them", func() bool { return b.connections() >= before+len(conns) })
	return conns
}

// connections counts those that the server holds.
func (b *box) connections() int {
	n, err := strconv.Atoi(b.sh("ip netns exec gar-server ss -Htn state established sport = 25566 | wc -l"))
	must(b.t, err)
	return n
}

// With field case 23.
func TestNoBytePassesAfterClose(t *testing.T) {
	b := boot(t, setup{})
	b.shareLoopback()
	b.startEcho("--log /data/received --cue /data/cue")
	echoes := func() (conns []net.Conn) {
		for _, host := range outside {
			conns = append(conns, b.dial("tcp", host, echoPort), b.dial("udp", host, echoPort))
		}
		return conns
	}
	equal(t, "logins while open", answers(loginStart, 10*time.Second, b.begin(loginHandshake)...), 4)
	equal(t, "pings while open", answers(statusRequest, 10*time.Second, b.begin(statusHandshake)...), 4)
	talking, listening, idleEchoes := echoes(), echoes(), echoes()
	equal(t, "echoes while open", answers("hello\n", 10*time.Second, slices.Concat(talking, idleEchoes)...), 8)
	answers("later\n", silence/10, listening...)
	b.eventually("the messages", func() bool { return b.sh("grep -c later /srv/gar/server/received") == "4" })
	logins, idlePings := b.begin(loginHandshake), b.begin(statusHandshake)
	b.sh(asUser("gar-listener") + probe + "dial tcp " + appliance.RelayAddress)

	b.do("gate", "close")
	b.sh("touch /srv/gar/server/cue")
	equal(t, "from the server after the close", answers("", silence, listening...), 0)
	equal(t, "logins in flight", answers(loginStart, silence, logins...), 0)
	equal(t, "echoes after the close", answers("too late\n", silence, talking...), 0)
	b.answeredBy(theListener, anywhere...)
	for _, address := range []string{appliance.RelayAddress, appliance.ServerAddress, at(appliance.ServerIPv6, 25566), at(appliance.ServerIPv4, echoPort)} {
		b.denied(asUser("gar-listener")+probe+"dial tcp "+address, "connection refused")
	}
	early := []net.Conn{b.dial("udp", lab.ApplianceIPv4, echoPort), b.dial("udp", lab.ApplianceIPv6, echoPort)}
	equal(t, "datagrams while closed", answers("too late\n", silence, early...), 0)

	b.do("gate", "open")
	b.answeredBy(theServer, anywhere...)
	equal(t, "idle game flows", answers(statusRequest, silence, idlePings...), 0)
	equal(t, "idle streams", answers("too late\n", silence, idleEchoes[0], idleEchoes[2]), 0)
	equal(t, "datagram flows begun while closed", answers("hello\n", 10*time.Second, early...), 2)
	equal(t, "what passed the closed gate", b.sh("grep -c 'too late' /srv/gar/server/received || true"), "0")

	b.run("ServersOwnAddressIsNoWayIn", func(t *testing.T, b *box) {
		b.lan("ip route add " + appliance.ServerIPv4 + " via " + lab.ApplianceIPv4)
		b.lan("ip route add " + appliance.ServerIPv6 + " via " + lab.ApplianceIPv6)
		answers("sideways\n", silence, b.dial("udp", appliance.ServerIPv4, echoPort), b.dial("udp", appliance.ServerIPv6, echoPort))
		equal(t, "what arrived", b.sh("grep -c sideways /srv/gar/server/received || true"), "0")
	})
	b.run("RemovingAPortCutsItAndNothingElse", func(t *testing.T, b *box) {
		p, conns := b.join(lab.ApplianceIPv4), echoes()
		equal(t, "before", answers("hello\n", 10*time.Second, conns...), 4)
		b.do("gate", "port", "remove", "19132/udp")
		equal(t, "datagrams", answers("hello\n", silence, conns[1], conns[3]), 0)
		equal(t, "streams", answers("hello\n", 10*time.Second, conns[0], conns[2]), 2)
		b.do("gate", "port", "add", "19132/UDP")
		equal(t, "datagrams again", answers("hello\n", 10*time.Second, conns[1], conns[3]), 2)
		p.says("still here")
	})
}

func TestLeaseEndsWhateverDies(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { shortLease(s); s.Timeouts.Drain.Duration = 3 * time.Second }})
	b.shareLoopback()
	for _, c := range []struct{ name, fail, mend string }{
		{"KeeperFrozen", "systemctl kill --signal=STOP gar-gate", "systemctl kill --signal=CONT gar-gate"},
		{"KeeperKilled", "systemctl kill --signal=KILL gar-gate", "true"},
		{"KeeperRestarted", "systemctl restart gar-gate", "true"},
		{"ServerFrozen", "ctr -n gar task kill -s STOP server", "ctr -n gar task kill -s CONT server"},
		{"ServerKilled", "ctr -n gar task kill -s KILL server", "true"},
		{"ServerExitsWithZero", "echo stop >/run/gar/console.in", "true"},
	} {
		b.run(c.name, func(t *testing.T, b *box) {
			b.do("gate", "open")
			conns := b.begin(statusHandshake)
			b.sh(c.fail)
			// A renewal that was already acknowledged can land just after.
			must(t, clock.Sleep(b.ctx, 4*time.Second+silence/2))
			equal(t, "leased", b.leased(), false)
			b.sh(c.mend)
			b.awaitReady()
			equal(t, "flows that survived", answers(statusRequest, silence, conns...), 0)
			b.answeredBy(theListener, anywhere...)
			if gate := b.gate(); gate.Open || gate.Reason == "" {
				t.Errorf("the gate is %+v", gate)
			}
		})
	}
	b.run("OpenWaitsForAStartingServer", func(_ *testing.T, b *box) {
		b.sh("ctr -n gar task kill -s KILL server; while [ -e /proc/" + b.pid() + " ]; do sleep 0.01; done")
		b.do("gate", "open")
		b.answeredBy(theServer, anywhere...)
	})
	b.run("NoAcknowledgementOpensNothing", func(t *testing.T, b *box) {
		b.sh("systemctl restart gar-gate; cd /run/gar/guard; until rm -f ack && mkdir ack; do :; done")
		b.refused(fault.PreconditionUnavailable, "gate", "open")
		equal(t, "leased", b.leased(), false)
		contains(t, b.gate().Reason, "did not acknowledge")

		// Nor does an opening that failed happen later.
		b.do("gate", "close")
		b.do("gate", "reopen", "verified")
		b.refused(fault.PreconditionUnavailable, "gate", "open")
		b.sh("rmdir /run/gar/guard/ack")
		b.staysClosed()
	})
}

// Field case 26.
func TestLagAndPauseDropNobody(t *testing.T) {
	b := boot(t, setup{})
	logged := func(text string) {
		t.Helper()
		b.eventually(text, func() bool { _, found := b.try("grep '" + text + "' /srv/gar/server/logs/latest.log"); return found })
	}
	b.do("server", "stop")
	b.sh("echo pause-when-empty-seconds=1 >/srv/gar/server/server.properties")
	b.do("server", "start")
	logged("pausing")
	b.do("gate", "open")
	p := b.join(lab.ApplianceIPv4)

	b.sh("echo lag 20 >/run/gar/console.in")
	logged("Lagging")
	b.do("gate", "open")
	logged("The lag is over")
	p.says("after the lag")

	// A collector's pause stops GARGuard too.
	b.sh("ctr -n gar task kill -s STOP server; sleep 20; ctr -n gar task kill -s CONT server")
	p.says("after the pause")
	equal(t, "open", b.gate().Open, true)
}

// With field case 22.
func TestOwnersTerms(t *testing.T) {
	b := boot(t, setup{})
	b.shareLoopback()

	b.run("ServerSeesRealAddresses", func(t *testing.T, b *box) {
		b.joinAs(lab.ApplianceIPv4, "four").ask("quit", "end")
		b.joinAs(lab.ApplianceIPv6, "six").ask("quit", "end")
		contains(t, b.sh("cat /srv/gar/server/logs/latest.log"), "four[/192.0.2.1:", "six[/[2001:db8:0:0:0:0:0:1]:")
	})
	b.run("Only", func(t *testing.T, b *box) {
		conns := b.begin(statusHandshake)
		b.do("gate", "open", "--only", lab.PlayerIPv4)
		equal(t, "the guest's flow", answers(statusRequest, 10*time.Second, conns[0]), 1)
		equal(t, "the others' flows", answers(statusRequest, silence, conns[1:]...), 0)
		b.answeredBy(theListener, anywhere[1:]...)

		b.do("gate", "open", "--only", "2001:db8::/64,127.0.0.1", "--only", "2001:db8::1")
		b.change("greeter", "1.1.0", operation.Succeeded)
		b.answeredBy(theListener, lab.ApplianceIPv4)
		b.answeredBy(theServer, anywhere[1:]...)
		for _, bad := range []string{"", "example.org", "192.0.2.1/24"} {
			b.refused(fault.InvalidRequest, "gate", "open", "--only", bad)
		}
		b.sh("systemctl restart gar-gate")
		b.do("gate", "open") // it closed by itself, and keeps the list
		b.answeredBy(theListener, lab.ApplianceIPv4)
		b.answeredBy(theServer, lab.ApplianceIPv6)
		b.do("gate", "open")
		b.answeredBy(theServer, anywhere...)
	})
	b.run("For", func(t *testing.T, b *box) {
		b.do("gate", "reopen", "verified")
		b.do("gate", "open", "--for", "3s")
		b.answeredBy(theServer, lab.ApplianceIPv4)
		b.eventually("the close", func() bool { return !b.leased() })
		b.staysClosed()
		equal(t, "reason", b.gate().Reason, network.TimeIsUp)
	})
	b.run("Message", func(t *testing.T, b *box) {
		const message = `Back at 8, "maintenance" für alle`
		b.do("gate", "message", message)
		b.refused(fault.InvalidRequest, "gate", "message", "\x1b[2J")
		for _, host := range anywhere {
			contains(t, b.knock(host).await("kicked"), "Back at 8", "für alle")
			legacy := b.dial("tcp", host, appliance.GamePort)
			_, err := io.WriteString(legacy, "\xfe\x01")
			must(t, err)
			answer, _ := io.ReadAll(legacy)
			units := make([]uint16, max(len(answer)-1, 0)/2)
			_, err = binary.Decode(answer[min(1, len(answer)):], binary.BigEndian, units)
			must(t, err)
			contains(t, string(utf16.Decode(units)), message)
		}
	})
}

// staysClosed watches the gate for longer than a verified reopening takes.
func (b *box) staysClosed() {
	b.t.Helper()
	b.awaitReady()
	if clock.Until(b.ctx, 4*time.Second, b.leased) {
		b.t.Fatal("the gate opened by itself")
	}
}

func TestVerifiedReopensUnlessTheOwnerClosed(t *testing.T) {
	b := boot(t, setup{})
	b.do("gate", "reopen", "verified")
	reopens := func() {
		t.Helper()
		b.eventually("a reopening", func() bool { return b.whoAnswers(lab.ApplianceIPv4) == theServer })
	}
	pid := b.pid()
	b.sh("ctr -n gar task kill -s KILL server")
	reopens()
	equal(t, "the same process", b.pid() == pid, false)
	b.sh("systemctl restart gar-gate")
	reopens()
	must(t, b.Reboot(b.ctx))
	reopens()

	// The close comes in the middle of a change that began with the gate open.
	i := b.propose("greeter", "1.1.0")
	p := b.join(lab.ApplianceIPv4)
	b.eventually("one player", func() bool { return b.players() == 1 })
	b.approve(i)
	p.hears("restarts for maintenance")
	b.do("gate", "close")
	b.ends(i, operation.Succeeded)
	b.staysClosed()
	must(t, b.Reboot(b.ctx))
	b.staysClosed()
	equal(t, "reason", b.gate().Reason, "the owner closed it")

	b.do("gate", "open")
	b.sh("systemctl stop gar-core.socket gar-owner.socket gar-core")
	out, status := b.ctl("", "gate", "close")
	contains(t, out, "goes around it")
	equal(t, "status", status, 0)
	equal(t, "leased", b.leased(), false)
	must(t, b.Reboot(b.ctx))
	b.staysClosed()
	b.do("gate", "open")
}

func TestFloodLeavesRoomForARealPing(t *testing.T) {
	b := boot(t, setup{})
	b.do("gate", "close")
	b.shareLoopback()
	sources := []string{lab.PlayerIPv4, lab.PlayerIPv6}
	for i := range 18 {
		sources = append(sources, fmt.Sprint("192.0.2.", 100+i))
		b.lan("ip address add " + sources[len(sources)-1] + "/24 dev lan")
	}
	var conns []net.Conn
	t.Cleanup(func() {
		for _, conn := range conns {
			_ = conn.Close()
		}
	})
	for batch := range 10 {
		must(t, b.OnLAN(func() error {
			for i := range 500 {
				source, host := sources[i%len(sources)], lab.ApplianceIPv4
				if batch == 0 {
					source = lab.PlayerIPv4 // the real client's own address, past its share
				}
				if source == lab.PlayerIPv6 {
					host = lab.ApplianceIPv6
				}
				dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(source)}}
				conn, err := dialer.DialContext(b.ctx, "tcp", at(host, appliance.GamePort))
				if err != nil {
					return err
				}
				if conns = append(conns, conn); batch%3 == 2 {
					_, _ = conn.Write([]byte(strings.Repeat(fmt.Sprintf("%c\xff\x7f", i), 1+i)))
				}
			}
			return nil
		}))
		b.answeredBy(theListener, anywhere...)
	}

	listener := "/proc/" + b.sh("systemctl show --value -p MainPID gar-listener")
	var descriptors, peakKB int
	_, err := fmt.Sscan(b.sh("ls "+listener+"/fd | wc -l; grep VmHWM "+listener+"/status | tr -dc 0-9"), &descriptors, &peakKB)
	must(t, err)
	t.Logf("after %d connections: %d descriptors, and a peak of %d MB", len(conns), descriptors, peakKB/1000)
	if descriptors > 2100 || peakKB > 64_000 {
		t.Error("the listener is not bounded")
	}
	equal(t, "restarts", b.sh("systemctl show --value -p NRestarts gar-listener"), "0")
	b.eventually("idle clients to be dropped", func() bool { return len(strings.Fields(b.sh("ls "+listener+"/fd"))) < 20 })
}
