package front

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
)

// A door applies the transport's rules before the SDK, which is lenient, sees
// a request.
type door struct {
	core   rpc.Client
	origin string
	mcp    http.Handler
}

type scopeKey struct{}

// newHandler returns the handler of all requests. Any path but /mcp is not
// found, OAuth discovery included.
func newHandler(servers *servers, core rpc.Client, origin string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", door{core, origin, mcp.NewStreamableHTTPHandler(
		func(r *http.Request) *mcp.Server { return servers.of(r.Context().Value(scopeKey{}).(session.Scope)) },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true},
	)})
	return mux
}

func (d door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if origins := r.Header.Values("Origin"); len(origins) > 1 || len(origins) == 1 && origins[0] != d.origin {
		refuse(w, http.StatusForbidden, fault.New(fault.InvalidRequest, "requests from this origin are not accepted"))
		return
	}
	scope, err := checkSession(r.Context(), d.core.As(bearer(r.Header)))
	if fault.Is(err, fault.Unauthenticated) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, err)
		return
	} else if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	if r.Method == http.MethodPost {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, tool.MaxRequest))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			refuse(w, http.StatusRequestEntityTooLarge, errTooLarge)
			return
		}
		if err != nil {
			err = invalid(err)
		} else {
			err = checkMessage(body)
		}
		if err != nil {
			refuse(w, http.StatusBadRequest, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	d.mcp.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), scopeKey{}, scope)))
}

func bearer(h http.Header) string {
	scheme, token, _ := strings.Cut(h.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(refusal(nil, err)) // a failure means that the client has gone
}
