//go:build container || vm

package tests

import (
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/lab"
	"gar/internal/paper/ping"
)

// echoPort is declared for TCP and UDP by startEcho.
const echoPort = 19132

// silence is how long a test listens to conclude that nothing comes.
const silence = time.Second

var (
	outside  = []string{lab.ApplianceIPv4, lab.ApplianceIPv6}
	loopback = []string{"127.0.0.1", "::1"}
	anywhere = append(outside[:2:2], loopback...)
)

func at(host string, port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }

// shareLoopback makes the loopback addresses work wherever a test names an address.
func (b *box) shareLoopback() {
	b.t.Helper()
	for _, host := range loopback {
		must(b.t, b.ShareLoopback(b.ctx, at(host, appliance.GamePort)))
	}
}

func (b *box) gate() api.Gate { return owner[api.Gate](b, "gate", "status") }

// leased asks nft, not GAR.
func (b *box) leased() bool {
	_, found := b.try("nft get element inet gar lease '{ 25565 }'")
	return found
}

// startEcho runs an echo in the server's container, and declares its port.
func (b *box) startEcho(flags string) {
	b.t.Helper()
	b.installProbe()
	b.sh(fmt.Sprintf("ctr -n gar task exec --detach --log-uri file:///dev/null --exec-id echo server /data/probe echo %d %s", echoPort, flags))
	b.do("gate", "port", "add", fmt.Sprintf("%d/tcp", echoPort), fmt.Sprintf("%d/udp", echoPort))
	b.eventually("the echo", func() bool {
		conn, err := b.Dial(b.ctx, "tcp", at(lab.ApplianceIPv4, echoPort))
		return err == nil && conn.Close() == nil
	})
}

func (b *box) dial(network, host string, port int) net.Conn {
	b.t.Helper()
	conn, err := b.Dial(b.ctx, network, at(host, port))
	must(b.t, err)
	b.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// answers sends a message on each connection, and counts those on which any
// byte comes back within patience.
func answers(message string, patience time.Duration, conns ...net.Conn) int {
	var (
		count atomic.Int32
		all   sync.WaitGroup
	)
	for _, conn := range conns {
		all.Go(func() {
			_ = conn.SetDeadline(time.Now().Add(patience))
			if message != "" {
				_, _ = io.WriteString(conn, message)
			}
			if n, _ := conn.Read(make([]byte, 4096)); n > 0 {
				count.Add(1)
			}
		})
	}
	all.Wait()
	return int(count.Load())
}

// Who can answer a ping on the game port.
const (
	theServer   = "the server"
	theListener = "the listener"
	nobody      = "nobody"
)

func (b *box) whoAnswers(host string) string {
	ctx, cancel := context.WithTimeout(b.ctx, 10*time.Second)
	defer cancel()
	var status ping.Status
	err := b.OnLAN(func() (err error) {
		status, err = ping.Ask(ctx, at(host, appliance.GamePort))
		return err
	})
	switch {
	case err != nil:
		return nobody
	case status.Version == "Maintenance":
		return theListener
	}
	return theServer
}

func (b *box) answeredBy(want string, hosts ...string) {
	b.t.Helper()
	for _, host := range hosts {
		equal(b.t, "who answers at "+host, b.whoAnswers(host), want)
	}
}

// playersStay keeps a bot on each address, and bulk flows and datagrams beside
// them, through every renewal in a span of time.
func (b *box) playersStay(span time.Duration) {
	t := b.t
	b.shareLoopback()
	b.startEcho("")
	var players []player
	for i, host := range anywhere {
		players = append(players, b.joinAs(host, fmt.Sprint("player", i)))
	}

	ctx, stop := context.WithTimeout(b.ctx, span)
	defer stop()
	var (
		flows            sync.WaitGroup
		bytes, datagrams atomic.Int64
	)
	for _, host := range outside {
		stream, packets := b.dial("tcp", host, echoPort), b.dial("udp", host, echoPort)
		flows.Go(func() {
			for block := make([]byte, 64<<10); ctx.Err() == nil; bytes.Add(int64(2 * len(block))) {
				_, err := stream.Write(block)
				if err == nil {
					_, err = io.ReadFull(stream, block)
				}
				if err != nil {
					t.Errorf("the bulk flow to %s broke after %d bytes: %v", host, bytes.Load(), err)
					return
				}
			}
		})
		flows.Go(func() {
			for ; clock.Sleep(ctx, 2*time.Millisecond) == nil; datagrams.Add(1) {
				if answers("ping", 20*time.Second, packets) != 1 {
					t.Errorf("a datagram to %s was lost after %d", host, datagrams.Load())
					return
				}
			}
		})
	}
	for round := 0; clock.Sleep(ctx, 5*time.Second) == nil; round++ {
		for i, p := range players {
			p.says(fmt.Sprintf("round %d from %d", round, i))
		}
	}
	flows.Wait()
	equal(t, "openings", b.sh("journalctl --boot --unit=gar-gate --grep='gate (opened|closed)' --output=cat | wc -l"), "1")
	t.Logf("%v with no drop: %d MB and %d datagrams passed", span, bytes.Load()/1e6, datagrams.Load())
}
