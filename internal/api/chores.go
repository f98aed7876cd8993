package api

import (
	"gar/internal/chore"
	"gar/internal/rpc"
)

// The owner's calls about sessions' commands and requests for access.
const (
	// AccessList gives those that have not ended, oldest first, or with true the latest of any status.
	AccessList rpc.Method[bool, []Chore] = "/access/list"
	AccessShow rpc.Method[string, Chore] = "/access/show"
	// AccessApprove sends a held command, or makes a grant.
	AccessApprove rpc.Method[Allowance, Chore] = "/access/approve"
	AccessDeny    rpc.Method[string, Chore]    = "/access/deny"
	AccessRevoke  rpc.Method[string, Chore]    = "/access/revoke"

	ProvisionalConfirm rpc.Method[string, Chore] = "/provisional/confirm"
	// ProvisionalRevert makes the undo due, and waits a little for it.
	ProvisionalRevert rpc.Method[string, Chore] = "/provisional/revert"
)

// A Chore is a request with the name of its session.
type Chore struct {
	ID     string `json:"id"`
	Author string `json:"author"`
	chore.Request
}

// An Allowance approves exactly the request that has a digest.
type Allowance struct {
	ID     string      `json:"id"`
	Digest string      `json:"digest"`
	Terms  chore.Terms `json:"terms"`
}

// Chores counts what sessions have open at the console.
type Chores struct {
	Waiting     int `json:"waiting"`
	Provisional int `json:"provisional"`
	Grants      int `json:"grants"`
}
