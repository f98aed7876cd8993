package remote

import (
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
)

// Bounds on connections. Those that have logged in are counted apart from those
// that have not, and the owner's apart from agents'.
const (
	maxWaiting           = 32
	maxWaitingPerAddress = 8
	maxPerKey            = 16
	maxPerUser           = 48
	// maxKnown bounds the addresses that are remembered for having logged in.
	maxKnown = 256
	// loginLimit is sshd's LoginGraceTime, with time to begin a session.
	loginLimit = 75 * time.Second
)

// A visitor is a connection.
type visitor struct {
	ends
	address netip.Addr
	since   time.Time
	cut     func()
	login   *api.SSHLogin // nil while it waits
}

// network is what one stranger is likely to hold all of.
func (v *visitor) network() netip.Prefix {
	return netip.PrefixFrom(v.address, min(v.address.BitLen(), 64)).Masked()
}

// A lobby decides which connections may last.
type lobby struct {
	// turnedAway counts those that ended without a session, until gar-core has the number.
	turnedAway atomic.Uint32

	mu       sync.Mutex
	visitors []*visitor // oldest first
	known    []netip.Addr
}

// admit reports whether v may try to log in. A full lobby makes room at the cost
// of the strangers' most crowded network, so holding connections open keeps
// nobody else out.
func (l *lobby) admit(v *visitor) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.count(func(o *visitor) bool { return o.login == nil && o.address == v.address }) >= maxWaitingPerAddress {
		return false
	}
	if l.count(func(o *visitor) bool { return o.login == nil }) >= maxWaiting {
		var evicted *visitor
		most := l.crowd(v)
		for _, o := range l.visitors {
			if crowd := l.crowd(o); o.login == nil && crowd > most {
				evicted, most = o, crowd
			}
		}
		if evicted == nil {
			return false
		}
		l.cut(func(o *visitor) bool { return o == evicted })
	}
	l.visitors = append(l.visitors, v)
	return true
}

// crowd counts those who wait in the network of v. An address that has logged
// in before is in no crowd.
func (l *lobby) crowd(v *visitor) int {
	if slices.Contains(l.known, v.address) {
		return 0
	}
	return l.count(func(o *visitor) bool { return o.login == nil && o.network() == v.network() })
}

// enter returns nil if a connection that has logged in may begin its one session.
func (l *lobby) enter(login api.SSHLogin, keys welcome) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.IndexFunc(l.visitors, func(v *visitor) bool { return v.ends == ends{login.From, login.To} && v.login == nil })
	switch {
	case i < 0:
		return fault.New(fault.Unauthenticated, "a connection carries one session, and this one has had it").
			WithHint("connect again, without sharing: ssh -o ControlPath=none")
	case !keys[login.User].Has(login.Fingerprint):
		return fault.New(fault.Unauthenticated, "this key may no longer log in")
	case l.count(func(v *visitor) bool { return v.login != nil && v.login.Fingerprint == login.Fingerprint }) >= maxPerKey,
		l.count(func(v *visitor) bool { return v.login != nil && v.login.User == login.User }) >= maxPerUser:
		return fault.New(fault.RateLimited, "too many connections: a key may have %d, and all of the %s's %d", maxPerKey, login.User, maxPerUser).
			WithHint("close one")
	}
	v := l.visitors[i]
	v.login = &login
	l.known = append(slices.DeleteFunc(l.known, func(a netip.Addr) bool { return a == v.address }), v.address)
	l.known = l.known[max(len(l.known)-maxKnown, 0):]
	return nil
}

// sweep ends the connections whose key is no longer welcome, and those that
// have not logged in in time.
func (l *lobby) sweep(keys welcome, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut(func(v *visitor) bool {
		if v.login == nil {
			return now.Sub(v.since) > loginLimit
		}
		return !keys[v.login.User].Has(v.login.Fingerprint)
	})
}

// entered reports whether v has logged in.
func (l *lobby) entered(v *visitor) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return v.login != nil
}

// leave frees the place of v.
func (l *lobby) leave(v *visitor) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cut(func(o *visitor) bool { return o == v })
}

func (l *lobby) empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.visitors) == 0
}

func (l *lobby) cut(which func(*visitor) bool) {
	l.visitors = slices.DeleteFunc(l.visitors, func(v *visitor) bool {
		if !which(v) {
			return false
		}
		v.cut()
		return true
	})
}

func (l *lobby) count(which func(*visitor) bool) (n int) {
	for _, v := range l.visitors {
		if which(v) {
			n++
		}
	}
	return n
}
