package appliance

import (
	"fmt"
	"net/netip"
	"os"
	"path"
	"strings"
	"testing"
)

func TestUnitsAgreeWithTheConstants(t *testing.T) {
	f := fmt.Sprintf
	server := netip.MustParseAddrPort(ServerAddress)
	if server.Port() != ServerPort || RelayAddress != f("%s:%d", server.Addr(), GamePort) {
		t.Errorf("%s and %s are not the server's two ports", ServerAddress, RelayAddress)
	}
	units := map[string][]string{
		"sysusers.conf": {
			f("u gar %d", FrontUID), f("u gar-core %d", CoreUID), f("u gar-host %d", HostUID),
			f("u gar-exec %d", ExecUID), f("u gar-gate %d", KeeperUID), f("u gar-listener %d", ListenerUID),
			f("u gar-job %d", JobUID), f("u gar-owner %d", OwnerUID), f("u gar-server %d", ServerUID),
			f("u gar-resolver %d", ResolverUID), f("u gar-probe %d", ProbeUID),
			f("u gar-fetch %d", FetchUID), f("u gar-backup %d", BackupUID), f("u gar-notify %d", NotifyUID),
		},
		"tmpfiles.conf": {
			"d " + StateDir, "d " + CoreDir, SettingsFile, "d " + DataDir, "d " + PointsDir, "d " + ArtifactsDir,
			"d " + InboxDir, "d " + OutboxDir, "d " + LeaseDir, "p " + ConsoleIn,
			"d " + path.Dir(PolicyFile), "d " + path.Dir(LatchFile),
			"d " + AsideDir,
			"d " + StageDir, "d " + DownloadsDir, "d " + VersionsDir, "d " + BackupDir,
		},
		"gar.socket":             {"ListenStream=" + MCPAddress},
		"gar-core.socket":        {"ListenStream=" + AgentSocket, "SocketGroup=gar"},
		"gar-owner.socket":       {"ListenStream=" + OwnerSocket, "SocketGroup=gar-owner"},
		"gar-host.socket":        {"ListenStream=" + HostSocket},
		"gar-reader.socket":      {"ListenStream=" + ReaderSocket},
		"gar-exec.socket":        {"ListenStream=" + ExecSocket},
		"gar-gate.socket":        {"ListenStream=" + KeeperSocket},
		"gar-inspect.socket":     {"ListenStream=" + InspectSocket},
		"gar-listener.socket":    {f("ListenStream=%d", GamePort)},
		"gar-console.socket":     {"ListenFIFO=" + ConsoleOut},
		"gar-permit.socket":      {"ListenStream=" + PermitSocket, "SocketGroup=gar-resolver"},
		"gar-resolver.socket":    {"ListenStream=" + ResolverSocket},
		"gar-dns.socket":         {"ListenDatagram=" + ResolverAddress},
		"gar-resolver.service":   {"User=gar-resolver"},
		"gar-network.service":    {Ruleset, "StandardOutput=truncate:" + LoadedRuleset},
		path.Base(ResolvConf):    {"nameserver " + LinkIPv4},
		"gar.service":            {"User=gar"},
		"gar-core.service":       {"User=gar-core"},
		"gar-host.service":       {"User=gar-host"},
		"gar-reader.service":     {"User=gar-server"},
		"gar-exec.service":       {"User=gar-exec"},
		"gar-gate.service":       {"User=gar-gate"},
		"gar-listener.service":   {"User=gar-listener"},
		"gar-inspect@.service":   {"User=gar-job"},
		"run-gar-guard.mount":    {"Where=" + GuardDir, f("uid=%d gid=%[1]d", ServerUID)},
		"gar-probe.socket":       {"ListenStream=" + ProbeSocket},
		"gar-reach.socket":       {"ListenStream=" + ReachSocket},
		"gar-seal.socket":        {"ListenStream=" + SealSocket},
		"gar-salvage.socket":     {"ListenStream=" + SalvageSocket},
		"gar-import.socket":      {"ListenStream=" + ImportSocket},
		"gar-export.socket":      {"ListenStream=" + ExportSocket},
		"gar-evidence.socket":    {"ListenStream=" + EvidenceSocket},
		"gar-download.socket":    {"ListenStream=" + DownloadSocket},
		"gar-backup.socket":      {"ListenStream=" + BackupSocket},
		"gar-backup-disk.socket": {"ListenStream=" + BackupDiskSocket},
		"gar-files.socket":       {"ListenStream=" + FilesSocket},
		"gar-notify.socket":      {"ListenStream=" + NotifySocket},
		"gar-reboot.socket":      {"ListenStream=" + RebootSocket},
		"gar-provision.socket":   {"ListenStream=" + ProvisionSocket},
		"gar-provision@.service": {"LoadCredential=machine:" + MachineFile},
		"gar-machine.service":    {"LoadCredential=machine:" + MachineFile, "ConditionPathExists=" + MachineFile},
		"link-probe.ip":          {ProbeIPv4 + "/30", ProbeIPv6 + "/64"},
		"link-host.ip": {
			"netns add " + path.Base(ServerNetNS), ProbeLinkIPv4 + "/30", ProbeLinkIPv6 + "/64",
		},
		"link-server.ip": {f("address add %s/30", server.Addr())},
		"gar.nft": {
			f("define reader = %d", ServerUID), f("define listener = %d", ListenerUID),
			"define server4 = " + ServerIPv4, "define server6 = " + ServerIPv6, "define resolver = " + LinkIPv4,
			"dnat ip to " + ServerAddress, f("$reader tcp dport %d", ServerPort),
		},
	}
	for _, site := range Clones() {
		template := func(text string) string { return strings.ReplaceAll(text, site.Name, "%i") }
		for file, phrases := range map[string][]string{
			"tmpfiles.conf":                   {"d " + site.PointsDir, "p " + site.ConsoleIn},
			"link-host.ip":                    {"netns add " + path.Base(site.NetNS)},
			"gar-network.service":             {path.Base(site.NetNS) + " link set lo up"},
			"gar-exec.service":                {site.GuardDir, CloneSlice},
			"gar.target":                      {"gar-clone-reader@" + site.Name + ".socket"},
			"run-gar-" + site.Name + ".mount": {"Where=" + site.GuardDir},
			"gar-clone-reader@.socket":        {"ListenStream=" + template(site.ReaderSocket)},
			"gar-clone-reader@.service":       {"NetworkNamespacePath=" + template(site.NetNS), "Slice=" + CloneSlice},
		} {
			units[file] = append(units[file], phrases...)
		}
	}
	for file, phrases := range units {
		text, err := os.ReadFile("../../units/" + file)
		if err != nil {
			t.Fatal(err)
		}
		words := " " + strings.Join(strings.Fields(strings.NewReplacer(",", " ", "Wants=", " ").Replace(string(text))), " ") + " "
		for _, phrase := range phrases {
			if !strings.Contains(words, " "+phrase+" ") {
				t.Errorf("units/%s does not say %q", file, phrase)
			}
		}
	}
}

func TestNamesCannotLeaveTheirDirectory(t *testing.T) {
	sum := strings.Repeat("a1", 32)
	if got, err := Live().Point("op-7.displaced"); got != "/srv/gar/points/op-7.displaced" {
		t.Errorf("Point = %q, %v", got, err)
	}
	if got, err := Artifact(sum); got != sum+".jar" {
		t.Errorf("Artifact = %q, %v", got, err)
	}
	for _, name := range []string{"", ".", "..", "../server", "a/b", "/a", "a\n", sum + "\n", sum + "0"} {
		_, pointErr := Live().Point(name)
		if _, artifactErr := Artifact(name); pointErr == nil || artifactErr == nil {
			t.Errorf("%q: as a point %v, as an artifact %v", name, pointErr, artifactErr)
		}
	}
}
