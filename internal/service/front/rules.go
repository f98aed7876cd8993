package front

import (
	"context"
	"errors"
	"log/slog"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
)

// maxID bounds a request's ID, which the answer repeats.
const maxID = 256

const callMethod = "tools/call"

var errTooLarge = fault.New(fault.InvalidRequest, "a request may be %d bytes at most", tool.MaxRequest)

// checkSession returns the scope of the live session that the client presents.
// Both transports ask for every message.
func checkSession(ctx context.Context, core rpc.Client) (session.Scope, error) {
	return api.AgentCheck.Call(ctx, core, rpc.None{})
}

// report has gar-core count a request that it will not see otherwise, even if
// the client has gone.
func report(ctx context.Context, core rpc.Client) {
	if _, err := api.AgentRefused.Call(context.WithoutCancel(ctx), core, rpc.None{}); err != nil {
		slog.Error("a refusal is not counted", "error", err)
	}
}

// checkMessage returns the method if body is exactly one JSON-RPC request, of
// bounded size, that no two parsers could read differently.
func checkMessage(body []byte) (method string, _ error) {
	switch {
	case len(body) > tool.MaxRequest:
		return "", errTooLarge
	case jsontext.Value(body).Kind() == '[':
		return "", invalid(errors.New("batches are not accepted"))
	}
	var message struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Method  string         `json:"method"`
		Params  jsontext.Value `json:"params"`
	}
	strict := json.RejectUnknownMembers(true)
	if err := json.Unmarshal(body, &message, strict); err != nil {
		return "", invalid(rpc.Explain(err))
	}
	if len(message.ID) > maxID {
		return "", invalid(errors.New("the id is too long"))
	}
	if message.Method != callMethod {
		return message.Method, nil
	}
	if kind := message.ID.Kind(); kind != '"' && kind != '0' {
		return "", invalid(errors.New("a tool call needs an id"))
	}
	var call struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		Meta      jsontext.Value `json:"_meta"`
	}
	if err := json.Unmarshal(message.Params, &call, strict); err != nil {
		return "", invalid(rpc.Explain(err))
	}
	return message.Method, nil
}

func invalid(cause error) error {
	return fault.New(fault.InvalidRequest, "%s", inert.Clip(cause.Error(), 300))
}

// refusal returns a JSON-RPC error, which is what clients can show, whose data
// is err. The id must be valid JSON, or nil.
func refusal(id jsontext.Value, err error) []byte {
	encoded, _ := json.Marshal(map[string]any{
		"jsonrpc": "2.0", "id": id,
		"error": map[string]any{"code": jsonrpc.CodeInvalidRequest, "message": err.Error(), "data": fault.From(err)},
	}, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return encoded
}
