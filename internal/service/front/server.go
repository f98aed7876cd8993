package front

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/tool"
)

// version is that of the tools' contract.
const version = "1"

// envelope is more than a response needs around its result.
const envelope = 2 << 10

// servers holds one MCP server for each set of tools that a session has had.
type servers struct {
	described map[string]*mcp.Tool
	built     sync.Map
}

func newServers() (*servers, error) {
	s := &servers{described: map[string]*mcp.Tool{}}
	for _, d := range tool.All() {
		var err error
		if s.described[d.Name], err = describe(d); err != nil {
			return nil, fmt.Errorf("%s: %w", d.Name, err)
		}
	}
	return s, nil
}

// of returns the server that shows the tools of a scope. What may be called is
// for gar-core to say.
func (s *servers) of(scope session.Scope) *mcp.Server {
	key := fmt.Sprint(scope.Mode, scope.Capabilities)
	server, found := s.built.Load(key)
	if !found {
		server, _ = s.built.LoadOrStore(key, s.build(scope))
	}
	return server.(*mcp.Server)
}

func (s *servers) build(scope session.Scope) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "gar", Title: "GAR", Version: version}, &mcp.ServerOptions{
		Instructions: tool.Instructions(scope),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	tools := tool.For(scope)
	for _, d := range tools {
		server.AddTool(s.described[d.Name], func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return result(pass(ctx, req)), nil
		})
	}

	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (_ mcp.Result, err error) {
			// The SDK handles each request on a goroutine that recovers nothing.
			defer func() {
				if cause := recover(); cause != nil {
					slog.Error("request panicked", "method", method, "cause", cause)
					err = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "internal error"}
				}
			}()
			call, ok := req.(*mcp.CallToolRequest)
			if !ok || slices.ContainsFunc(tools, func(d tool.Description) bool { return d.Name == call.Params.Name }) {
				return next(ctx, method, req)
			}
			// gar-core refuses an unknown tool, so that the attempt is counted and recorded.
			_, err = pass(ctx, call)
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprint(err), Data: encode(err)}
		}
	})
	return server
}

func describe(d tool.Description) (*mcp.Tool, error) {
	in, err := jsonschema.ForType(d.In, nil)
	if err != nil {
		return nil, err
	}
	out, err := jsonschema.ForType(d.Out, nil)
	return &mcp.Tool{
		Name: d.Name, Title: d.Title, Description: d.Text, InputSchema: plain(in), OutputSchema: out,
		Annotations: &mcp.ToolAnnotations{
			Title: d.Title, ReadOnlyHint: !d.Acts, IdempotentHint: true,
			DestructiveHint: new(false), OpenWorldHint: &d.Online,
		},
	}, err
}

// plain takes "null" out of the types of an input's optional fields, since
// some clients accept only a single type.
func plain(s *jsonschema.Schema) *jsonschema.Schema {
	for _, field := range s.Properties {
		if len(field.Types) == 2 && field.Types[0] == "null" {
			field.Type, field.Types = field.Types[1], nil
		}
	}
	return s
}

// A caller is one request over HTTP, or one stream.
type caller struct {
	// core presents its bearer or its key.
	core rpc.Client
	// scope is that of a request's session.
	scope session.Scope
	// passed says that a call of its has gone to gar-core.
	passed atomic.Bool
}

type callerKey struct{}

func withCaller(ctx context.Context, from *caller) context.Context {
	return context.WithValue(ctx, callerKey{}, from)
}

func callerOf(ctx context.Context) *caller { return ctx.Value(callerKey{}).(*caller) }

// pass gives a call to gar-core, which records it even if the client has gone.
func pass(ctx context.Context, req *mcp.CallToolRequest) (jsontext.Value, error) {
	from := callerOf(ctx)
	from.passed.Store(true)
	call := api.ToolCall{Name: req.Params.Name, Arguments: jsontext.Value(req.Params.Arguments)}
	return api.AgentCall.Call(context.WithoutCancel(ctx), from.core, call)
}

// result gives an answer both as structure and as text, if both fit. A refusal
// is text alone, since clients hold all structure against the output schema.
func result(answer jsontext.Value, err error) *mcp.CallToolResult {
	size := envelope + wireSize(answer)
	if err == nil && size > tool.MaxResponse {
		err = fault.New(fault.PreconditionUnavailable, "the answer is larger than %d bytes", tool.MaxResponse)
	}
	if err != nil {
		return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(encode(err))}}}
	}
	text := string(answer)
	if quoted, _ := jsontext.AppendQuote(nil, text); size+wireSize(quoted) > tool.MaxResponse {
		text = "The answer is too large to repeat as text. It is in structuredContent."
	}
	return &mcp.CallToolResult{StructuredContent: &answer, Content: []mcp.Content{&mcp.TextContent{Text: text}}}
}

// wireSize is the size of v once the SDK has escaped it for HTML.
func wireSize(v jsontext.Value) int {
	escaped, _ := jsontext.AppendFormat(nil, v, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return len(escaped)
}

func encode(err error) []byte {
	encoded, _ := json.Marshal(fault.From(err), jsontext.AllowInvalidUTF8(true)) // three strings cannot fail
	return encoded
}
