package front

import (
	"net/http"
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/tool"
)

func TestEachToolCallIsPassedOnOrReportedOnce(t *testing.T) {
	r, good := newRig(t), message("get_players", `{}`)
	expect := func(what string, calls, refused int32) {
		t.Helper()
		if c, n := r.calls.Swap(0), r.refused.Swap(0); c != calls || n != refused {
			t.Errorf("%s: %d passed on and %d reported, want %d and %d", what, c, n, calls, refused)
		}
	}
	header := func(name, value string) func(*http.Request) {
		return func(req *http.Request) { req.Header.Set(name, value) }
	}
	for _, body := range []string{good, message("approve", `{}`)} {
		r.post(t, body, header("Origin", origin))
		expect(body, 1, 0)
	}
	for _, body := range []string{"[" + good + "]", strings.Repeat(" ", tool.MaxRequest) + good, `{"jsonrpc":"2.0","method":"tools/call","params":{"name":"get_players"}}`} {
		r.post(t, body, header("Origin", origin))
		expect(strings.TrimSpace(body), 0, 1)
	}
	for name, value := range map[string]string{"Origin": "null", "Content-Type": "text/plain", "Accept": "text/html", "Mcp-Protocol-Version": "1"} {
		r.post(t, good, header(name, value))
		expect(name, 0, 1)
	}

	c := r.dial(t, fingerprint)
	c.asks(good, "error")
	expect("a call before initialize", 0, 1)
	c.asks(initialize, "result")
	c.asks("{", "error")
	expect("half a message", 0, 1)
	c.asks(message("approve", `{}`), "error")
	expect("an unknown tool", 1, 0)

	r.dial(t, api.TurnedAway+"7").rest()
	expect("SSH's count", 0, 7)
}
