package core

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"gar/internal/fault"
)

// errClaimed is the cause with which an attempt's context ends for the owner's sake.
var errClaimed = errors.New("the owner comes first")

// precedence keeps the sessions' errands, which hold the downloads and the lines to
// the services for as long as the network takes, out of the owner's way.
type precedence struct {
	mu     sync.Mutex
	claims int
	// released is closed when the last claim ends.
	released chan struct{}
	// attempts holds what interrupts each, by the channel that is closed when it has ended.
	attempts map[chan struct{}]context.CancelCauseFunc
}

// claim interrupts the errands, returns when they have let go, and keeps them
// waiting until release. Claims do not exclude each other.
func (p *precedence) claim() (release func()) {
	p.mu.Lock()
	if p.claims++; p.claims == 1 {
		p.released = make(chan struct{})
	}
	for _, interrupt := range p.attempts {
		interrupt(errClaimed)
	}
	interrupted := slices.Collect(maps.Keys(p.attempts))
	p.mu.Unlock()
	for _, ended := range interrupted {
		<-ended
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.claims--; p.claims == 0 {
			close(p.released)
		}
	}
}

// attempt runs work unless there is a claim. It returns nil if work ran undisturbed,
// and otherwise a channel that is closed when it is worth trying again.
func (p *precedence) attempt(ctx context.Context, work func(context.Context)) <-chan struct{} {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.claims > 0 {
		return p.released
	}
	ctx, interrupt := context.WithCancelCause(ctx)
	defer interrupt(nil)
	ended := make(chan struct{})
	defer close(ended)
	if p.attempts == nil {
		p.attempts = map[chan struct{}]context.CancelCauseFunc{}
	}
	p.attempts[ended] = interrupt
	p.mu.Unlock()
	work(ctx)
	p.mu.Lock()
	delete(p.attempts, ended)
	if p.claims > 0 {
		return p.released
	}
	return nil
}

// givingWay returns work that begins anew after each claim. It must make no claim itself.
func givingWay[V any](p *precedence, work func(context.Context) (V, error)) func(context.Context) (V, error) {
	return func(ctx context.Context) (value V, err error) {
		for {
			released := p.attempt(ctx, func(ctx context.Context) { value, err = work(ctx) })
			if released == nil {
				return value, err
			}
			select {
			case <-released:
			case <-ctx.Done():
				return value, fault.New(fault.TargetBusy, "the owner is using the downloads").WithHint("try again later")
			}
		}
	}
}
