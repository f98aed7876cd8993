package api

import (
	"gar/internal/observe"
	"gar/internal/rpc"
)

// What the reader observes around a brokered command.
const (
	// ReadValue takes a reading of a moment after the call began, for which it
	// may wait up to three seconds. It fails only for a name that is none.
	ReadValue rpc.Method[ValueQuery, observe.Reading] = "/value"
	// ReadReply gives what the console printed after an offset, fit for an agent.
	// It waits up to two seconds for the console to speak and fall silent.
	ReadReply rpc.Method[ReplyQuery, Reply] = "/reply"
)

// A ValueQuery asks for a reading of one run of the server.
type ValueQuery struct {
	Name   observe.ReadingName `json:"name"`
	BootID string              `json:"boot_id"`
	Run    observe.Process     `json:"run"`
}

// A ReplyQuery asks what followed a command.
type ReplyQuery struct {
	// After is the End of an [Output] from before the command was sent.
	After int64 `json:"after"`
	// Run is the run that took the command. Its log says who plays.
	Run observe.Process `json:"run"`
}

// A Reply is what the console printed just after a command. The console does
// not say what a line answers: a line may have another cause, and a late answer
// is missed. So a Reply is untrusted text, and proves nothing.
type Reply struct {
	// Lines are inert, and without the names, addresses and secrets that are known.
	Lines []string `json:"lines"`
	// Withheld counts the lines that were left out as players' chat or deeds, or as what follows an error.
	Withheld int `json:"withheld,omitzero"`
	// Truncated reports that more was printed than is given.
	Truncated bool `json:"truncated,omitzero"`
}
