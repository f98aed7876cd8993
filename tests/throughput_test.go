//go:build container

package tests

import (
	"fmt"
	"os/exec"
	"sync"
	"testing"

	"gar/internal/appliance"
	"gar/internal/settings"
)

// BenchmarkSixteenClients times get_health, with its bearer checked and its record
// on disk, beside a tool that does nothing on the official Python SDK.
func BenchmarkSixteenClients(bench *testing.B) {
	const clients, callsEach = 16, 25
	b := boot(bench, setup{tune: func(s *settings.Settings) { s.Limits.CallsPerSecond, s.Limits.EvidenceMBPerDay = 0, 1000 }})
	server := exec.CommandContext(b.ctx, python, "clients/empty.py")
	server.Stderr = bench.Output()
	out, err := server.StdoutPipe()
	must(bench, err)
	must(bench, server.Start())
	bench.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	var pythonURL string
	_, err = fmt.Fscanln(out, &pythonURL)
	must(bench, err)

	for _, target := range []struct {
		name, url string
		dial      dialer
	}{
		{"gar", "http://" + appliance.MCPAddress + "/mcp", b.loopback()},
		{"python", pythonURL, nil},
		{"gar-through-the-tunnel", b.MCPURL(), nil},
	} {
		client := keepAlive(clients, target.dial)
		round := func(bench *testing.B) {
			var all sync.WaitGroup
			for range clients {
				all.Go(func() {
					for range callsEach {
						e := exchange{badge: badge{token: b.Token}, body: toolCall("get_health", "{}")}
						if err := e.send(client, target.url); err != nil || !e.served() {
							bench.Errorf("%v: %v", &e, err)
							return
						}
					}
				})
			}
			all.Wait()
		}
		round(bench)
		bench.Run(target.name, func(bench *testing.B) {
			for bench.Loop() {
				round(bench)
			}
			bench.ReportMetric(0, "ns/op")
			bench.ReportMetric(bench.Elapsed().Seconds()*1000/float64(bench.N*clients*callsEach), "ms/call")
		})
	}
}
