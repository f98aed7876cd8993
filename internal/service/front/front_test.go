package front

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
)

const (
	origin      = "http://allowed.example"
	fingerprint = "SHA256:key"
)

// A rig is the front door before a gar-core whose get_players gives back its
// arguments, and whose get_health gives text as often as it is asked to.
type rig struct {
	url     string
	stdio   string // its socket
	calls   atomic.Int32
	refused atomic.Int32
	revoked atomic.Bool
	down    atomic.Bool
	scope   atomic.Pointer[session.Scope]
	// held is locked to keep calls from being answered.
	held sync.RWMutex
}

func (r *rig) check(ctx context.Context, _ rpc.None) (session.Scope, error) {
	if r.down.Load() {
		return session.Scope{}, fault.New(fault.PreconditionUnavailable, "restarting")
	}
	want := "token"
	if strings.HasPrefix(rpc.Called(ctx), "/"+api.ByKey) {
		want = fingerprint
	}
	if rpc.Bearer(ctx) != want || r.revoked.Load() {
		return session.Scope{}, fault.New(fault.Unauthenticated, "unknown bearer")
	}
	return *r.scope.Load(), nil
}

func (r *rig) call(ctx context.Context, call api.ToolCall) (jsontext.Value, error) {
	r.calls.Add(1)
	r.held.RLock()
	defer r.held.RUnlock()
	if _, err := r.check(ctx, rpc.None{}); err != nil {
		return nil, err
	}
	switch call.Name {
	case "get_players":
		return call.Arguments, nil
	case "get_health":
		var in struct {
			Text  string
			Times int
		}
		if err := json.Unmarshal(call.Arguments, &in); err != nil {
			return nil, err
		}
		return json.Marshal(map[string]string{"text": strings.Repeat(in.Text, in.Times)})
	}
	return nil, fault.New(fault.ScopeDenied, "no").WithHint("ask")
}

func newRig(t *testing.T) *rig {
	t.Helper()
	socket := filepath.Join(t.TempDir(), "s")
	l, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	r, mux := new(rig), rpc.NewMux(os.Getuid())
	r.scope.Store(new(session.Scope))
	for _, mux := range []rpc.Mux{mux, mux.At(api.ByKey)} {
		api.AgentCheck.Handle(mux, r.check)
		api.AgentCall.Handle(mux, r.call)
		api.AgentRefused.Handle(mux, func(context.Context, rpc.None) (rpc.None, error) {
			r.refused.Add(1)
			return rpc.None{}, nil
		})
		api.AgentTurnedAway.Handle(mux, func(_ context.Context, n uint32) (rpc.None, error) {
			r.refused.Add(int32(n))
			return rpc.None{}, nil
		})
	}
	go func() { _ = mux.Serve(t.Context(), l) }()
	core := rpc.NewClient("gar-core", socket, time.Minute)
	tools, err := newServers()
	if err != nil {
		t.Fatal(err)
	}
	r.stdio = socket + "tdio"
	streams, err := net.Listen("unix", r.stdio)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = serveStdio(t.Context(), streams, os.Getuid(), tools, core) }()
	server := httptest.NewServer(newHandler(tools, core, origin))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

// RoundTrip makes r the transport of a client that has the bearer.
func (r *rig) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer token")
	return http.DefaultTransport.RoundTrip(req)
}

func (r *rig) post(t *testing.T, body string, edit func(*http.Request)) (int, string) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.url+"/mcp", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header = http.Header{
		"Authorization": {"Bearer token"}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	if edit != nil {
		edit(req)
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		t.Fatal(err)
	}
	return resp.StatusCode, string(answer)
}

func message(name, arguments string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `","arguments":` + arguments + `}}`
}

