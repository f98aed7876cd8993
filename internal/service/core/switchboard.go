package core

import (
	"context"
	"sync"

	"gar/internal/evidence"
	"gar/internal/session"
	"gar/internal/store"
)

// A switchboard is the part of the kill switch that needs no disk.
type switchboard struct {
	// throwing is held for all of a suspension or a resumption, and guards the next two.
	throwing sync.Mutex
	// unsaved are the sessions whose suspension the journal does not have yet.
	unsaved []string
	// unrecorded is the evidence of those that the log does not have yet either. It is saved with them.
	unrecorded []evidence.Entry

	mu       sync.Mutex
	circuits map[string]*circuit
}

// A circuit carries the calls of one session. Once cut it stays so, and a
// resumption makes a new one.
type circuit struct {
	live       context.Context
	cut        context.CancelCauseFunc
	suspension *session.Suspension
}

// circuit needs b.mu.
func (b *switchboard) circuit(id string) *circuit {
	if b.circuits == nil {
		b.circuits = map[string]*circuit{}
	}
	if b.circuits[id] == nil {
		live, cut := context.WithCancelCause(context.Background())
		b.circuits[id] = &circuit{live: live, cut: cut}
	}
	return b.circuits[id]
}

// carry runs a call with a context that ends when its session is cut. The
// answer is then why it was cut, whatever the call had found.
func (b *switchboard) carry(ctx context.Context, id string, call func(context.Context) error) error {
	b.mu.Lock()
	live := b.circuit(id).live
	b.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(live, cancel)()
	var err error
	if live.Err() == nil {
		err = call(ctx)
	}
	if live.Err() != nil {
		return context.Cause(live)
	}
	return err
}

// cut ends the calls of a session that has just been suspended or revoked.
func (b *switchboard) cut(s session.Session, why error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	circuit := b.circuit(s.ID)
	circuit.suspension = s.Suspension
	circuit.cut(why)
}

// mend undoes cut.
func (b *switchboard) mend(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.circuits, id)
}

// current returns a stored session with any suspension that the journal lacks.
func (b *switchboard) current(s session.Session) session.Session {
	b.mu.Lock()
	defer b.mu.Unlock()
	if circuit := b.circuits[s.ID]; circuit != nil && circuit.suspension != nil {
		s.Suspension = circuit.suspension
	}
	return s
}

// sessionIn returns a session as it stands now. The owner's is zero.
func (c *core) sessionIn(tx *store.Tx, id string) session.Session {
	s, _ := tx.Sessions().Get(id)
	return c.switches.current(s)
}

// sessions returns them all so, newest first.
func (c *core) sessions(tx *store.Tx) (all []session.Session) {
	for s := range tx.Sessions().Newest("") {
		all = append(all, c.switches.current(s))
	}
	return all
}
