package api

import (
	"net/netip"
	"time"

	"gar/internal/checkup"
	"gar/internal/fault"
	"gar/internal/finding"
	"gar/internal/gates"
	"gar/internal/intent"
	"gar/internal/network"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/rehearsal"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
	"gar/internal/verdict"
)

// The owner socket of gar-core. The first two take the passphrase; the others
// present the bearer that Login gave.
const (
	Setup rpc.Method[string, rpc.None] = "/setup"
	Login rpc.Method[string, string]   = "/login"

	GetStatus rpc.Method[rpc.None, Status]    = "/status"
	Diagnose  rpc.Method[rpc.None, Diagnosis] = "/diagnose"
	// Rescue gives up the part of the state partition that is damaged, or fills
	// it, and names it. gar-core then restarts.
	Rescue rpc.Method[rpc.None, string] = "/rescue"

	QualifyPropose rpc.Method[rpc.None, QualifyPlan]   = "/qualify/plan"
	QualifyBegin   rpc.Method[rpc.None, Qualification] = "/qualify/begin"
	QualifyCancel  rpc.Method[rpc.None, rpc.None]      = "/qualify/cancel"
	// QualifyWatch answers once the run is not the given one, or at once for nil.
	QualifyWatch rpc.Method[*gates.Run, Qualification] = "/qualify/watch"

	// IntentList gives the pending intents, or with true the latest of any status.
	IntentList    rpc.Method[bool, []Card]             = "/intent/list"
	IntentShow    rpc.Method[string, Card]             = "/intent/show"
	IntentPropose rpc.Method[intent.Request, Card]     = "/intent/propose"
	IntentApprove rpc.Method[Decision, tool.Operation] = "/intent/approve"
	IntentReject  rpc.Method[Decision, tool.Intent]    = "/intent/reject"
	IntentRevoke  rpc.Method[Decision, tool.Intent]    = "/intent/revoke"

	OperationList    rpc.Method[rpc.None, []tool.Operation] = "/operation/list"
	OperationWatch   rpc.Method[Watch, tool.Operation]      = "/operation/watch"
	OperationResolve rpc.Method[Resolution, tool.Operation] = "/operation/resolve"

	GateStatus    rpc.Method[rpc.None, Gate]     = "/gate/status"
	GateOpen      rpc.Method[Open, Gate]         = "/gate/open"
	GateConfigure rpc.Method[GateChange, Gate]   = "/gate/configure"
	GateClose     rpc.Method[rpc.None, rpc.None] = "/gate/close"

	EgressList rpc.Method[rpc.None, Egress]     = "/egress/list"
	EgressEdit rpc.Method[EgressChange, Egress] = "/egress/change"

	// ArtifactAdd takes the name of a file in the inbox.
	ArtifactAdd  rpc.Method[string, plugin.Artifact]     = "/artifact/add"
	ArtifactList rpc.Method[rpc.None, []plugin.Artifact] = "/artifact/list"
	PluginList   rpc.Method[rpc.None, tool.Plugins]      = "/plugin/list"
	StrayList    rpc.Method[rpc.None, []string]          = "/stray/list"
	StrayAdopt   rpc.Method[string, plugin.Artifact]     = "/stray/adopt"

	// ServerMute gives the signatures that are muted afterwards.
	ServerMute rpc.Method[Mute, []string] = "/server/mute"
	// ServerStart, with true, first puts the journal's jars back.
	ServerStart rpc.Method[bool, rpc.None] = "/server/start"
	// ServerStop, with true, kills the server instead of asking it.
	ServerStop   rpc.Method[bool, rpc.None]         = "/server/stop"
	ServerErrors rpc.Method[tool.Page, tool.Errors] = "/server/errors"
)

// Status is the appliance at a glance.
type Status struct {
	Server     plugin.Server `json:"server"`
	Software   string        `json:"server_software,omitzero"`
	Generation uint64        `json:"deployment_generation"`
	Plugins    int           `json:"plugin_count"`
	Health     tool.Health   `json:"health"`
	Players    tool.Players  `json:"players"`
	Pending    int           `json:"pending_intents"`
	Chores     Chores        `json:"commands"`
	// Operation is the latest one, so that an outcome nobody watched is seen.
	Operation *tool.Operation `json:"operation"`
	// Scheduled is the one that waits for its turn.
	Scheduled     *tool.Operation `json:"scheduled_operation"`
	Qualification Qualification   `json:"qualification"`
	Backup        BackupStatus    `json:"backup"`
	// Suspended are the sessions that wait for the owner to resume them.
	Suspended []session.Session `json:"suspended_sessions"`
	Warnings  []*fault.Error    `json:"warnings"`
}

