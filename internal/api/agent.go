package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/rpc"
	"gar/internal/session"
)

// The agent socket of gar-core. Each call presents the agent's bearer.
const (
	// AgentCheck returns the scope of the live session that has the bearer. A
	// suspended one passes, so that its client stays connected and each call is told why.
	AgentCheck rpc.Method[rpc.None, session.Scope]  = "/check"
	AgentCall  rpc.Method[ToolCall, jsontext.Value] = "/call"
	// AgentRefused has gar-core count a request that broke the transport's rules.
	AgentRefused rpc.Method[rpc.None, rpc.None] = "/refused"
	// AgentTurnedAway has it count a number of SSH connections that got no session. It needs no bearer.
	AgentTurnedAway rpc.Method[uint32, rpc.None] = "/turned-away"
)

// ByKey is the name under which the agent socket offers the same calls for a
// key that sshd has checked. They present its fingerprint in place of a bearer.
const ByKey = "key"

// TurnedAway begins the line by which the SSH listener gives gar that number, on
// the stdio socket and in place of a fingerprint. A line comes back once it is counted.
const TurnedAway = "turned-away "

// A ToolCall is passed on as the agent made it, for gar-core to judge and record.
type ToolCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}
