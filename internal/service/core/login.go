package core

import (
	"context"
	"crypto/rand"
	"maps"
	"runtime/debug"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/passphrase"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/store"
)

const (
	loginLifetime = 15 * time.Minute
	// wrongPause follows a wrong passphrase, and holds up every other guess.
	wrongPause = time.Second
	// wrongEvery is how often one has a record to itself. The others are counted.
	wrongEvery = time.Minute
)

// logins exchange the owner's passphrase for bearers. They need no journal.
type logins struct {
	file     store.OwnerFile
	refusals *tally
	guessing sync.Mutex
	// lastWrong is when a wrong passphrase last had a record to itself. guessing guards it.
	lastWrong time.Time

	mu      sync.Mutex
	expires map[string]time.Time // by the bearer's hash
}

// claim sets the first passphrase, once record has succeeded.
func (l *logins) claim(phrase string, record func() error) error {
	return l.replace(phrase, func() error {
		if verifier, err := l.file.Read(); err != nil {
			return err
		} else if verifier != nil {
			return fault.New(fault.InvalidRequest, "this appliance already has an owner")
		}
		return record()
	})
}

// replace sets the passphrase once record has succeeded, and ends every login.
func (l *logins) replace(phrase string, record func() error) error {
	l.guessing.Lock()
	defer l.guessing.Unlock()
	defer debug.FreeOSMemory() // Argon2's memory is several times all else here
	verifier, err := passphrase.New(phrase)
	if err != nil {
		return err
	}
	if err := record(); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.expires)
	return l.file.Write(verifier)
}

// login is recorded, but works without the log: closing the gate needs it.
func (c *core) login(ctx context.Context, phrase string) (string, error) {
	return c.logins.attempt(ctx, phrase, func(err error) {
		c.recordAnyway("owner", decided(ownerEvent("login", ""), err))
	})
}

// login is for when there is no log to record it in.
func (l *logins) login(ctx context.Context, phrase string) (string, error) {
	return l.attempt(ctx, phrase, func(error) {})
}

// attempt has its outcome noted before it gives a bearer.
func (l *logins) attempt(ctx context.Context, phrase string, note func(error)) (string, error) {
	l.guessing.Lock()
	defer l.guessing.Unlock()
	if err := ctx.Err(); err != nil {
		return "", err // so that abandoned guesses do not queue ahead of the owner
	}
	verifier, err := l.file.Read()
	if err != nil {
		return "", err
	}
	if verifier == nil {
		return "", api.ErrNoOwner
	}
	defer func() { go debug.FreeOSMemory() }()
	if !verifier.Accepts(phrase) {
		defer func() { _ = clock.Sleep(context.WithoutCancel(ctx), wrongPause) }()
		wrong := fault.New(fault.Unauthenticated, "wrong passphrase")
		if time.Since(l.lastWrong) < wrongEvery {
			return "", l.refusals.count(session.Owner, wrong)
		}
		l.lastWrong = time.Now()
		note(wrong)
		return "", wrong
	}
	note(nil)
	return l.add(), nil
}

func (l *logins) add() (bearer string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.expires == nil {
		l.expires = map[string]time.Time{}
	}
	maps.DeleteFunc(l.expires, func(_ string, expiry time.Time) bool { return time.Now().After(expiry) })
	bearer = rand.Text()
	l.expires[session.HashBearer(bearer)] = time.Now().Add(loginLifetime)
	return bearer
}

var errNoLogin = fault.New(fault.Unauthenticated, "the passphrase has not been given")

// check returns nil if the current call is the owner's.
func (l *logins) check(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().Before(l.expires[session.HashBearer(rpc.Bearer(ctx))]) {
		return nil
	}
	return l.refusals.count(session.Owner, errNoLogin)
}
