//go:build container

package tests

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/operation"
	"gar/internal/session"
	"gar/internal/settings"
	"gar/internal/tool"
)

var folders = []struct{ name, fill string }{
	{"empty", "true"},
	{"2GB-100000files", `mkdir region tiles; head -c 2G /dev/urandom | split -b 5M - region/r
		head -c 100M /dev/urandom | split -a 4 -b 1K - tiles/t; sync -f .`},
}

// BenchmarkQualify times a run that needs no reboot.
func BenchmarkQualify(bench *testing.B) {
	for _, folder := range folders {
		b := boot(bench, setup{})
		b.sh("cd /srv/gar/server/world; " + folder.fill)
		measure(bench, folder.name, func() error { return b.Owner(b.ctx, nil, "qualify", "--again", "--yes") })
	}
}

// downtime reports that of the operations that run gives, and GAR's own share
// of it: all but the server's stop, and its start with the settling time.
func downtime(bench *testing.B, name string, run func(turn int) tool.Operation) {
	bench.Run(name, func(bench *testing.B) {
		var whole, own []time.Duration
		for bench.Loop() {
			op := run(len(own))
			closed := time.Duration(op.DowntimeMS) * time.Millisecond
			whole = append(whole, closed)
			for _, step := range op.Steps {
				if step.Kind == operation.Stop || step.Kind == operation.Verify {
					closed -= step.SettledAt.Sub(step.PreparedAt)
				}
			}
			own = append(own, closed)
		}
		report(bench, "whole-ms", whole)
		report(bench, "own-ms", own)
	})
}

func BenchmarkDowntime(bench *testing.B) {
	for _, folder := range folders {
		bench.Run(folder.name, func(bench *testing.B) {
			b := boot(bench, setup{})
			b.sh("cd /srv/gar/server/world; " + folder.fill)
			downtime(bench, "change", func(turn int) tool.Operation {
				proposal := b.proposal("greeter", []string{"1.1.0", "1.0.0"}[turn%2])
				proposal.ClientRequestID = rand.Text()
				i := call(b, tool.ProposePluginChange, proposal)
				// Following waits on the journal; polling would slow what is timed.
				return owner[tool.Operation](b, "intent", "approve", "--id", i.ID, "--digest", i.Digest)
			})
			restore := "backup restore " + owner[tool.Operation](b, "server", "restart").ID + " --yes"
			for name, command := range map[string]string{
				"restart": "server restart", "restore": restore, "plugin": restore + " --plugin greeter", "world": restore + " --world world",
			} {
				downtime(bench, name, func(int) tool.Operation { return owner[tool.Operation](b, strings.Fields(command)...) })
			}
			measure(bench, "point", func() error { return b.Owner(b.ctx, nil, "backup", "now") })
		})
	}
}

func BenchmarkCalls(bench *testing.B) {
	b := boot(bench, setup{tune: func(s *settings.Settings) { s.Limits.Burst = 1e6 }})
	i := b.propose("greeter", "1.1.0")
	inputs := map[string]any{"propose_plugin_change": b.proposal("greeter", "1.1.0"), "get_operation": tool.Reference{Reference: i.ID}}
	for _, described := range tool.For(session.Scope{}) {
		measure(bench, described.Name, func() error {
			result, err := b.agent.CallTool(b.ctx, &mcp.CallToolParams{Name: described.Name, Arguments: inputs[described.Name]})
			if err == nil && result.IsError {
				return fmt.Errorf("refused: %v", result.Content)
			}
			return err
		})
	}
	for _, command := range []string{
		"status", "doctor", "doctor --report", "machine", "machine --name craft", "ssh status", "backup list",
		"settings", "files ls plugins", "files show eula.txt", "server logs", "server console list",
		"egress list", "egress allow example.org", "gate open", "gate close",
	} {
		measure(bench, "garctl "+command, func() error { return b.Owner(b.ctx, nil, strings.Fields(command)...) })
	}
}

func measure(bench *testing.B, name string, f func() error) {
	bench.Run(name, func(bench *testing.B) {
		var times []time.Duration
		for bench.Loop() {
			start := time.Now()
			must(bench, f())
			times = append(times, time.Since(start))
		}
		report(bench, "ms", times)
	})
}

// report gives the median, in place of the mean of the whole loop.
func report(bench *testing.B, unit string, times []time.Duration) {
	slices.Sort(times)
	bench.ReportMetric(0, "ns/op")
	bench.ReportMetric(times[len(times)/2].Seconds()*1000, unit)
}
