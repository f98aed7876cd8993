// Package api lists the calls between GAR's processes. It is all that they
// share: no service imports another.
package api

import (
	"time"

	"gar/internal/gates"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// What gar-host observes of containerd, nftables and the data volume.
const (
	HostProcess rpc.Method[rpc.None, observe.Process] = "/process"
	HostLease   rpc.Method[rpc.None, observe.Lease]   = "/lease"
	HostDisk    rpc.Method[rpc.None, observe.Disk]    = "/disk"
	// HostShipped gives the part of the tuple that the OS image fixes.
	HostShipped rpc.Method[rpc.None, gates.Tuple] = "/shipped"
	// HostLive identifies the server's folder, and HostPoint a named copy of it.
	HostLive  rpc.Method[rpc.None, observe.Subvolume] = "/live"
	HostPoint rpc.Method[string, observe.Subvolume]   = "/point"
)

// What the reader observes of things that the server wrote.
const (
	ReadGuard rpc.Method[rpc.None, observe.Heartbeat] = "/guard"
	ReadPing  rpc.Method[rpc.None, observe.Ping]      = "/ping"
	// ReadFolder hashes the jars at the given paths.
	ReadFolder   rpc.Method[[]string, observe.Folder]           = "/folder"
	ReadOpenJars rpc.Method[observe.Process, []observe.OpenJar] = "/open-jars"
	ReadUsage    rpc.Method[observe.Process, observe.Usage]     = "/usage"
	ReadLog      rpc.Method[observe.Process, observe.Log]       = "/log"
)

// The verbs of gar-exec. They run one at a time, and to their end even if the
// caller goes away. An answer says only that it tried.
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
	// ExecSnapshot makes a restore point with this name.
	ExecSnapshot rpc.Method[string, rpc.None]   = "/snapshot"
	ExecPlace    rpc.Method[Place, rpc.None]    = "/place"
	ExecClone    rpc.Method[Clone, rpc.None]    = "/clone"
	ExecExchange rpc.Method[Exchange, rpc.None] = "/exchange"
	// ExecSync waits for any verb under way, and syncs the data volume.
	ExecSync rpc.Method[rpc.None, rpc.None] = "/sync"
)

// AskAgain is how often a stop is repeated. Paper drops console commands that
// come before its worlds are loaded, and ignores a second stop.
const AskAgain = 5 * time.Second

// OwnerMark is the stop mark of a server that the owner wants down.
const OwnerMark = "owner"

// Start starts the server, which must be down.
type Start struct {
	RunID string `json:"run_id"`
	// Jars are the paths of the journal's jars within the server's folder.
	Jars        []string `json:"jars"`
	HeapPercent int      `json:"heap_percent"`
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
)