// A Diagnosis is Status with all else that a bug report needs.
type Diagnosis struct {
	Checks    []checkup.Check   `json:"checks"`
	OS        OS                `json:"os"`
	Status    Status            `json:"status"`
	DataDisk  observe.Disk      `json:"data_volume"`
	StateDisk observe.Disk      `json:"state_partition"`
	Plugins   []verdict.Plugin  `json:"plugins"`
	Errors    []finding.Finding `json:"untrusted_errors"`
	Settings  string            `json:"settings"`
}

// Qualification is the gates as they stand for the server that is installed.
type Qualification struct {
	Tuple     gates.Tuple  `json:"server_tuple"`
	Gates     []gates.Gate `json:"gates"`
	Qualified bool         `json:"qualified"`
	Run       *gates.Run   `json:"run"`
}

// A QualifyPlan is what the owner is told before a qualification.
type QualifyPlan struct {
	Seconds int  `json:"expected_seconds"`
	Reboots bool `json:"reboots"`
	Players int  `json:"players"`
}

// Mute changes the signatures that raise no doubt.
type Mute struct {
	Add    []string `json:"add"`
	Remove []string `json:"remove"`
}

// Gate is admission as it is, with the owner's terms.
type Gate struct {
	tool.Admission
	ClosesInMS int64          `json:"closes_in_ms,omitzero"`
	Only       []netip.Prefix `json:"only"`
	Ports      []network.Port `json:"ports"`
	Reopen     network.Reopen `json:"reopen"`
	Message    string         `json:"message"`
	Warnings   []*fault.Error `json:"warnings"`
}

// Open gives the terms of an opening.
type Open struct {
	ForMS int64          `json:"for_ms"`
	Only  []netip.Prefix `json:"only"`
	// Everyone drops an earlier Only even where the gate would keep it.
	Everyone bool `json:"everyone"`
}

// A GateChange leaves alone what it does not mention.
type GateChange struct {
	Reopen      network.Reopen `json:"reopen"`
	Message     *string        `json:"message"`
	AddPorts    []network.Port `json:"add_ports"`
	RemovePorts []network.Port `json:"remove_ports"`
}

// Egress is what the server may reach, and what it was refused.
type Egress struct {
	Allowed []network.Destination `json:"allowed"`
	Public  bool                  `json:"public"`
	Refused []network.Refusal     `json:"refused"`
	// Complete is false if the latest refusals could not be collected.
	Complete bool `json:"complete"`
}

// An EgressChange leaves alone what it does not mention.
type EgressChange struct {
	Allow  []network.Destination `json:"allow"`
	Deny   []network.Destination `json:"deny"`
	Public *bool                 `json:"public"`
}

// A Card is all that the owner needs to decide on an intent.
type Card struct {
	ID string `json:"intent_id"`
	intent.Intent
	// Author is the name that the owner gave to the proposing session.
	Author string `json:"author"`
	// DowntimeMS is an estimate from earlier measurements, or zero for none.
	DowntimeMS  int64 `json:"expected_downtime_ms"`
	CountdownMS int64 `json:"countdown_ms"`
	// Rehearsals are those of this very digest, newest first.
	Rehearsals []rehearsal.Run `json:"rehearsals"`
}

// A Decision names an intent twice, so that it applies only to what was read.
type Decision struct {
	ID              string             `json:"intent_id"`
	Digest          string             `json:"intent_digest"`
	RollBackInDoubt bool               `json:"roll_back_in_doubt"`
	Schedule        operation.Schedule `json:"schedule"`
}

// WatchLimit is the longest that a Watch waits.
const WatchLimit = 20 * time.Second

// A Watch asks for an operation once it has more than Steps steps or has come
// to rest. An empty ID means the latest operation.
type Watch struct {
	ID    string `json:"operation_id"`
	Steps int    `json:"steps"`
}

// A Resolution is the owner's choice for an operation that waits.
type Resolution struct {
	ID     string           `json:"operation_id"`
	Choice operation.Choice `json:"choice"`
}
