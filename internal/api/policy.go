package api

import (
	"gar/internal/rpc"
	"gar/internal/verb"
)

// The owner's calls about the verbs.
const (
	PolicyShow rpc.Method[rpc.None, Policy] = "/policy/show"
	// PolicyWrite puts the file in force at once.
	PolicyWrite   rpc.Method[SettingsChange, Policy]   = "/policy/write"
	PolicyExplain rpc.Method[PolicyQuery, Explanation] = "/policy/explain"
)

// A Policy is the verbs in force, and the owner's file.
type Policy struct {
	Verbs []verb.Verb `json:"verbs"`
	File  string      `json:"file"`
	// Mistake is why the file is not in force, if it is not.
	Mistake string `json:"mistake,omitzero"`
}

// A PolicyQuery asks what would become of a command.
type PolicyQuery struct {
	Command string `json:"command"`
	// Agent is whose scope and grants count. Without one, any verb is in scope and none is granted.
	Agent string `json:"agent,omitzero"`
	// File, unless it is empty, stands for the owner's.
	File []byte `json:"file,omitempty"`
}

// An Explanation is a decision, with the line that it is about if a verb matched.
type Explanation struct {
	verb.Trace `json:",inline"`
	Line       string `json:"line,omitzero"`
}
