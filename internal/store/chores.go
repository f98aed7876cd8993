package store

import (
	"iter"
	"slices"

	"gar/internal/chore"
)

func (tx *Tx) chores() Table[chore.Request] { return Table[chore.Request]{tx, "chores"} }

// These three index requests: those that are open, each principal's, oldest
// first, and all by principal and client_request_id.
func (tx *Tx) openChores() Table[string]     { return Table[string]{tx, "chores/open"} }
func (tx *Tx) choreHistory() Table[[]string] { return Table[[]string]{tx, "chores/history"} }
func (tx *Tx) choresAsked() Table[string]    { return Table[string]{tx, "chores/asked"} }

func asked(principal, clientRequestID string) string { return principal + " " + clientRequestID }

// NextChoreID returns the ID for a new request.
func (tx *Tx) NextChoreID(prefix string) string { return tx.chores().NextID(prefix) }

// PutChore stores a request, new or not.
func (tx *Tx) PutChore(r chore.Request) {
	f := r.Frozen
	if _, known := tx.Chore(f.ID); !known {
		tx.choreHistory().Put(f.Principal, append(tx.ChoreIDsOf(f.Principal), f.ID))
		tx.choresAsked().Put(asked(f.Principal, f.Ask.ClientRequestID), f.ID)
	}
	tx.chores().Put(f.ID, r)
	if r.Open() {
		tx.openChores().Put(f.ID, f.ID)
	} else {
		tx.openChores().Delete(f.ID)
	}
}

// DeleteChore forgets a request that is not open.
func (tx *Tx) DeleteChore(r chore.Request) {
	f := r.Frozen
	tx.chores().Delete(f.ID)
	tx.choresAsked().Delete(asked(f.Principal, f.Ask.ClientRequestID))
	tx.choreHistory().Put(f.Principal, slices.DeleteFunc(tx.ChoreIDsOf(f.Principal), func(id string) bool { return id == f.ID }))
}

// Chore returns the request that has an ID.
func (tx *Tx) Chore(id string) (chore.Request, bool) { return tx.chores().Get(id) }

// ChoreFor returns the request that a principal made under an ID of its own.
func (tx *Tx) ChoreFor(principal, clientRequestID string) (chore.Request, bool) {
	id, _ := tx.choresAsked().Get(asked(principal, clientRequestID))
	return tx.Chore(id)
}

// ChoreIDsOf returns the IDs of a principal's requests, oldest first.
func (tx *Tx) ChoreIDsOf(principal string) []string {
	ids, _ := tx.choreHistory().Get(principal)
	return ids
}

// Chores returns every request that is remembered.
func (tx *Tx) Chores() chore.Requests { return byAge(tx.chores().Newest("")) }

// OpenChores returns the requests that are stored as open.
func (tx *Tx) OpenChores() chore.Requests {
	return byAge(func(yield func(chore.Request) bool) {
		for id := range tx.openChores().Newest("") {
			if r, found := tx.Chore(id); found && !yield(r) {
				return
			}
		}
	})
}

func byAge(requests iter.Seq[chore.Request]) chore.Requests {
	return slices.SortedFunc(requests, func(a, b chore.Request) int { return a.Frozen.CreatedAt.Compare(b.Frozen.CreatedAt) })
}
