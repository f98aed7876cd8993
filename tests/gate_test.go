//go:build container

package tests

import (
	"testing"

	"gar/internal/lab"
	"gar/internal/operation"
)

func TestRestartingUnitsDropsNoPlayer(t *testing.T) {
	b := boot(t, setup{})
	p, pid := b.join(lab.ApplianceIPv4), b.pid()
	for _, unit := range []string{"gar", "gar-core", "gar-host", "gar-reader", "gar-exec", "gar-listener", "containerd"} {
		b.sh("systemctl restart " + unit)
		must(t, p.Do("chat after "+unit))
		p.hears("after " + unit)
	}
	b.awaitReady()
	equal(t, "the server's pid", b.pid(), pid)
	b.change("greeter", "1.1.0", operation.Succeeded)
}
