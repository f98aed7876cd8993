// Package api lists the calls between GAR's processes. It is all that they
// share: no service imports another.
package api

import (
	"time"

	"gar/internal/gates"
	"gar/internal/jvm"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// What gar-host observes of containerd, nftables and the data volume, under
// the name of a site.
const (
	HostProcess rpc.Method[rpc.None, observe.Process] = "/process"
	HostLease   rpc.Method[rpc.None, observe.Lease]   = "/lease"
	HostDisk    rpc.Method[rpc.None, observe.Disk]    = "/disk"
	HostMachine rpc.Method[rpc.None, observe.Machine] = "/machine"
	// HostMemory gives the bytes of memory that the machine has.
	HostMemory rpc.Method[rpc.None, uint64] = "/memory"
	// HostSpareMemory gives those that it could hand out now.
	HostSpareMemory rpc.Method[rpc.None, uint64] = "/spare-memory"
	// HostArtifact reports whether the artifacts hold the jar with this hash.
	HostArtifact rpc.Method[string, bool] = "/artifact"
	// HostFailedUnits names the units that systemd has given up on.
	HostFailedUnits rpc.Method[rpc.None, []string] = "/failed-units"
	// HostShipped gives the part of the tuple that the OS image fixes.
	HostShipped rpc.Method[rpc.None, gates.Tuple] = "/shipped"
	// HostLive identifies the server's folder, and HostPoint a named copy of it.
	HostLive  rpc.Method[rpc.None, observe.Subvolume] = "/live"
	HostPoint rpc.Method[string, observe.Subvolume]   = "/point"
	// HostPoints names the copies that there are.
	HostPoints rpc.Method[rpc.None, []string] = "/points"
)

// What the reader observes of things that the server wrote.
const (
	ReadGuard rpc.Method[rpc.None, observe.Heartbeat] = "/guard"
	ReadPing  rpc.Method[rpc.None, observe.Ping]      = "/ping"
	// ReadFolder hashes the jars at the given paths.
	ReadFolder    rpc.Method[[]string, observe.Folder]           = "/folder"
	ReadInventory rpc.Method[rpc.None, observe.Inventory]        = "/inventory"
	ReadDatabases rpc.Method[[]plugin.ID, []observe.Database]    = "/databases"
	ReadOpenJars  rpc.Method[observe.Process, []observe.OpenJar] = "/open-jars"
	ReadUsage     rpc.Method[observe.Process, observe.Usage]     = "/usage"
	ReadLog       rpc.Method[observe.Process, observe.Log]       = "/log"
	// ReadConnections counts the TCP connections that the game's port has, logins in flight among them.
	ReadConnections rpc.Method[observe.Process, int] = "/connections"
	// ReadOutput reads what the owner's server has printed.
	ReadOutput rpc.Method[Tail, Output] = "/output"
	// ReadCompare reads the folder and the named copy of it.
	ReadCompare rpc.Method[string, observe.Comparison] = "/compare"
)

// The verbs of gar-exec, under the name of a site. Those of one site run one at
// a time, and to their end even if the caller goes away. An answer says only
// that it tried.
const (
	// ExecInstall makes the server's folder around the jar with this hash.
	ExecInstall rpc.Method[string, rpc.None] = "/install"
	// ExecStart gives the names of the stray files that it set aside.
	ExecStart rpc.Method[Start, []string] = "/start"
	// ExecStop asks the server to stop, and leaves this mark if it is the first.
	ExecStop rpc.Method[string, rpc.None]   = "/stop"
	ExecKill rpc.Method[rpc.None, rpc.None] = "/kill"
	// ExecWarn tells players how many seconds they have.
	ExecWarn rpc.Method[int, rpc.None]      = "/warn"
	ExecSave rpc.Method[rpc.None, rpc.None] = "/save"
	ExecKick rpc.Method[rpc.None, rpc.None] = "/kick"
	// ExecCommand types a line of the owner's at the server's console.
	ExecCommand rpc.Method[string, rpc.None] = "/command"
	// ExecSnapshot makes a restore point with this name. ExecCapture does so also while the server runs.
	ExecCapture  rpc.Method[string, rpc.None]   = "/capture"
	ExecSnapshot rpc.Method[string, rpc.None]   = "/snapshot"
	ExecPlace    rpc.Method[Place, rpc.None]    = "/place"
	ExecClone    rpc.Method[Clone, rpc.None]    = "/clone"
	ExecExchange rpc.Method[Exchange, rpc.None] = "/exchange"
	// ExecSync waits for any verb under way, and syncs the data volume.
	ExecSync rpc.Method[rpc.None, rpc.None] = "/sync"
	// ExecDelete deletes the named copy of the folder.
	ExecDelete rpc.Method[string, rpc.None] = "/delete"
	// ExecCollect copies the named stray to the inbox, and gives its name there.
	ExecCollect rpc.Method[string, string] = "/collect"
	// ExecCollectCached copies the folder's own copy of Mojang's jar to the downloads.
	ExecCollectCached rpc.Method[plugin.Download, rpc.None] = "/collect-cached"
	// ExecReserve holds the data volume's reserve, or with false frees it.
	ExecReserve rpc.Method[bool, rpc.None]     = "/reserve"
	ExecReboot  rpc.Method[rpc.None, rpc.None] = "/reboot"
)

// The verbs that only a clone's site has.
const (
	// ExecCopyLive makes its folder a clone of the owner's.
	ExecCopyLive rpc.Method[CopyLive, rpc.None] = "/copy-live"
	// ExecDiscard kills its server and deletes all that it has.
	ExecDiscard rpc.Method[rpc.None, rpc.None] = "/discard"
	// ExecPlaceAndDie is ExecPlace, but gar-exec is killed before it syncs or answers.
	// It is for the qualification's site alone.
	ExecPlaceAndDie rpc.Method[Place, rpc.None] = "/place-and-die"
)

// AskAgain is how often a stop is repeated. Paper drops console commands that
// come before its worlds are loaded, and ignores a second stop.
const AskAgain = 5 * time.Second

// The marks of stops that protect the world, and so go ahead whatever else
// fails: the owner's, that at shutdown, and that for a full disk.
const (
	OwnerMark    = "owner"
	ShutdownMark = "shutdown"
	FullMark     = "disk-full"
)

// Start starts the server, which must be down.
type Start struct {
	RunID string `json:"run_id"`
	// Jars are the paths of the journal's jars within the server's folder.
	Jars []string `json:"jars"`
	// Mojang, unless it is zero, is the artifact that goes into the folder's cache.
	Mojang plugin.Download `json:"mojang_jar"`
	Java   jvm.Launch      `json:"java"`
}

// CopyLive says whether a clone keeps the plugins and their data.
type CopyLive struct {
	Plugins bool `json:"plugins"`
}

// Place changes the jars of a server that is down.
type Place struct {
	// Jars maps a path within the server's folder to the SHA-256 of the
	// artifact that it should be, or to "" to remove it.
	Jars map[string]string `json:"jars"`
}

// Clone makes a writable copy of a restore point beside it.
type Clone struct {
	Point string `json:"point"`
	Name  string `json:"name"`
}

// Exchange makes the named clone the server's folder, unless the folder
// already has its UUID. The displaced folder takes the clone's name.
type Exchange struct {
	Name string `json:"name"`
	UUID string `json:"uuid"`
}

// The inspection job takes the name of a file in the inbox, and stores the
// file by its hash if it is what it should be.
const (
	InspectPlugin rpc.Method[string, plugin.Artifact] = "/plugin"
	InspectServer rpc.Method[string, plugin.Server]   = "/server"
	// InspectKeep takes a hash instead, and reports whether any jar there has it.
	InspectKeep rpc.Method[string, bool] = "/keep"
	// InspectCanaries stores the shipped ones: A, B, and the broken one.
	InspectCanaries rpc.Method[rpc.None, [3]plugin.Artifact] = "/canaries"
	// InspectKnown takes the hashes of jars by their paths in the server's
	// folder, and describes those that are stored and in their place.
	InspectKnown rpc.Method[map[string]string, plugin.Deployment] = "/known"
)

// The probe plays a player, from a network namespace of its own.
const (
	// ProbeKnock says who answers on IPv4 and on IPv6.
	ProbeKnock rpc.Method[rpc.None, [2]observe.Answer] = "/knock"
	// ProbeLogIn begins a login on each, and returns once the server holds both.
	ProbeLogIn rpc.Method[rpc.None, rpc.None] = "/log-in"
	// ProbeCut says of each of those logins whether it has been cut.
	ProbeCut rpc.Method[rpc.None, [2]bool] = "/cut"
)

// Reach gives the users whom the kernel lets reach each of [gates.Places].
const Reach rpc.Method[rpc.None, gates.Reach] = "/reach"

// Salvage moves what gar-core has set aside to the outbox, and gives the names there.
const Salvage rpc.Method[rpc.None, []string] = "/salvage"
