//go:build vm

package tests

import (
	"testing"

	"gar/internal/settings"
	"gar/internal/verdict"
)

func TestChangeSurvivesReboot(t *testing.T) {
	b := boot(t, setup{vm: true, tune: slowToSettle})
	contains(t, b.sh("cat /sys/dev/block/$(findmnt -rno MAJ:MIN /usr)/dm/uuid"), "CRYPT-VERITY")
	b.goodUpdate(verdict.Correlated)
	b.brokenUpdate(verdict.Correlated)
	b.rebootsClosed(verdict.Correlated)
}

// Unlike a copy's, this qualification meets the image's own kernel, and a real reboot.
// Only here do clones have cgroup controllers.
func TestNewApplianceQualifiesItself(t *testing.T) {
	b := boot(t, setup{vm: true, fresh: true, tune: func(s *settings.Settings) { s.Java.Heap = "1G" }})
	out, _ := b.ctl("", "qualify", "--status")
	contains(t, out, "closed after a reboot with a new boot ID", "all passed")

	b.prints(0, "intent rehearse --id "+b.propose("greeter", "1.1.0").ID, "PASS")
	equal(t, "the clones' CPU weight", b.sh("cat /sys/fs/cgroup/clones.slice/cpu.weight"), "10")
}
