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
	"gar/internal/tool"
)

// A door applies the transport's rules before the SDK, which is lenient, sees
// a request.
type door struct {
	core   rpc.Client
	origin string
	mcp    http.Handler
}

// newHandler returns the handler of all requests. Any path but /mcp is not
// found, OAuth discovery included.
func newHandler(servers *servers, core rpc.Client, origin string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/mcp", door{core, origin, mcp.NewStreamableHTTPHandler(
		func(r *http.Request) *mcp.Server { return servers.of(callerOf(r.Context()).scope) },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true},
	)})
	return mux
}

func (d door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	core := d.core.As(bearer(r.Header))
	if origins := r.Header.Values("Origin"); len(origins) > 1 || len(origins) == 1 && origins[0] != d.origin {
		report(r.Context(), core)
		refuse(w, http.StatusForbidden, fault.New(fault.InvalidRequest, "requests from this origin are not accepted"))
		return
	}
	// A client that hangs up at once is counted all the same.
	scope, err := checkSession(context.WithoutCancel(r.Context()), core)
	if fault.Is(err, fault.Unauthenticated) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, err)
		return
	} else if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	method, err := readMessage(w, r)
	if err != nil {
		report(r.Context(), core)
		status := http.StatusBadRequest
		if errors.Is(err, errTooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		refuse(w, status, err)
		return
	}
	from := &caller{core: core, scope: scope}
	d.mcp.ServeHTTP(w, r.WithContext(withCaller(r.Context(), from)))
	if method == callMethod && !from.passed.Load() {
		report(r.Context(), core) // the SDK has rules of its own, on headers and versions
	}
}

// readMessage checks the body of a POST, and leaves it to be read again.
func readMessage(w http.ResponseWriter, r *http.Request) (method string, _ error) {
	if r.Method != http.MethodPost {
		return "", nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, tool.MaxRequest))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", errTooLarge
	} else if err != nil {
		return "", invalid(err)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	return checkMessage(body)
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
