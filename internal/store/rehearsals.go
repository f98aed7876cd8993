package store

import (
	"iter"
	"slices"

	"gar/internal/rehearsal"
)

func (tx *Tx) rehearsals() Table[rehearsal.Run] { return Table[rehearsal.Run]{tx, "rehearsals"} }

// These two index runs: those that are active, and those of each intent, newest first.
func (tx *Tx) rehearsing() Table[string]  { return Table[string]{tx, "rehearsals/active"} }
func (tx *Tx) rehearsed() Table[[]string] { return Table[[]string]{tx, "rehearsals/by intent"} }

// RehearsalLogs holds the logs of the latest runs, by the run's ID.
func (tx *Tx) RehearsalLogs() Table[rehearsal.Logs] {
	return Table[rehearsal.Logs]{tx, "rehearsals/logs"}
}

// NextRehearsalID returns the ID for a new run.
func (tx *Tx) NextRehearsalID() string { return tx.rehearsals().NextID("rehearsal") }

// PutRehearsal stores a run, new or not.
func (tx *Tx) PutRehearsal(r rehearsal.Run) {
	tx.rehearsals().Put(r.ID, r)
	if ids, _ := tx.rehearsed().Get(r.IntentID); !slices.Contains(ids, r.ID) {
		tx.rehearsed().Put(r.IntentID, slices.Insert(ids, 0, r.ID))
	}
	if r.Status.Active() {
		tx.rehearsing().Put(r.ID, r.ID)
	} else {
		tx.rehearsing().Delete(r.ID)
	}
}

// DeleteRehearsal forgets a run that has ended, and its logs.
func (tx *Tx) DeleteRehearsal(r rehearsal.Run) {
	tx.rehearsals().Delete(r.ID)
	tx.RehearsalLogs().Delete(r.ID)
	ids, _ := tx.rehearsed().Get(r.IntentID)
	if ids = slices.DeleteFunc(ids, func(id string) bool { return id == r.ID }); len(ids) > 0 {
		tx.rehearsed().Put(r.IntentID, ids)
	} else {
		tx.rehearsed().Delete(r.IntentID)
	}
}

// Rehearsal returns the run that has an ID.
func (tx *Tx) Rehearsal(id string) (rehearsal.Run, bool) { return tx.rehearsals().Get(id) }

// Rehearsals yields every run, newest first.
func (tx *Tx) Rehearsals() iter.Seq[rehearsal.Run] { return tx.rehearsals().Newest("") }

// RehearsalsOf returns the runs of an intent, newest first.
func (tx *Tx) RehearsalsOf(intentID string) []rehearsal.Run {
	ids, _ := tx.rehearsed().Get(intentID)
	return tx.runs(ids)
}

// RehearsalQueue returns the runs that are active.
func (tx *Tx) RehearsalQueue() rehearsal.Queue {
	ids := slices.Collect(tx.rehearsing().Newest(""))
	slices.Reverse(ids)
	return tx.runs(ids)
}

func (tx *Tx) runs(ids []string) (runs []rehearsal.Run) {
	for _, id := range ids {
		if r, found := tx.Rehearsal(id); found {
			runs = append(runs, r)
		}
	}
	return runs
}
