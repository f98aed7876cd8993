package webhook

import (
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"gar/internal/evidence"
	"gar/internal/notice"
)

var (
	toMocks = Sender{Reachable: netip.Addr.IsLoopback, Timeout: time.Minute}
	message = notice.Message{Appliance: "craft", Notices: []notice.Notice{
		{ID: "a", Event: notice.Outcome, Title: "op-1 failed", Detail: "Homes is off", Hint: "garctl status", Urgent: true, Count: 2},
	}}
)

const said = "craft: op-1 failed (2 times): Homes is off. Run: garctl status"

func mock(t *testing.T, handler http.HandlerFunc) string {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL + "/secret"
}

func TestEachServiceGetsWhatItsAPIDescribes(t *testing.T) {
	type exchange struct {
		query, header string
		body          any
		answer        string
	}
	for format, want := range map[notice.Format]exchange{
		notice.Discord: {"thread_id=7&wait=true", "application/json", map[string]any{
			"content": said, "allowed_mentions": map[string]any{"parse": []any{}}, "flags": 4.0,
		}, `{"id":"1"}`},
		notice.Slack: {"thread_id=7", "application/json", map[string]any{
			"text": said, "mrkdwn": false, "link_names": false, "unfurl_links": false, "unfurl_media": false,
		}, "ok"},
		notice.Ntfy: {"thread_id=7", "text/plain; charset=utf-8 GAR high", said, `{"id":"1","event":"message"}`},
		notice.JSON: {"thread_id=7", "application/json", map[string]any{
			"format": 1.0, "text": said, "appliance": "craft", "dropped": 0.0, "notices": []any{map[string]any{
				"id": "a", "event": "outcome", "at": "0001-01-01T00:00:00Z", "title": "op-1 failed", "detail": "Homes is off",
				"hint": "garctl status", "urgent": true, "count": 2.0,
			}},
		}, ""},
	} {
		seen := make(chan exchange, 1)
		url := mock(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := exchange{r.URL.RawQuery, strings.Join(slices.Concat(r.Header["Content-Type"], r.Header["X-Title"], r.Header["X-Priority"]), " "), nil, want.answer}
			if json.Unmarshal(body, &got.body) != nil {
				got.body = string(body)
			}
			seen <- got
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, want.answer)
		})
		if failure := toMocks.Send(t.Context(), notice.Hook{URL: url + "?thread_id=7", Format: format}, message); failure != nil {
			t.Fatalf("%s: %+v", format, failure)
		}
		if diff := cmp.Diff(want, <-seen, cmp.AllowUnexported(exchange{})); diff != "" {
			t.Errorf("%s: %s", format, diff)
		}
	}
}

func TestLongestMessageFitsDiscordAndNtfy(t *testing.T) {
	n := notice.Stamped(notice.Notice{Title: strings.Repeat("t", 60), Detail: strings.Repeat("d", 5000), Hint: strings.Repeat("h", 60), Count: 1e6}, time.Now())
	anchor := evidence.Checkpoint{
		Version: evidence.Version, Type: "checkpoint", Seq: math.MaxUint64, Count: math.MaxUint64, IssuedAt: time.Unix(0, 1).UTC(),
		Hash: strings.Repeat("a", 64), KeyID: strings.Repeat("_", 43), Signature: strings.Repeat("s", 88),
	}
	longest := anchored(notice.Message{Anchor: []byte(anchor.String()), Appliance: strings.Repeat("n", 63), Dropped: 1e6, Notices: slices.Repeat([]notice.Notice{n}, notice.MaxBatch)}, "`")
	if pasted, err := evidence.ParseAnchors([]byte(longest)); err != nil || len(pasted) != 1 || pasted[0].String() != anchor.String() {
		t.Errorf("pasted, the message gives %v, %v", pasted, err)
	}
	if utf8.RuneCountInString(longest) > 2000 || len(longest) > 4096 {
		t.Errorf("%d bytes", len(longest))
	}
}

func TestFailureNamesItsCauseAndNeverTheURL(t *testing.T) {
	elsewhere := mock(t, func(http.ResponseWriter, *http.Request) { t.Error("a request went where it must not") })
	answers := func(status int, body string, header ...string) string {
		return mock(t, func(w http.ResponseWriter, _ *http.Request) {
			if header != nil {
				w.Header().Set(header[0], header[1])
			}
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
	}
	hangs := mock(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	echoes := mock(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "POST %s HTTP/1.1\r\n\r\n", r.URL)
		_ = conn.Close()
	})
	selfSigned := httptest.NewUnstartedServer(nil)
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()

	for _, c := range []struct {
		Sender
		url, cause string
		wait       int64
	}{
		{toMocks, answers(429, `{"retry_after": 64.57}`, "Retry-After", "65"), "it answered 429 Too Many Requests", 65_000},
		{toMocks, answers(503, "<html>/secret</html>", "Retry-After", "soon"), "it answered 503 Service Unavailable", 0},
		{toMocks, answers(404, "Cannot POST /secret"), "wrong or revoked", 0},
		{toMocks, answers(200, "\n<!DOCTYPE html><title>Log in</title>"), "a web page", 0},
		{toMocks, answers(307, "", "Location", elsewhere), "redirects are not followed", 0},
		{toMocks, echoes, "does not speak", 0},
		{toMocks, selfSigned.URL + "/secret", "certificate is not trusted", 0},
		{Sender{toMocks.Reachable, 50 * time.Millisecond}, hangs, "did not answer within 50ms", 0},
		{Sender{notice.Reachable, time.Minute}, elsewhere, "the appliance's own", 0},
	} {
		got := c.Send(t.Context(), notice.Hook{URL: c.url, Format: notice.Discord}, message)
		if got == nil || !strings.Contains(got.Cause, c.cause) || got.RetryAfterMS != c.wait || strings.Contains(got.Cause, "secret") {
			t.Errorf("got %+v, want %q after %d ms", got, c.cause, c.wait)
		}
	}
	if wait := retryAfter(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)); wait < 50*time.Minute || wait > time.Hour {
		t.Errorf("a date an hour ahead is a wait of %v", wait)
	}
}
