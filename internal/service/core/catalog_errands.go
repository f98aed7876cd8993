package core

import (
	"context"
	"maps"
	"sync"
	"time"

	"gar/internal/fault"
)

const (
	// patience is how long a tool waits for the network: well within any client's own limit.
	patience = 15 * time.Second
	// errandLimit bounds an errand, and errandKept how long its outcome waits to be collected.
	errandLimit, errandKept = 20 * time.Minute, 10 * time.Minute
	// maxErrands is how many one session may have under way.
	maxErrands = 8
)

// errands are work for sessions that may outlast the call that asked for it.
// Each is safe to cut short by the end of gar-core.
type errands[K comparable, V any] struct {
	mu    sync.Mutex
	byKey map[K]*errand[V]
}

type errand[V any] struct {
	session string
	cancel  context.CancelFunc
	done    chan struct{}
	// ended is guarded by the mutex. The outcome is set before done is closed.
	ended time.Time
	value V
	err   error
}

// await joins the errand that has a key, or begins it, and reports whether it
// ended within patience. An outcome is given once, and the next call begins anew.
func (es *errands[K, V]) await(ctx context.Context, session string, key K, work func(context.Context) (V, error)) (value V, ended bool, _ error) {
	e, err := es.join(session, key, work)
	if err != nil {
		return value, false, err
	}
	select {
	case <-e.done:
	case <-time.After(patience):
		return value, false, nil
	case <-ctx.Done():
		return value, false, ctx.Err()
	}
	es.mu.Lock()
	defer es.mu.Unlock()
	if es.byKey[key] == e {
		delete(es.byKey, key)
	}
	return e.value, true, e.err
}

func (es *errands[K, V]) join(session string, key K, work func(context.Context) (V, error)) (*errand[V], error) {
	es.mu.Lock()
	defer es.mu.Unlock()
	maps.DeleteFunc(es.byKey, func(_ K, e *errand[V]) bool { return !e.ended.IsZero() && time.Since(e.ended) > errandKept })
	if e := es.byKey[key]; e != nil {
		return e, nil
	}
	running := 0
	for _, e := range es.byKey {
		if e.session == session && e.ended.IsZero() {
			running++
		}
	}
	if running >= maxErrands {
		return nil, fault.New(fault.RateLimited, "this session has %d downloads under way", running).WithHint("repeat one of those calls until it has ended")
	}
	if es.byKey == nil {
		es.byKey = map[K]*errand[V]{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), errandLimit)
	e := &errand[V]{session: session, cancel: cancel, done: make(chan struct{})}
	es.byKey[key] = e
	go func() {
		defer cancel()
		defer close(e.done)
		e.value, e.err = work(ctx)
		es.mu.Lock()
		defer es.mu.Unlock()
		e.ended = time.Now()
	}()
	return e, nil
}

// endAllOf cuts short the errands of a session, and forgets their outcomes.
func (es *errands[K, V]) endAllOf(session string) {
	es.mu.Lock()
	defer es.mu.Unlock()
	for key, e := range es.byKey {
		if e.session == session {
			e.cancel()
			delete(es.byKey, key)
		}
	}
}

// maxMemo bounds a memo. A server has 512 plugins at most.
const maxMemo = 1024

// A memo is a map for any goroutine, of values that can be had again. When it is
// full, any one of them makes way.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

func (m *memo[K, V]) get(key K) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found := m.values[key]
	return value, found
}

func (m *memo[K, V]) put(key K, value V) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.store(key, value)
}

// getOr returns the value that has a key, after storing fresh if there was none.
func (m *memo[K, V]) getOr(key K, fresh V) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, found := m.values[key]; !found {
		m.store(key, fresh)
	}
	return m.values[key]
}

func (m *memo[K, V]) store(key K, value V) {
	if m.values == nil {
		m.values = map[K]V{}
	}
	for other := range m.values {
		if len(m.values) < maxMemo {
			break
		}
		delete(m.values, other)
	}
	m.values[key] = value
}
