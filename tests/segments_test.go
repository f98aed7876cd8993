//go:build container

package tests

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/evidence"
	"gar/internal/lab"
)

func TestEvidenceIsSealedPrunedRecoveredAndRescued(t *testing.T) {
	const there = "cd /var/lib/gar/core/evidence; "
	b := boot(t, setup{tune: onRequest})
	b.do("settings", "set", "evidence.segment_kib", "16")
	// fill has a segment sealed, and returns its name.
	fill := func() string {
		for range 60 {
			b.health()
		}
		full := b.sh(there + "ls *.jsonl | tail -2 | head -1")
		b.eventually("a seal", func() bool {
			_, opened := b.try(there + ": >>" + full)
			return !opened
		})
		return full
	}
	full := fill()
	for _, change := range []string{"truncate -s 0 ", "rm -f ", "chmod 666 ", "mv -f key.pub "} {
		b.denied(there+asUser("gar-core")+change+full, "not permitted")
	}
	b.evidence()
	b.failing("", []string{"audit", "prune", "--yes"}, "neither backed up nor exported", "--unsaved")

	disk := b.newDisk(64 << 20)
	disk.plugIn()
	sheet := b.typing(disk.name+"\nyes\n", "backup", "setup", disk.name)
	b.backUp()
	pruned := owner[api.PrunedEvidence](b, "audit", "prune", "--yes")
	b.denied(there+"ls "+full, "no such file")
	b.sh("systemctl restart gar-core")
	made := b.backUp()

	fresh := b.freshBox()
	spareDisk{fresh, disk.name}.plugIn()
	contains(t, fresh.typing(sheet, "backup", "recover", "--yes"), "verified with the sheet's key")
	contains(t, fresh.sh("head -1 /srv/gar/outbox/evidence-of-"+made.Name+".jsonl"), fmt.Sprintf(`"seq":%d,`, pruned.LastSeq+1))

	hook, l := new(channel), b.listenOnLAN(mockPort)
	go func() { _ = http.Serve(l, hook) }()
	b.typing(fmt.Sprintf("http://%s/hook\n", at(lab.PlayerIPv4, mockPort)), "notify", "set", "--format", "discord")
	anchors, err := evidence.ParseAnchors([]byte(hook.String()))
	must(t, err)
	contains(t, b.sh(there+"cat *.jsonl"), anchors[0].String())

	full = fill()
	b.sh(there + "systemctl kill --signal=STOP gar-core; rm $(ls *.jsonl | tail -1); systemctl kill --signal=KILL gar-core")
	b.eventually("an alarm", func() bool { return strings.Contains(hook.String(), "state is damaged") })
	contains(t, b.status(), "evidence cannot be used")
	b.do("doctor", "--rescue", "--yes")
	contains(t, b.sh("ls /srv/gar/outbox"), "evidence-"+full)
	equal(t, "what is left aside", b.sh("ls /var/lib/gar/core/aside"), "")
	b.do("agent", "issue")
}
