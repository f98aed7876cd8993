//go:build container

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/operation"
	"gar/internal/service/verify"
)

// printed returns all that a garctl command prints, which must succeed.
func (b *box) printed(command string) string {
	b.t.Helper()
	out, status := b.ctl("", strings.Fields(command)...)
	equal(b.t, "the status of "+command+", which printed\n"+out, status, 0)
	return out
}

func TestStrangerCanCheckAChangeAndACutTailIsCaught(t *testing.T) {
	const (
		stopCore  = "systemctl stop gar-core.socket gar-owner.socket gar-core.service"
		startCore = "systemctl start gar-core.socket gar-owner.socket gar-core.service"
		log       = "/var/lib/gar/core/evidence/000001.jsonl"
		uuid      = "069a79f4-44e9-4726-a5be-fca90e38aaf5"
	)
	b, laptop := boot(t, setup{}), t.TempDir()
	keep := func(name, text string) string {
		must(t, os.WriteFile(filepath.Join(laptop, name), []byte(text), 0o600))
		return filepath.Join(laptop, name)
	}
	key := keep("key.pub", b.printed("audit key"))
	check := func(file string, status int, says string, flags ...string) string {
		t.Helper()
		pulled := filepath.Join(laptop, file)
		must(t, b.Pull(b.ctx, file, pulled))
		var out strings.Builder
		got := verify.Main(append([]string{pulled, "--key", key}, flags...), &out, &out)
		equal(t, "the status of gar-verify, which printed\n"+out.String(), got, status)
		contains(t, out.String(), says)
		text, err := os.ReadFile(pulled)
		must(t, err)
		return string(text)
	}

	op := b.change("greeter", "2.0.0", operation.RolledBack)
	story := b.printed("audit show --intent " + op.ID)
	t.Log(story)
	for rest, parts := story, []string{
		"agent-1    propose", "to 2.0.0", b.fixtureHash("greeter-2.0.0"), "owner      approve", "gate close", "S06", "server start",
		"VERIFICATION_FAILED", "greeter 2.0.0 did not enable", "R03", "gate open", "-> ROLLED_BACK",
	}; len(parts) > 0; parts = parts[1:] {
		contains(t, rest, parts[0])
		_, rest, _ = strings.Cut(rest, parts[0])
	}

	b.do("server", "console", "whitelist add Notch")
	b.do("server", "console", "hunter2")
	b.toInbox("home.yml", "password: hunter2\n")
	b.do("files", "put", "home.yml", "plugins/greeter/"+uuid+".yml")
	b.do("files", "get", "plugins/greeter/"+uuid+".yml")
	b.do("gate", "open", "--only", "203.0.113.77")
	b.refused("NOT_FOUND", "files", "get", "Notch.txt")
	b.prints(0, "audit tail --agent owner --decision refused --since 5m", "files.get -> deny NOT_FOUND")

	earlier := b.printed("audit anchor")
	b.do("gate", "close")
	anchor := keep("anchor", b.printed("audit anchor"))
	must(t, b.Push(b.ctx, anchor))
	b.prints(0, "audit verify --anchor anchor", "INTACT")
	bundle := check(owner[api.EvidenceExport](b, "audit", "export").File, 0, "INTACT", "--anchor", anchor)
	contains(t, bundle, b.fixtureHash("greeter-2.0.0"), `"audit.export"`, `"login"`, "plugins/greeter/[name].yml")
	for _, private := range []string{"notch", "hunter2", uuid, "203.0.113.77"} {
		equal(t, private+" in the export", strings.Contains(strings.ToLower(bundle), private), false)
	}

	b.sh(stopCore)
	b.do("audit", "export", "alone.jsonl")
	check("alone.jsonl", 0, "INTACT", "--anchor", anchor)
	b.sh(fmt.Sprintf("cp -p %s %[1]s.good; head -c 64K /dev/urandom >%[1]s; %s", appliance.DatabaseFile, startCore))
	b.prints(0, "audit export unjournaled", "goes around it")
	check("unjournaled.json", 0, "INTACT", "--anchor", anchor)
	b.prints(0, "audit verify --anchor anchor", "INTACT")
	b.sh(fmt.Sprintf("%s; mv %s.good %[2]s; %s", stopCore, appliance.DatabaseFile, startCore))
	b.prints(0, "audit tail --event owner", "audit.export alone.jsonl -> allow WITHOUT_CORE", "audit.export unjournaled.json -> allow WITHOUT_CORE")

	b.sh(fmt.Sprintf(`%s; truncate -s $(sed '/%s/q' %s | wc -c) %[3]s`, stopCore, strings.NewReplacer("/", ".", "\n", "").Replace(earlier), log))
	b.prints(0, "audit verify", "INTACT")
	b.prints(3, "audit verify --anchor anchor", "NOT INTACT", "rollback@")
	b.do("audit", "export", "cut")
	check("cut.json", 2, "rollback@", "--anchor", anchor)
}
