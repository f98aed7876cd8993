package lab

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// mockAppliance is a stateless MCP server with the tools "greet" and "hang".
type mockAppliance struct {
	lab             *Lab
	revoked         atomic.Bool
	version         atomic.Value // of the last request
	hanging, hungUp chan struct{}
}

func newMockAppliance(t *testing.T) *mockAppliance {
	t.Helper()
	m := &mockAppliance{hanging: make(chan struct{}), hungUp: make(chan struct{})}
	server := mcp.NewServer(&mcp.Implementation{Name: "mock"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "greet"},
		func(_ context.Context, _ *mcp.CallToolRequest, in struct{ Who string }) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "hello\n" + in.Who}}}, nil, nil
		})
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.version.Store(r.Header.Get("Mcp-Protocol-Version"))
		switch {
		case r.Header.Get("Authorization") != "Bearer secret" || m.revoked.Load():
			http.Error(w, "session revoked", http.StatusUnauthorized)
		case r.Header.Get("Mcp-Name") == "hang":
			_, _ = io.Copy(io.Discard, r.Body)
			close(m.hanging)
			<-r.Context().Done()
			close(m.hungUp)
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	m.lab = &Lab{dir: t.TempDir(), rec: record{MCPAddress: web.Listener.Addr().String()}}
	must(t, m.lab.SetToken("secret\n"))
	return m
}

func (m *mockAppliance) connect(t *testing.T, version string) *mcp.ClientSession {
	t.Helper()
	requests, toRelay := io.Pipe()
	answers, fromRelay := io.Pipe()
	go func() { fromRelay.CloseWithError(m.lab.ServeMCP(t.Context(), requests, fromRelay)) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(),
		&mcp.IOTransport{Reader: answers, Writer: toRelay}, &mcp.ClientSessionOptions{ProtocolVersion: version})
	must(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

var greet = &mcp.CallToolParams{Name: "greet", Arguments: map[string]string{"Who": "Alex"}}

func TestMCPRelaysEveryProtocolVersion(t *testing.T) {
	for _, version := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			m := newMockAppliance(t)
			session := m.connect(t, version)
			tools, err := session.ListTools(t.Context(), nil)
			must(t, err)
			if len(tools.Tools) != 1 {
				t.Errorf("listed %d tools, want 1", len(tools.Tools))
			}
			result, err := session.CallTool(t.Context(), greet)
			must(t, err)
			equal(t, "result", result.Content[0].(*mcp.TextContent).Text, "hello\nAlex")
			equal(t, "agreed version", session.InitializeResult().ProtocolVersion, version)
			equal(t, "version header", m.version.Load().(string), version)
		})
	}
}

func TestMCPRefusalFailsOnlyItsRequest(t *testing.T) {
	m := newMockAppliance(t)
	session := m.connect(t, "")
	m.revoked.Store(true)
	_, err := session.CallTool(t.Context(), greet)
	failsWith(t, err, "401 Unauthorized: session revoked")
	m.revoked.Store(false)
	_, err = session.CallTool(t.Context(), greet)
	must(t, err)
}

func TestMCPCancellationReachesTheAppliance(t *testing.T) {
	m := newMockAppliance(t)
	session := m.connect(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-m.hanging; cancel() }()
	_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "hang"})
	failsWith(t, err, "canceled")
	<-m.hungUp
}

func TestMCPAnswersAllInputBeforeItEnds(t *testing.T) {
	var out bytes.Buffer
	in := strings.NewReader(`{"jsonrpc":"2.0","id":7,"method":"ping"}` + "\n\nnot JSON\n")
	must(t, newMockAppliance(t).lab.ServeMCP(t.Context(), in, &out))
	for _, want := range []string{`"id":7,"result"`, `"id":null`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in the answers:\n%s", want, &out)
		}
	}
}

func TestMCPWithoutTokenSaysHowToGetOne(t *testing.T) {
	l := &Lab{dir: t.TempDir()}
	failsWith(t, l.ServeMCP(t.Context(), nil, nil), "garctl agent issue")
}
