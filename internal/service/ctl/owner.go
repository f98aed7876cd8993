package ctl

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/rpc"
)

// coreSilence is how long gar-core has to answer before a command that only
// removes access goes around it.
const coreSilence = 15 * time.Second

// followPatience is how long following something outlasts a silent gar-core.
const followPatience = time.Minute

// loginPatience is how long any other command waits for gar-core.
const loginPatience = 3 * time.Minute

// An owner is whoever runs garctl, with what they have proved so far.
type owner struct {
	*terminal
	core, keeper, exec, exporter, archivist rpc.Client
	inbox, outbox                           string
	// prompting reports that commands come from the console's prompt.
	prompting bool

	// passphrase is kept so that a login can be renewed when it expires, or
	// gar-core restarts, in the middle of a command.
	passphrase *string
	bearer     string
}

func (o *owner) askPassphrase(ctx context.Context) error {
	if o.passphrase != nil {
		return nil
	}
	phrase, err := o.secret(ctx, "Passphrase: ")
	o.passphrase = &phrase
	return err
}

func (o *owner) login(ctx context.Context) (err error) {
	if err := o.askPassphrase(ctx); err != nil {
		return err
	}
	// systemd takes the call even while gar-core keeps failing to start.
	ctx, cancel := context.WithTimeout(ctx, loginPatience)
	defer cancel()
	o.bearer, err = api.Login.Call(ctx, o.core, *o.passphrase)
	return err
}

// call invokes a method of gar-core, logging in first if it must.
func call[In, Out any](ctx context.Context, o *owner, method rpc.Method[In, Out], in In) (out Out, err error) {
	ctx, stop := o.showProgress(ctx)
	defer stop()
	if o.bearer != "" {
		if out, err = method.Call(ctx, o.core.As(o.bearer), in); !fault.Is(err, fault.Unauthenticated) {
			return out, err
		}
	}
	if err := o.login(ctx); err != nil {
		return out, err
	}
	return method.Call(ctx, o.core.As(o.bearer), in)
}

// patiently is call, for a method that only reads. It outlasts a restart of gar-core.
func patiently[In, Out any](ctx context.Context, o *owner, method rpc.Method[In, Out], in In) (Out, error) {
	for lastHeard := time.Now(); ; {
		out, err := call(ctx, o, method, in)
		if err == nil || refused(err) || time.Since(lastHeard) > followPatience || clock.Sleep(ctx, time.Second) != nil {
			return out, err
		}
	}
}

// show invokes a method and prints its answer, with forPeople unless JSON is wanted.
func show[In, Out any](ctx context.Context, o *owner, method rpc.Method[In, Out], in In, forPeople func(Out)) error {
	out, err := call(ctx, o, method, in)
	switch {
	case err != nil:
		return err
	case o.json:
		return o.printJSON(out)
	}
	forPeople(out)
	return nil
}

// coreIsDown reports whether gar-core cannot even check the passphrase.
func (o *owner) coreIsDown(ctx context.Context) (bool, error) {
	if err := o.askPassphrase(ctx); err != nil {
		return false, err
	}
	attempt, cancel := context.WithTimeout(ctx, coreSilence)
	defer cancel()
	// A login can be slow merely because others are guessing.
	_, err := api.Alive.Call(attempt, o.core, rpc.None{})
	if err == nil || refused(err) {
		err = o.login(ctx)
	}
	if err == nil || ctx.Err() != nil || fault.Is(err, fault.Unauthenticated) {
		return false, err
	}
	fmt.Fprintln(o.err, "garctl: gar-core does not answer, so this goes around it")
	return true, nil
}

// goesAround calls a method that only removes access. It reports whether
// gar-core could not do that, so that the caller must go around it.
func goesAround[In any](ctx context.Context, o *owner, method rpc.Method[In, rpc.None], in In) (bool, error) {
	if down, err := o.coreIsDown(ctx); down || err != nil {
		return down, err
	}
	_, err := call(ctx, o, method, in)
	if err == nil || ctx.Err() != nil || refused(err) && !fault.Is(err, fault.JournalUnavailable) {
		return false, err
	}
	fmt.Fprintln(o.err, "garctl: gar-core cannot record this, so it goes around it")
	return true, nil
}

// withOrWithoutCore calls a method that only protects data. If gar-core cannot
// help, it has a job do the same alone.
func withOrWithoutCore[In, Out any](ctx context.Context, o *owner, method rpc.Method[In, Out], job rpc.Client, alone rpc.Method[In, Out], in In) (out Out, _ error) {
	down, err := o.coreIsDown(ctx)
	if err != nil {
		return out, err
	}
	if !down {
		if out, err = call(ctx, o, method, in); !fault.Is(err, fault.JournalUnavailable) {
			return out, err
		}
		fmt.Fprintln(o.err, "garctl: gar-core cannot record this, so it goes around it")
	}
	ctx, stop := o.showProgress(ctx)
	defer stop()
	return alone.Call(ctx, job, in)
}

// refused reports whether err is gar-core's answer, rather than the lack of one.
func refused(err error) bool {
	_, ok := errors.AsType[*fault.Error](err)
	return ok
}
