package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/rpc"
	"gar/internal/session"
)

// The agent socket of gar-core. Each call presents the agent's bearer.
const (
	// AgentCheck returns the scope of the live session that has the bearer.
	AgentCheck rpc.Method[rpc.None, session.Scope]  = "/check"
	AgentCall  rpc.Method[ToolCall, jsontext.Value] = "/call"
)

// ByKey is the name under which the agent socket offers the same calls for a
// key that sshd has checked. They present its fingerprint in place of a bearer.
const ByKey = "key"

// A ToolCall is passed on as the agent made it, for gar-core to judge and record.
type ToolCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
}
