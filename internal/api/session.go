package api

import (
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
)

// Agents' sessions, on the owner socket of gar-core.
const (
	AgentIssue   rpc.Method[Issue, Issued]               = "/agent/issue"
	AgentReissue rpc.Method[Reissue, session.Session]    = "/agent/reissue"
	AgentList    rpc.Method[rpc.None, []session.Session] = "/agent/list"
	AgentRevoke  rpc.Method[string, session.Session]     = "/agent/revoke"
	// AgentSuspend and AgentResume leave alone a session that is so already.
	AgentSuspend rpc.Method[Selection, Switched] = "/agent/suspend"
	AgentResume  rpc.Method[Selection, Switched] = "/agent/resume"
)

// Issue asks for a new session.
type Issue struct {
	Name       string        `json:"name"`
	Scope      session.Scope `json:"scope"`
	LifetimeMS int64         `json:"lifetime_ms"`
	// SSHKey, if set, is the public key that takes the place of a bearer.
	SSHKey string `json:"ssh_key,omitzero"`
}

// Reissue asks for a session to last longer, with its scope and its key or bearer.
type Reissue struct {
	ID string `json:"id"`
	// LifetimeMS counts from now. Zero means as long as it was last issued for.
	LifetimeMS int64 `json:"lifetime_ms"`
}

// Issued is a new session. It has either SSH, or URL and the only copy of its bearer.
type Issued struct {
	Session session.Session `json:"session"`
	URL     string          `json:"url,omitzero"`
	Token   string          `json:"token,omitzero"`
	SSH     *SSH            `json:"ssh,omitzero"`
}

// A Selection names one session, or all that have not been revoked.
type Selection struct {
	ID  string `json:"id,omitzero"`
	All bool   `json:"all,omitzero"`
}

// Switched is what a suspension or a resumption left.
type Switched struct {
	Sessions []session.Session `json:"sessions"`
	// Operations are those of the sessions that are approved and have not ended.
	Operations []tool.Operation `json:"operations"`
	// Unsaved is set while a restart of gar-core would lift a suspension.
	Unsaved *fault.Error `json:"unsaved,omitzero"`
}
