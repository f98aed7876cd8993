package front

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/clock"
	"gar/internal/session"
)

const initialize = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`

type client struct {
	*net.UnixConn
	t       *testing.T
	answers *bufio.Reader
}

func (r *rig) dial(t *testing.T, key string) client {
	t.Helper()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: r.stdio})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
	fmt.Fprintln(conn, key)
	return client{conn, t, bufio.NewReader(conn)}
}

// asks sends a line, and expects an answer that has all of the parts.
func (c client) asks(line string, parts ...string) {
	c.t.Helper()
	fmt.Fprintln(c, line)
	answer, err := c.answers.ReadString('\n')
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			c.t.Errorf("%.100s: no %s in %.300s (%v)", line, part, answer, err)
		}
	}
}

func (c client) rest() string {
	c.t.Helper()
	rest, err := io.ReadAll(c.answers)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(rest)
}

func TestOfficialClientWorksOnStdio(t *testing.T) {
	conn := newRig(t).dial(t, fingerprint)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "get_players", Arguments: map[string]int{"n": 3}})
	if err != nil || fmt.Sprint(result.StructuredContent) != "map[n:3]" {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestStreamOpenedWhileTheCoreIsDownHasItsCapabilities(t *testing.T) {
	r := newRig(t)
	r.scope.Store(&session.Scope{Capabilities: []session.Capability{session.Catalog}})
	r.down.Store(true)
	c := r.dial(t, fingerprint)
	c.asks(initialize, "restarting")
	r.down.Store(false)
	c.asks(initialize, "list_updates gives")
	c.asks(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, `"name":"stage_artifact"`)
}

func TestStdioHoldsTheTransportRulesAndGoesOn(t *testing.T) {
	r := newRig(t)
	c, good := r.dial(t, fingerprint), message("get_players", "{}")
	c.asks(initialize, `"result"`)
	swap := func(old, with string) string { return strings.Replace(good, old, with, 1) }
	padded := func(size int) string { return good + strings.Repeat(" ", size-len(good)) }
	for line, id := range map[string]string{
		padded(64<<10 + 1):         "1",
		padded(1 << 20):            "1",
		"[" + good + "]":           "null",
		good + "{}":                "1",
		"hello":                    "null",
		swap(`"id"`, `"x":1,"id"`): "1",
		swap(`"name"`, `"Name"`):   "1",
		swap(`"2.0"`, `"1.0"`):     "1",
		swap(`:1,`, `:"`+strings.Repeat("x", 300)+`",`): "null",
		swap(`:1,`, `:{},`):                             "null",
		message("get_players", `{"a":1,"\u0061":2}`):    "1",
		message("get_players", "{\"a\":\"\xff\"}"):      "1",
		`{"jsonrpc":"2.0","id":1}`:                      "1",
	} {
		c.asks(line, "INVALID_REQUEST", `"id":`+id)
	}
	if r.calls.Load() != 0 {
		t.Errorf("%d calls were passed on", r.calls.Load())
	}
	c.asks("\r\n"+padded(64<<10), `"result"`)
	for range 3 * maxInFlight {
		c.asks(good+"\r", `"result"`)
	}
}

func TestStdioChecksTheSessionOnEveryRequest(t *testing.T) {
	r := newRig(t)
	stranger, c := r.dial(t, "token"), r.dial(t, fingerprint)
	stranger.asks(initialize, "UNAUTHENTICATED")
	c.asks(initialize, `"result"`)
	r.revoked.Store(true)
	c.asks(`{"jsonrpc":"2.0","id":"a","method":"tools/list"}`, "UNAUTHENTICATED", `"id":"a"`)
	if rest := stranger.rest() + c.rest(); rest != "" {
		t.Error(rest)
	}
}

func TestStdioBoundsRequestsInFlightAndAnswersAllAfterInputEnds(t *testing.T) {
	r := newRig(t)
	c := r.dial(t, fingerprint)
	c.asks(initialize, `"result"`)
	r.held.Lock()
	fmt.Fprintln(c, message("get_players", "{}"))
	c.asks(message("get_players", "{}"), "has not been answered")
	const total = 3 * maxInFlight
	for id := 2; id <= total; id++ {
		fmt.Fprintln(c, strings.Replace(message("get_players", "{}"), ":1,", fmt.Sprintf(":%d,", id), 1))
	}
	_ = c.CloseWrite()
	clock.Until(t.Context(), 20*time.Second, func() bool { return r.calls.Load() >= maxInFlight })
	clock.Until(t.Context(), 200*time.Millisecond, func() bool { return r.calls.Load() > maxInFlight })
	inFlight := r.calls.Load()
	r.held.Unlock()
	if answered := strings.Count(c.rest(), `"result"`); inFlight != maxInFlight || answered != total {
		t.Errorf("%d in flight, and %d answered", inFlight, answered)
	}
}

func TestStdioStopsReadingFromAClientThatDoesNotRead(t *testing.T) {
	c := newRig(t).dial(t, fingerprint)
	c.asks(initialize, `"result"`)
	for id := range maxInFlight / 2 {
		fmt.Fprintln(c, strings.Replace(message("get_health", `{"Text":"a","Times":120000}`), ":1,", fmt.Sprintf(":%d,", id), 1))
	}
	notification := `{"jsonrpc":"2.0","method":"notifications/initialized"}` + strings.Repeat(" ", 60<<10)
	for range 10_000 {
		_ = c.SetWriteDeadline(time.Now().Add(time.Second))
		if _, err := fmt.Fprintln(c, notification); errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
	t.Error("all of it was read")
}
