package front

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/rpc"
	"gar/internal/tool"
)

// maxID bounds a request's ID, which the answer repeats.
const maxID = 256

// A door applies the transport's rules before the SDK, which is lenient, sees
// a request.
type door struct {
	core   rpc.Client
	origin string
	mcp    http.Handler
}

// newHandler returns the handler of all requests. Any path but /mcp is not
// found, OAuth discovery included.
func newHandler(core rpc.Client, origin string) (http.Handler, error) {
	server, err := newServer(core)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", door{core, origin, mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true},
	)})
	return mux, nil
}

func (d door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if origins := r.Header.Values("Origin"); len(origins) > 1 || len(origins) == 1 && origins[0] != d.origin {
		refuse(w, http.StatusForbidden, fault.New(fault.InvalidRequest, "requests from this origin are not accepted"))
		return
	}
	if _, err := api.AgentCheck.Call(r.Context(), d.core.As(bearer(r.Header)), rpc.None{}); fault.Is(err, fault.Unauthenticated) {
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
			refuse(w, http.StatusRequestEntityTooLarge, fault.New(fault.InvalidRequest, "a request may be %d bytes at most", tool.MaxRequest))
			return
		}
		if err == nil {
			err = checkMessage(body)
		}
		if err != nil {
			refuse(w, http.StatusBadRequest, fault.New(fault.InvalidRequest, "%s", inert.Clip(err.Error(), 300)))
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	d.mcp.ServeHTTP(w, r)
}

func bearer(h http.Header) string {
	scheme, token, _ := strings.Cut(h.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// checkMessage returns nil if body is exactly one JSON-RPC request that no two
// parsers could read differently.
func checkMessage(body []byte) error {
	if jsontext.Value(body).Kind() == '[' {
		return errors.New("batches are not accepted")
	}
	var message struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Method  string         `json:"method"`
		Params  jsontext.Value `json:"params"`
	}
	strict := json.RejectUnknownMembers(true)
	if err := json.Unmarshal(body, &message, strict); err != nil {
		return rpc.Explain(err)
	}
	if len(message.ID) > maxID {
		return errors.New("the id is too long")
	}
	if message.Method != "tools/call" {
		return nil
	}
	var call struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      jsontext.Value `json:"_meta"`
	}
	return rpc.Explain(json.Unmarshal(message.Params, &call, strict))
}

// refuse answers with a JSON-RPC error, which is what clients can show, whose
// data is the refusal.
func refuse(w http.ResponseWriter, status int, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A failed write means that the client has gone.
	_ = json.MarshalWrite(w, map[string]any{
		"jsonrpc": "2.0", "id": nil,
		"error": map[string]any{"code": jsonrpc.CodeInvalidRequest, "message": err.Error(), "data": fault.From(err)},
	})
}
