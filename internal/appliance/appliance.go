// Package appliance names the fixed users, paths and addresses of the image.
// The files in units/ create them, and a test holds the two together.
package appliance

// Each process has a user of its own. The IDs are fixed because they are on
// disk, in the firewall, and in every peer check.
const (
	FrontUID    = 901 // gar
	CoreUID     = 902 // gar-core
	HostUID     = 903 // gar-host
	ExecUID     = 904 // gar-exec
	KeeperUID   = 905 // gar-gate keep
	ListenerUID = 906 // gar-gate listen
	JobUID      = 907 // gar-job
	OwnerUID    = 908 // garctl
	ServerUID   = 909 // the game, and gar-host read
	ResolverUID = 911 // gar-gate resolve
	ProbeUID    = 912 // gar-job probe, and gar-job reach
	FetchUID    = 914 // gar-job download
	BackupUID   = 915 // gar-job backup
	NotifyUID   = 916 // gar-job notify
)

// Sockets, each named for who answers on it.
const (
	AgentSocket      = "/run/gar/agent.sock"
	OwnerSocket      = "/run/gar/owner.sock"
	HostSocket       = "/run/gar/host.sock"
	ReaderSocket     = "/run/gar/reader.sock"
	ExecSocket       = "/run/gar/exec.sock"
	KeeperSocket     = "/run/gar/keeper.sock"
	PermitSocket     = "/run/gar/permit.sock" // the keeper's, for the resolver
	ResolverSocket   = "/run/gar/resolver.sock"
	InspectSocket    = "/run/gar/inspect.sock"
	ProbeSocket      = "/run/gar/probe.sock"
	ReachSocket      = "/run/gar/reach.sock"
	SalvageSocket    = "/run/gar/salvage.sock"
	SealSocket       = "/run/gar/seal.sock"
	ImportSocket     = "/run/gar/import.sock"
	ExportSocket     = "/run/gar/export.sock"
	EvidenceSocket   = "/run/gar/evidence.sock"
	DownloadSocket   = "/run/gar/download.sock"
	BackupSocket     = "/run/gar/backup.sock"
	BackupDiskSocket = "/run/gar/backup-disk.sock"
	FilesSocket      = "/run/gar/files.sock"
	NotifySocket     = "/run/gar/notify.sock"
	ProvisionSocket  = "/run/gar/provision.sock"
	RebootSocket     = "/run/gar/reboot.sock" // systemd's: a connection reboots
	ContainerdSocket = "/run/containerd/containerd.sock"
)

// The state partition.
const (
	StateDir     = "/var/lib/gar"
	CoreDir      = StateDir + "/core"
	LatchFile    = StateDir + "/gate/closed"
	DatabaseFile = CoreDir + "/gar.db"
	EvidenceDir  = CoreDir + "/evidence"
	SettingsFile = CoreDir + "/settings.toml"
	VerbsFile    = CoreDir + "/verbs.toml"
	// GoodVerbsFile is the last [VerbsFile] that had no mistake.
	GoodVerbsFile = CoreDir + "/verbs.good.toml"
	OwnerFile     = CoreDir + "/owner.json"
	MachineFile   = CoreDir + "/machine.json"
	// IndexDir holds summaries of the evidence, which can be made again from it.
	IndexDir = CoreDir + "/index"
	// AsideDir holds what a rescue gave up, on its way to the outbox.
	AsideDir = CoreDir + "/aside"
)

// The data partition.
const (
	DataDir      = "/srv/gar"
	ServerDir    = DataDir + "/server"
	PointsDir    = DataDir + "/points"
	ArtifactsDir = DataDir + "/artifacts"
	StageDir     = DataDir + "/stage"
	DownloadsDir = DataDir + "/downloads"
	VersionsDir  = DataDir + "/versions" // of files that the owner has changed
	BackupDir    = DataDir + "/backup"   // the backup job's own
	InboxDir     = DataDir + "/inbox"
	OutboxDir    = DataDir + "/outbox"
	ReserveFile  = DataDir + "/reserve"
)

// What the image ships for the server.
const (
	RuntimeArchive = "/usr/share/gar/runtime.tar"
	RuntimeDigest  = "/usr/share/gar/runtime.digest"
	GuardJar       = "/usr/share/gar/GARGuard.jar"
	CanaryDir      = "/usr/share/gar/canary"
)

// What the host shares with the running server.
const (
	LeaseDir    = "/run/gar/lease" // written by the keeper
	GuardDir    = "/run/gar/guard" // written by GARGuard
	ConsoleIn   = "/run/gar/console.in"
	ConsoleOut  = "/run/gar/console.out"
	ServerNetNS = "/run/netns/gar-server"
	ServerMount = "/data"                         // ServerDir, as the server sees it
	GuardMount  = "/opt/gar/GARGuard.jar"         // GuardJar, as the server sees it
	ServerJar   = "server.jar"                    // relative to the server's folder
	PluginsDir  = "plugins"                       // relative to the server's folder
	RemappedDir = PluginsDir + "/.paper-remapped" // where Paper 1.21 keeps rewritten plugins
	StraySuffix = ".stray"                        // of what was set aside before a start
	GuardName   = "GARGuard"
	JavaRelease = 25
)

// HostnameFile holds the name that the owner gave the machine.
const HostnameFile = "/etc/hostname"

// The firewall.
const (
	Ruleset       = "/usr/lib/gar/gar.nft"
	LoadedRuleset = "/run/gar-ruleset" // as nft listed it at boot
	PolicyFile    = "/run/gar/policy/network.json"
	ResolvConf    = "/usr/lib/gar/resolv.conf" // the server's
)

// Addresses.
const (
	LinkIPv4        = "198.51.100.1" // the appliance's end of the server's link
	ServerIPv4      = "198.51.100.2"
	ServerIPv6      = "fd00:6::2"
	ResolverAddress = LinkIPv4 + ":53"
	UpstreamDNS     = "127.0.0.53:53" // systemd-resolved

	// The link of the appliance's own probe: the probe's end, and the one that it dials.
	ProbeIPv4     = "198.51.100.6"
	ProbeIPv6     = "fd00:7::2"
	ProbeLinkIPv4 = "198.51.100.5"
	ProbeLinkIPv6 = "fd00:7::1"

	MCPAddress = "127.0.0.1:8787"
	GamePort   = 25565
	ServerPort = 25566
	// ServerAddress is for the reader's ping, which needs no lease.
	ServerAddress = ServerIPv4 + ":25566"
	// RelayAddress is for the listener. It leads to the server only under a lease.
	RelayAddress = ServerIPv4 + ":25565"
)
