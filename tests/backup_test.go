//go:build container

package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"gar/internal/api"
	"gar/internal/demo"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/lab"
	"gar/internal/settings"
	"gar/internal/tool"
)

func TestFreshApplianceRecoversFromTheSheetAlone(t *testing.T) {
	const secret = "wJalrXUtnFEMI/K7MDENG"
	s3 := &s3Service{Handler: gofakes3.New(s3mem.New()).Server()}
	old := boot(t, setup{tune: onRequest})
	old.serveS3(s3)
	old.sh(`cd /srv/gar/inbox; mkdir -p home/mc/{plugins,world/region}; cp ../server/server.jar home/mc; echo online-mode=false >home/mc/server.properties
		cp ../server/plugins/greeter.jar home/mc/plugins/Greeter-1.0.0.jar; head -c 3M /dev/urandom >home/mc/world/region/r.0.0.mca
		tar -C home -cf mc.tar mc; rm -r home`)
	old.do("server", "import", "mc.tar", "--accept-eula", "--yes")
	old.do("gate", "open")
	old.dig("2 63 0")
	sheet := old.typing("AKIAEXAMPLE\n"+secret+"\nyes\n", "backup", "setup", "s3:"+s3Host+"/backups/craft")

	// The change goes ahead beside a backup, which is then cut short and leaves its lock.
	s3.stalling.Store(true)
	cut := make(chan error)
	go func() { cut <- old.Owner(old.ctx, nil, "backup", "now") }()
	old.eventually("an upload", func() bool { return s3.stalled.Load() > 0 })
	equal(t, "what restic sees", old.sh(`cd /proc/$(pgrep -x restic)/root; echo srv/gar/* run/* $(find var -type f -size +0 | sort)`),
		"srv/gar/artifacts srv/gar/backup srv/gar/outbox srv/gar/points run/gar-backup run/systemd var/lib/gar/core/evidence/000001.jsonl var/lib/gar/core/evidence/key.pub")
	old.do("plugin", "update", "greeter@1.1.0", "--yes")
	old.sh("systemctl kill --signal=KILL 'gar-backup@*'")
	if <-cut == nil {
		t.Error("a backup that was killed succeeded")
	}
	s3.stalling.Store(false)
	contains(t, old.typing("", "status"), "no copy off this disk yet", "the last backup failed")

	old.asServer(`mkdir -p "wörld 2/empty"; echo x >"wörld 2/$(printf "caf\351")"; ln -s /etc/passwd link; mkfifo pipe; install -m 0400 eula.txt locked
		install -d -m 2775 shared; install -m 4755 eula.txt setuid; mkdir shut; touch shut/in; chmod 0 shut`)
	old.do("egress", "allow", "example.org")
	old.do("machine", "--name", "craft", "--time-zone", "Europe/Berlin")
	old.do("server", "stop")
	old.typing(fmt.Sprintf("http://%s/hook\n", at(lab.PlayerIPv4, mockPort)), "notify", "set", "--format", "json", "--no-test")
	made := old.backUp()
	equal(t, "kind", made.Kind, "clean")
	const kept = "cd /var/lib/gar/core; cat settings.toml notify.json; ls /srv/gar/artifacts | grep -F -e "
	jars := old.fixtureHash("greeter-1.0.0") + " -e " + old.fixtureHash("greeter-2.0.0")
	files, state := old.everyFile("/srv/gar/server"), old.sh(kept+jars)
	contains(t, files, "d 2775 ./shared", "f 4755 ./setuid", "./world/region/r.0.0.mca", old.fixtureHash("greeter-1.1.0")+"  ./plugins/greeter.jar")
	oldKey := old.sh("cat /var/lib/gar/core/evidence/key.pub")
	password := regexp.MustCompile(`password: +(\S+)`).FindStringSubmatch(sheet)[1]
	told := old.sh("cat /var/lib/gar/core/evidence/*.jsonl; journalctl; ls /srv/gar/outbox") + fmt.Sprint(call(old, tool.GetBackupStatus, tool.None{}))
	if strings.Contains(told, password) || strings.Contains(told, secret) {
		t.Error("a secret is in the evidence, the log or an agent's answer")
	}
	equal(t, "what an agent sees", call(old, tool.GetBackupStatus, tool.None{}).Backups[0].ID, made.Name)
	old.failing(sheet, []string{"backup", "recover"}, "this appliance has a server")

	b := old.freshBox()
	b.serveS3(s3)
	recovering := []string{"backup", "recover", "--yes"}
	b.failing(strings.Replace(sheet, password, "AAAAA-AAAAA-AAAAA-AAAAA-AAAAA", 1), recovering, "another password")
	b.failing(strings.Replace(sheet, oldKey, b.sh("cat /var/lib/gar/core/evidence/key.pub"), 1), recovering, "another key than the recovery sheet")
	equal(t, "what the refusals left", b.sh("cd /srv/gar; find points stage outbox artifacts -mindepth 1; ls -d server backup/fetched 2>/dev/null || true"), "")

	b.toInbox("sheet.txt", "\ufeff"+strings.ReplaceAll(sheet, "\n", " \r\n"))
	contains(t, b.typing("yes\n", "backup", "recover", "sheet.txt"), "by "+made.Appliance, "Recovered "+made.Name, "verified with the sheet's key", "craft.local")
	// The kernel clears a file's setuid bit as it is given to the server.
	equal(t, "every file", b.sh("cd /srv/gar/server; stat -c %a setuid; chmod u+s setuid")+b.everyFile("/srv/gar/server"), "755"+files)
	equal(t, "settings and artifacts", b.sh(kept+jars), state)
	equal(t, "the inbox", b.sh("ls /srv/gar/inbox"), "")
	contains(t, b.typing("", "egress", "list"), "example.org")
	contains(t, b.typing("", "machine"), "Europe/Berlin")

	// The old evidence verifies, and the new chain cites its head.
	log := "/srv/gar/outbox/evidence-of-" + made.Name + ".jsonl"
	equal(t, "the old key", b.sh("cat "+log+".pub"), oldKey)
	var head evidence.Record
	for record, err := range evidence.Read(strings.NewReader(b.sh("cat " + log))) {
		must(t, err)
		head = record
	}
	contains(t, old.sh("cat /var/lib/gar/core/evidence/*.jsonl"), head.Hash)
	contains(t, b.sh(`grep '"Action":"recover"' /var/lib/gar/core/evidence/*.jsonl`), fmt.Sprintf("%d:%s", head.Seq, head.Hash), "EVIDENCE_VERIFIED")

	agent, err := b.Agent(b.ctx, old.Token)
	if err == nil {
		defer agent.Close()
		_, err = demo.Call(b.ctx, agent, tool.GetHealth, tool.None{})
	}
	if err == nil {
		t.Error("the old session works on the new appliance")
	}

	b.do("server", "start")
	b = b.as("--name", "new")
	b.awaitReady()
	b.turnedAway(lab.ApplianceIPv4)
	b.do("gate", "open")
	equal(t, "the hole", b.block("2 63 0"), "air")
	b.do("settings", "set", "backups.keep_last", "1")
	contains(t, b.typing("", "status"), "no backups are made since the recovery")
	next := b.backUp()
	contains(t, b.typing("", "status"), "which your recovery sheet lacks")
	b.do("backup", "sheet", "--yes")
	if all := b.backups(); len(all) != 2 || all[0].Name != made.Name || all[1].Name != next.Name {
		t.Errorf("want the old appliance's backup and the new one's, got %+v", all)
	}
	if warnings := owner[api.Status](b, "status").Warnings; slices.ContainsFunc(warnings, func(w *fault.Error) bool { return strings.Contains(w.Hint, "garctl backup") }) {
		t.Errorf("warnings: %v", warnings)
	}
}