func TestOfficialClientUsesTheTenToolsUntilRevoked(t *testing.T) {
	r := newRig(t)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.url + "/mcp", HTTPClient: &http.Client{Transport: r}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	list, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, tool.Name)
		in, _ := tool.InputSchema.(map[string]any)
		out, _ := tool.OutputSchema.(map[string]any)
		if in["type"] != "object" || in["additionalProperties"] != false || out["type"] != "object" {
			t.Errorf("%s takes %v and gives %v", tool.Name, in, out["type"])
		}
		if a := tool.Annotations; a == nil || a.ReadOnlyHint == (tool.Name == "propose_plugin_change") || *a.DestructiveHint || *a.OpenWorldHint {
			t.Errorf("%s is annotated %+v", tool.Name, a)
		}
	}
	const want = "get_backup_status get_health get_operation get_performance get_players get_recent_changes " +
		"get_recent_errors inspect_server_identity list_plugins propose_plugin_change"
	if slices.Sort(names); strings.Join(names, " ") != want {
		t.Errorf("the tools are %v", names)
	}

	call := func(name string) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: name, Arguments: map[string]int{"n": 3}})
		if err != nil {
			return "failed"
		}
		return fmt.Sprint(result.IsError, result.StructuredContent, result.Content[0].(*mcp.TextContent).Text)
	}
	for name, want := range map[string]string{
		"get_players":    `false map[n:3]{"n":3}`,
		"list_plugins":   `true <nil>{"code":"SCOPE_DENIED","message":"no","hint":"ask"}`,
		"approve_intent": "failed",
	} {
		if got := call(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
	r.revoked.Store(true)
	if got := call("get_players"); got != "failed" || r.calls.Load() != 3 {
		t.Errorf("once revoked: %s, with %d calls passed on", got, r.calls.Load())
	}
}

func TestTransportRulesHoldBeforeAnyToolRuns(t *testing.T) {
	r := newRig(t)
	good := message("get_players", "{}")
	swap := func(old, with string) string { return strings.Replace(good, old, with, 1) }
	header := func(name string, values ...string) func(*http.Request) {
		return func(req *http.Request) { req.Header[name] = values }
	}
	for name, c := range map[string]struct {
		body   string
		edit   func(*http.Request)
		status int
	}{
		"no origin":           {good, nil, 200},
		"the set origin":      {good, header("Origin", origin), 200},
		"another origin":      {good, header("Origin", origin+".example"), 403},
		"an empty origin":     {good, header("Origin", ""), 403},
		"two origins":         {good, header("Origin", origin, "null"), 403},
		"a rebound host name": {good, func(req *http.Request) { req.Host = "other.example" }, 403},
		"no bearer":           {good, header("Authorization"), 401},
		"a wrong bearer":      {good, header("Authorization", "Bearer other"), 401},
		"a key as the bearer": {good, header("Authorization", "Bearer "+fingerprint), 401},
		"another scheme":      {good, header("Authorization", "Basic token"), 401},
		"OAuth discovery":     {"", func(req *http.Request) { req.Method, req.URL.Path = "GET", "/.well-known/oauth-protected-resource" }, 404},
		"an event stream":     {"", func(req *http.Request) { req.Method = "GET" }, 405},
		"64 KiB":              {good + strings.Repeat(" ", 64<<10-len(good)), nil, 200},
		"one byte more":       {good + strings.Repeat(" ", 64<<10-len(good)+1), nil, 413},
		"a batch":             {" [" + good + "]", nil, 400},
		"trailing bytes":      {good + "{}", nil, 400},
		"nothing":             {"", nil, 400},
		"an unknown field":    {swap(`"id"`, `"x":1,"id"`), nil, 400},
		"an unknown param":    {swap(`"name"`, `"x":1,"name"`), nil, 400},
		"a wrong-case field":  {swap(`"method"`, `"Method"`), nil, 400},
		"a wrong-case param":  {swap(`"name"`, `"Name"`), nil, 400},
		"a duplicate field":   {swap(`"id"`, `"id":2,"id"`), nil, 400},
		"a long ID":           {swap(`:1,`, `:"`+strings.Repeat("x", 300)+`",`), nil, 400},
		"duplicate arguments": {message("get_players", `{"a":1,"\u0061":2}`), nil, 400},
		"invalid UTF-8":       {message("get_players", "{\"a\":\"\xff\"}"), nil, 400},
		"half a surrogate":    {message("get_players", `{"a":"\ud800"}`), nil, 400},
	} {
		r.calls.Store(0)
		if status, answer := r.post(t, c.body, c.edit); status != c.status || (r.calls.Load() == 1) != (c.status == http.StatusOK) {
			t.Errorf("%s: %d after %d calls, want %d: %s", name, status, r.calls.Load(), c.status, answer)
		}
	}
}

func TestNoResponseExceedsTheLimit(t *testing.T) {
	r := newRig(t)
	for arguments, want := range map[string]string{
		`{"Text":"a","Times":120000}`: `\"text\":\"aaa`,
		`{"Text":"a","Times":200000}`: "too large to repeat",
		`{"Text":"\"","Times":60000}`: "too large to repeat",
		`{"Text":"<","Times":30000}`:  "too large to repeat",
		`{"Text":"<","Times":50000}`:  "is larger than",
		`{"Text":"a","Times":262144}`: "is larger than",
	} {
		if _, answer := r.post(t, message("get_health", arguments), nil); len(answer) > 256<<10 || !strings.Contains(answer, want) {
			t.Errorf("%s: %d bytes without %q: %.200s", arguments, len(answer), want, answer)
		}
	}
}
