//go:build vm

package tests

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gar/internal/clock"
	"gar/internal/lab"
)

func TestPlayersStayForTenMinutes(t *testing.T) {
	boot(t, setup{vm: true}).playersStay(10 * time.Minute)
}

// pester pings from outside without pause. It returns a function that stops
// that and gives, for each address, who answered in turn.
func (b *box) pester() (stop func() []string) {
	ctx, cancel := context.WithCancel(b.ctx)
	var clients sync.WaitGroup
	heard := make([][]string, len(outside))
	for i, host := range outside {
		clients.Go(func() {
			for last := false; !last; last = clock.Sleep(ctx, 50*time.Millisecond) != nil {
				heard[i] = slices.Compact(append(heard[i], b.whoAnswers(host)))
			}
		})
	}
	return func() (turns []string) {
		cancel()
		clients.Wait()
		for _, who := range heard {
			turns = append(turns, strings.Join(who, ", "))
		}
		return turns
	}
}

func TestGateAcrossBoots(t *testing.T) {
	b := boot(t, setup{vm: true})

	for _, c := range []struct {
		name    string
		restart func(context.Context) error
	}{{"Reboot", b.Reboot}, {"PowerCut", b.CutPower}} {
		b.run(c.name, func(t *testing.T, b *box) {
			bootID := b.health().BootID
			b.answeredBy(theServer, outside...)
			stop := b.pester()
			must(t, c.restart(b.ctx))
			b.awaitReady()
			equal(t, "same boot", b.health().BootID == bootID, false)
			for _, turns := range stop() {
				// It may get through until the old boot ends, and never after.
				if after := strings.TrimPrefix(turns, theServer); strings.Contains(after, theServer) || !strings.HasSuffix(after, theListener) {
					t.Errorf("a client was answered by %s", turns)
				}
			}
			b.do("gate", "open")
			b.answeredBy(theServer, outside...)
		})
	}

	b.run("WallClock", func(t *testing.T, b *box) {
		b.do("gate", "open", "--for", "1h")
		p := b.join(lab.ApplianceIPv4)
		for _, step := range []string{"+10 days", "-20 days", "+10 days"} {
			b.sh(fmt.Sprintf("date --set=%q; sleep 35", step))
			p.says("after " + step)
		}
		p.ask("quit", "end")

		// The watchdog is held off, so that only the kernel can end the lease.
		const keeper = "systemctl show --value -p MainPID gar-gate"
		pid := b.sh(keeper)
		b.sh(`systemctl service-watchdogs no; systemctl kill --signal=STOP gar-gate; date --set='-1 day'; sleep 31`)
		equal(t, "leased", b.leased(), false)
		equal(t, "the keeper", b.sh(keeper), pid)
		b.sh(`systemctl kill --signal=CONT gar-gate; date --set='+1 day'; systemctl service-watchdogs yes`)
		b.answeredBy(theListener, outside...)
	})

	b.run("VerifiedReopensOnlyWhenHealthy", func(t *testing.T, b *box) {
		b.do("gate", "reopen", "verified")
		b.do("gate", "open")
		// greeter refuses data of another schema.
		const data = "/srv/gar/server/plugins/greeter/data.txt"
		b.sh("cp " + data + " /srv/gar/data.txt; echo schema=9 >" + data + "; sync")
		must(t, b.CutPower(b.ctx))
		stop := b.pester()
		b.eventually("a retry", func() bool {
			_, found := b.try(`grep '"Action":"retry"' /var/lib/gar/core/evidence/*.jsonl`)
			return found
		})
		for _, turns := range stop() {
			equal(t, "a client reached the unhealthy server", strings.Contains(turns, theServer), false)
		}
		b.sh("cat /srv/gar/data.txt >" + data)
		b.eventually("a reopening", b.leased)
		b.answeredBy(theServer, outside...)
	})
}
