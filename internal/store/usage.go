package store

import (
	"time"

	"gar/internal/fault"
)

// Usage is what gar-core counts in memory, and saves from time to time.
type Usage struct {
	// Spent is by session.
	Spent map[string]Spending `json:"spent"`
	// Refused are the counts that the evidence does not have yet.
	Refused []RefusalCount `json:"refused"`
}

// Spending is how much evidence a session has caused since its day began.
type Spending struct {
	Since time.Time `json:"since"`
	Bytes int       `json:"bytes"`
}

// A RefusalKind is what the requests of one count have in common.
type RefusalKind struct {
	// Principal is empty for a stranger.
	Principal string `json:"principal"`
	// By is what refused them, if not gar-core.
	By   string     `json:"by"`
	Code fault.Code `json:"code"`
}

// A RefusalCount is a number of refused requests.
type RefusalCount struct {
	RefusalKind
	N int `json:"n"`
}

// Usage returns what was saved last.
func (tx *Tx) Usage() Usage {
	usage, _ := Table[Usage]{tx, "usage"}.Get(only)
	return usage
}

// SetUsage replaces it.
func (tx *Tx) SetUsage(usage Usage) { Table[Usage]{tx, "usage"}.Put(only, usage) }
