package core

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/chore"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/observe"
	"gar/internal/store"
	"gar/internal/verb"
)

const (
	// turnPatience is how long a command waits for those before it.
	turnPatience = 10 * time.Second
	// effectPatience is how long its answer waits for its value to show.
	effectPatience = 2 * time.Second
)

// A turnstile lets one brokered command at the console at a time, so that none
// gets the output of another. The zero value is free.
type turnstile struct {
	once  sync.Once
	taken chan struct{}
}

func (t *turnstile) enter(ctx context.Context) (leave func(), _ error) {
	t.once.Do(func() { t.taken = make(chan struct{}, 1) })
	select {
	case t.taken <- struct{}{}:
		return func() { <-t.taken }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(turnPatience):
		return nil, fault.New(fault.TargetBusy, "other commands are using the console").WithHint("try again, with the same client_request_id")
	}
}

// serves returns the run of the server that would take a command now.
func (c *core) serves(ctx context.Context) (observe.Process, error) {
	if err := c.store.View(unlocked); err != nil {
		return observe.Process{}, err
	}
	// Paper drops what comes while it starts.
	v := c.look(ctx)
	if !v.serving() {
		return v.process(), fault.New(fault.PreconditionUnavailable, "%s", v.unready()).WithHint("garctl server start")
	}
	return v.process(), nil
}

// brokering returns nil if the journal allows an agent's command now.
func (c *core) brokering(tx *store.Tx) error {
	state := tx.State()
	return cmp.Or(unlocked(tx), state.Qualification.Qualified(c.target(state).Tuple))
}

// read takes a reading of a run. No name has none.
func (c *core) read(ctx context.Context, run observe.Process, name observe.ReadingName) (reading observe.Reading) {
	if name.Kind == "" {
		return reading
	}
	reading, err := api.ReadValue.Call(ctx, c.reader, api.ValueQuery{Name: name, BootID: c.bootID, Run: run})
	if err != nil {
		return observe.Reading{Provenance: from("reader", err)}
	}
	return reading
}

// A preparation commits what is to become of a command, while the server serves.
// It reports whether it has just stored the command as SENDING.
type preparation func() (_ chore.Request, send bool, _ error)

// broker sends the command that prepare stores, once, and gathers what followed.
func (c *core) broker(ctx context.Context, prepare preparation) (chore.Request, error) {
	if _, err := c.serves(ctx); err != nil {
		return chore.Request{}, err // and does not wait for whoever is starting the server
	}
	leave, err := c.console.enter(ctx)
	if err != nil {
		return chore.Request{}, err
	}
	defer leave()
	r, reply, err := c.dispatchChore(ctx, prepare)
	if reply == nil || err != nil {
		return r, err
	}

	ctx = context.WithoutCancel(ctx) // a retry is owed the same answer
	var output *chore.Output
	if printed, err := api.ReadReply.Call(ctx, c.reader, *reply); err == nil {
		output = new(chore.Output(printed))
	}
	sets := r.Frozen.Sets
	tookEffect := sets.Of.Kind != "" && clock.Until(ctx, effectPatience, func() bool { return c.read(ctx, reply.Run, sets.Of).Is(sets.Is) })
	if err := c.commit(func(tx *change) error {
		r, _ = tx.Chore(r.ID())
		r.Output, r.TookEffect = output, tookEffect
		tx.PutChore(r)
		return nil
	}); err != nil {
		slog.Error("a command's output is not saved", "id", r.ID(), "error", err)
	}
	return r, nil
}

// dispatchChore holds the process from the first check to the sending. An
// operation that is approved meanwhile waits for that before its first step,
// and whoever else holds it and finds a command SENDING knows that it was cut off.
// If the line was sent, dispatchChore says where its reply begins.
func (c *core) dispatchChore(ctx context.Context, prepare preparation) (r chore.Request, _ *api.ReplyQuery, _ error) {
	c.process.Lock()
	defer c.process.Unlock()
	run, err := c.serves(ctx)
	if err != nil {
		return r, nil, err
	}
	r, send, err := prepare()
	if !send || err != nil {
		return r, nil, err
	}

	ctx = context.WithoutCancel(ctx)
	before, outputErr := c.output(ctx, api.Tail{})
	sendErr := tell(ctx, c.exec, api.ExecCommand, r.Frozen.Line)
	r = r.Delivered(sendErr == nil, c.moment())
	if err := c.commitAnyway(func(tx *change) error {
		tx.putChore(itself, "sent", r)
		if r.Trace.Decision != verb.Provisional {
			tx.overrule(r.Frozen.Sets, c.moment())
		}
		return nil
	}); err != nil {
		return r, nil, fault.New(fault.DispatchOutcomeUnknown, "%s may have run, and that could not be saved: %v", r.ID(), err).
			WithHint("the same client_request_id will not run it again")
	}
	if sendErr != nil || outputErr != nil {
		return r, nil, nil //nolint:nilerr // its status says what is known
	}
	return r, &api.ReplyQuery{After: before.End, Run: run}, nil
}

// overrule ends the provisional commands whose value the owner now wants.
func (c *change) overrule(v chore.Value, now chore.Moment) {
	c.reviseChores(c.OpenChores(), "supersede", func(r chore.Request) chore.Request { return r.Overruled(v, now) })
}