func TestBackupsGoToADiskOrOverSFTP(t *testing.T) {
	const tiles = "plugins/map/tiles"
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Backups.Exclude = []string{tiles} }})
	disk := b.newDisk(64 << 20)
	disk.plugIn()
	b.sh("mkfs.vfat -n PHOTOS /dev/" + disk.name)
	b.asServer(`mkdir -p ` + tiles + `; cd ` + tiles + `; seq 2000 | xargs touch; echo keep >../config.yml`)
	b.asServer(`printf "storage-method: MySQL\naddress: db.example.org\n" >plugins/greeter/config.yml`)
	b.dig("2 63 0")

	b.run("SetUpErasesOnlyOnTheDisksName", func(t *testing.T, b *box) {
		b.failing("yes\n", []string{"backup", "setup", disk.name, "--yes"}, `vfat "PHOTOS"`, "nothing was erased")
		b.failing(disk.name+"\n"+disk.name+"\nno\n", []string{"backup", "setup"}, "GAR recovery sheet: 1", "only once the sheet is saved")
		contains(t, b.typing("", "doctor"), "no copy off this disk", "the MySQL database of greeter")
		contains(t, b.typing("yes\n", "backup", "setup", disk.name), "nothing on it is erased")
		b.eventually("the scheduled backup", func() bool { return len(b.backups()) == 1 })
	})

	// Field cases 17 and 21.
	b.run("ALiveServerIsCopiedAtOneInstant", func(t *testing.T, b *box) {
		pid := b.pid()
		b.sh(`systemd-run --quiet --unit=churn --uid=gar-server --working-directory=/srv/gar/server bash -c \
			'while :; do echo more >>grows; mkdir gone; touch gone/{1..20}; sleep 0.02; rm -r gone; done'`)
		made := b.backUp()
		b.sh("systemctl stop churn")
		equal(t, "kind", made.Kind, "live")
		equal(t, "the server's pid", b.pid(), pid)
		const outgoing = "stat -c '%i %z' /srv/gar/backup/outgoing/artifacts/*"
		copies := b.sh(outgoing)
		if again := b.backUp(); again.Files > 200 || again.BytesAdded > 50<<10 {
			t.Errorf("with next to no change: %+v", again)
		}
		equal(t, "the copies of the jars", b.sh(outgoing), copies)
		contains(t, b.typing("", "backup", "list"), "live, without "+tiles)
		contains(t, b.typing("", "status"), "to a second disk", "Not backed up  "+tiles)
	})

	b.run("AMissingDiskFailsAndOutlastsAReboot", func(t *testing.T, b *box) {
		disk := spareDisk{b, disk.name}
		disk.unplug()
		b.failing("", []string{"backup", "now"}, "the disk for backups is not attached")
		equal(t, "what was written", b.sh("ls -A /run/gar-backup"), "")
		must(t, b.Reboot(b.ctx))
		b.awaitReady()
		contains(t, b.typing("", "status"), "the last backup failed: the disk for backups is not attached")
		disk.plugIn()
		b.asServer("head -c 80M /dev/urandom >large")
		b.failing("", []string{"backup", "now"}, "there is no room")
		disk.mounted(func() { equal(t, "packs left", b.sh("find /tmp/disk -size +5M"), "") })
		b.asServer("rm large")
		b.backUp()
		if out := b.typing("", "status"); strings.Contains(out, "backup failed") {
			t.Errorf("the warning stays:\n%s", out)
		}
	})

	b.run("ADiskWhosePasswordIsLostCanBeErased", func(t *testing.T, b *box) {
		b.do("backup", "off", "--yes")
		b.failing("", []string{"backup", "setup", disk.name, "--yes"}, "another password", "--erase")
		b.failing("", []string{"backup", "setup", "--erase"}, "needs the name of a disk")
		erase := []string{"backup", "setup", disk.name, "--erase", "--yes"}
		b.failing("yes\n", erase, "every backup on it", "nothing was erased")
		contains(t, b.typing(disk.name+"\n", erase...), "Backups are set up")
	})

	b.run("SFTP", func(t *testing.T, b *box) {
		b.serveSFTP()
		fingerprint := b.newHostKey()
		setUp := []string{"backup", "setup", "sftp:nas@database.test:my backups", "--yes", "--host-key"}
		b.failing("", append(setUp, "SHA256:other"), "not the host key that you gave")
		refusal := b.failing("", append(setUp, fingerprint), "does not let the appliance in")
		b.sh(fmt.Sprintf("echo '%s' >/tmp/nas/keys", regexp.MustCompile(`restrict ssh-ed25519 \S+`).FindString(refusal)))
		sheet := b.typing("", append(setUp, fingerprint)...)
		made := b.backUp()
		b.sh("test -f '/tmp/nas/my backups/config'")

		b.do("backup", "off", "--yes")
		b.typing(sheet, "backup", "setup", "--sheet", "-", "--yes")
		b.do("gate", "open")
		b.dig("3 63 0")
		contains(t, b.typing("", "backup", "restore", made.Name, "--yes"), "will be missing from what is restored: "+tiles, "SUCCEEDED")
		equal(t, "the map", b.sh("ls /srv/gar/server/plugins/map"), "config.yml")
		equal(t, "the earlier hole", b.block("2 63 0"), "air")
		if b.block("3 63 0") == "air" {
			t.Error("the later hole is there")
		}

		b.newHostKey()
		b.failing("", []string{"backup", "check"}, "does not show the key that you confirmed")
	})
}

// The workstation's restic may be missing or old, so the package's tests run in the image.
func TestResticPackagePassesWithTheImagesRestic(t *testing.T) {
	t.Parallel()
	b := (&box{t: t, ctx: t.Context()}).freshBox()
	file := filepath.Join(t.TempDir(), "restic.test")
	build := exec.CommandContext(b.ctx, "go", "test", "-c", "-o", file, "gar/internal/restic")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), t.Output()
	must(t, build.Run())
	must(t, b.Push(b.ctx, file))
	out := b.sh("install /srv/gar/inbox/restic.test /etc/; " + asUser("gar-backup") + "/etc/restic.test -test.v -test.parallel=4")
	if strings.Contains(out, "SKIP") || !strings.Contains(out, "--- PASS") {
		t.Error(out)
	}
}
