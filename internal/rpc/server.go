package rpc

import (
	"context"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/fault"
)

const bearerHeader = "Gar-Bearer"

type (
	peerKey    struct{}
	requestKey struct{}
)

// Bearer returns what the caller of the current method presented.
func Bearer(ctx context.Context) string {
	return request(ctx).Header.Get(bearerHeader)
}

// Called returns the path of the current method.
func Called(ctx context.Context) string { return strings.TrimPrefix(request(ctx).Pattern, "POST ") }

func request(ctx context.Context) *http.Request {
	if r, ok := ctx.Value(requestKey{}).(*http.Request); ok {
		return r
	}
	return new(http.Request)
}

// Peer returns the uid of the caller of the current method, as the kernel
// reports it.
func Peer(ctx context.Context) (uid int, ok bool) {
	uid, ok = ctx.Value(peerKey{}).(int)
	return uid, ok
}

// A Mux holds the methods of one socket, and knows who may call those that
// are added through it.
type Mux struct {
	routes *http.ServeMux
	uids   []int
	prefix string
}

// NewMux returns a Mux that answers the given users. Root is not implied.
func NewMux(uids ...int) Mux { return Mux{routes: http.NewServeMux(), uids: uids} }

// Also returns a view of m whose methods answer one more user.
func (m Mux) Also(uid int) Mux {
	m.uids = append(slices.Clone(m.uids), uid)
	return m
}

// Only returns a view of m whose methods answer one user alone.
func (m Mux) Only(uid int) Mux {
	m.uids = []int{uid}
	return m
}

// At returns a view of m whose methods are offered under a name.
func (m Mux) At(name string) Mux {
	m.prefix = "/" + name
	return m
}

// Otherwise makes err the answer to every method that m does not have.
func (m Mux) Otherwise(err error) {
	Method[jsontext.Value, None]("/").Handle(m, func(context.Context, jsontext.Value) (None, error) { return None{}, err })
}

// Handle makes f the implementation of m.
func (m Method[In, Out]) Handle(mux Mux, f func(context.Context, In) (Out, error)) {
	call := func(w http.ResponseWriter, r *http.Request) (any, error) {
		if uid, ok := Peer(r.Context()); !ok || !slices.Contains(mux.uids, uid) {
			return nil, fault.New(fault.ScopeDenied, "user %d may not call %s", uid, m)
		}
		var in In
		if err := decode(http.MaxBytesReader(w, r.Body, maxRequest), &in); err != nil {
			return nil, fault.New(fault.InvalidRequest, "%s: %v", m, err)
		}
		ctx, stop := sendProgress(context.WithValue(r.Context(), requestKey{}, r), w)
		defer stop()
		return f(ctx, in)
	}
	mux.routes.HandleFunc("POST "+mux.prefix+string(m), func(w http.ResponseWriter, r *http.Request) {
		out, err := call(w, r)
		if err != nil {
			w.WriteHeader(http.StatusUnprocessableEntity)
			out = fault.From(err)
		}
		// File names can bring invalid bytes into an answer; they become U+FFFD.
		// A failed write means that the caller has gone.
		_ = json.MarshalWrite(w, out, jsontext.AllowInvalidUTF8(true))
	})
}

// Serve answers calls on l until ctx ends.
func (m Mux) Serve(ctx context.Context, l net.Listener) error { return Serve(ctx, m.server(ctx), l) }

// ServeOne answers a single call on conn.
func (m Mux) ServeOne(ctx context.Context, conn net.Conn) error {
	l := make(oneConn, 1)
	l <- conn
	server := m.server(ctx)
	server.SetKeepAlivesEnabled(false)
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			close(l)
		}
	}
	if err := server.Serve(l); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (m Mux) server(ctx context.Context) *http.Server {
	return &http.Server{
		Handler:           m.routes,
		ReadHeaderTimeout: time.Minute,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ConnContext:       withPeer,
	}
}

// Serve runs server on l until ctx ends, then lets the requests under way finish.
func Serve(ctx context.Context, server *http.Server, l net.Listener) error {
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}

// withPeer adds the uid behind conn to ctx. If that cannot be learned it adds
// nothing, and every method refuses.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	uid, err := UserOf(conn)
	if err != nil {
		return ctx
	}
	return context.WithValue(ctx, peerKey{}, uid)
}

// oneConn is a listener of the connections that are sent to it.
type oneConn chan net.Conn

func (l oneConn) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (oneConn) Close() error   { return nil }
func (oneConn) Addr() net.Addr { return &net.UnixAddr{Net: "unix"} }
