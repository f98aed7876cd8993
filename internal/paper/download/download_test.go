package download

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/web"
)

const content = "the bytes of a jar"

var (
	sum    = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	paper  = plugin.Download{SHA256: sum, URL: "https://fill-data.papermc.io/v1/objects/" + sum + "/paper.jar", File: "paper.jar", Size: int64(len(content))}
	mojang = plugin.Download{SHA256: sum, URL: "https://piston-data.mojang.com/v1/objects/" + sum[:40] + "/server.jar", File: "mojang.jar"}
)

// A service answers in place of the network, and keeps the requests.
type service struct {
	// answers are used in turn, and the last one again.
	answers  []http.HandlerFunc
	requests []*http.Request
}

func (s *service) RoundTrip(req *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	s.answers[min(len(s.requests), len(s.answers)-1)](w, req)
	s.requests = append(s.requests, req)
	return w.Result(), nil
}

func (s *service) client() Client {
	return Client{&web.Client{Site: Site, Release: "1.2.3", Contact: "owner@example.org", Progress: func(string, int64, int64) {}, Transport: s}}
}

// reply takes headers as names and values in turn.
func reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// fill answers as Fill v3's ProjectResponse and BuildResponse are declared.
func fill(w http.ResponseWriter, r *http.Request) {
	build := func(id int, channel string) string {
		return fmt.Sprintf(`{"id":%d,"time":"2026-08-01T00:00:00Z","channel":%q,"commits":[],"downloads":{"server:default":`+
			`{"name":"paper.jar","checksums":{"sha256":%q},"size":%d,"url":%q}}}`, id, channel, sum, paper.Size, paper.URL)
	}
	reply(http.StatusOK, map[string]string{
		"": `{"project":{"id":"paper","name":"Paper"},"versions":{"26.3":["26.3","26.3-rc-1"],"26.2":["26.2"],` +
			`"1.21":["1.21.11","1.21.9","1.21.4","1.21.3"],"odd":["../x"]}}`,
		"/versions/26.3/builds":    "[" + build(4, "BETA") + "," + build(3, "ALPHA") + "]",
		"/versions/26.2/builds":    "[" + build(50, "BETA") + "," + build(9, "STABLE") + "," + build(48, "STABLE") + "]",
		"/versions/1.21.11/builds": `[{"id":8,"channel":"STABLE","downloads":{}},` + build(7, "RECOMMENDED") + "]",
		"/versions/1.21.9/builds":  "[]",
	}[strings.TrimPrefix(r.URL.String(), project)])(w, r)
}

func told(err error) string {
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		return refusal.Message + "; " + refusal.Hint
	}
	return fmt.Sprint(err)
}

func TestStableBuildIsChosenUnlessAnotherIsNamed(t *testing.T) {
	for wish, want := range map[string]string{
		"latest": "26.2@48", "Latest\r": "26.2@48", "26.2": "26.2@48", "1.21.11": "1.21.11@7", "26.3@3": "26.3@3",
		"26.3":   "has no stable build yet; give latest for the newest version that has one, or 26.3@4 to risk",
		"26.2@7": "no build \"7\"; its newest is 26.2@50",
		"1.21.9": "no build yet",
		"1.21.3": "(1.21.4 and later); give latest, or one of: 26.3, 26.2, 1.21.11, 1.21.9, 1.21.4",
		"../x":   "not a version",
	} {
		got, err := (&service{answers: []http.HandlerFunc{fill}}).client().Find(t.Context(), wish)
		if err == nil && (got.String() != want || got.Jar != paper) || err != nil && !strings.Contains(told(err), want) {
			t.Errorf("%q: got %+v, %s; want %s", wish, got, told(err), want)
		}
	}
}

func TestAnswerThatIsNoListIsRefused(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"web page":   reply(http.StatusOK, "<html>", "Content-Type", "text/html; charset=utf-8"),
		"not a list": reply(http.StatusOK, `{"versions":{"26.2":[`),
		"no version": reply(http.StatusOK, `{"ok":false}`),
		"410 Gone":   reply(http.StatusGone, ""),
		"--contact":  reply(http.StatusForbidden, ""),
	} {
		s := &service{answers: []http.HandlerFunc{answer}}
		if _, err := s.client().Find(t.Context(), "latest"); !strings.Contains(told(err), want) || len(s.requests) != 1 {
			t.Errorf("after %d requests got %s, want %q", len(s.requests), told(err), want)
		}
	}
}

func TestFileIsKeptOnlyIfItIsTheOneThatWasNamed(t *testing.T) {
	good, short := reply(http.StatusOK, content), reply(http.StatusOK, content[:5])
	at := func(address string) plugin.Download { return plugin.Download{SHA256: sum, URL: address} }
	type answers = []http.HandlerFunc
	for name, c := range map[string]struct {
		jar      plugin.Download
		answers  answers
		full     bool
		requests int
		waits    time.Duration
		want     string
	}{
		"at once":         {jar: paper, answers: answers{good}, requests: 1},
		"of unknown size": {jar: mojang, answers: answers{good}, requests: 1},
		"after a 429":     {jar: paper, answers: answers{reply(429, "", "Retry-After", "40"), good}, requests: 2, waits: 40 * time.Second},
		"after a cut":     {jar: paper, answers: answers{short, reply(502, ""), good}, requests: 3, waits: 3 * time.Second},
		"redirected":      {jar: paper, answers: answers{reply(302, "", "Location", "/other"), good}, requests: 2},
		"a long 429":      {jar: paper, answers: answers{reply(429, "", "Retry-After", "3600")}, requests: 1, want: "left alone for 1h0m0s"},
		"always 503":      {jar: paper, answers: answers{reply(503, "<html>")}, requests: 4, waits: 7 * time.Second, want: "failed 4 times: it answers 503"},
		"always cut":      {jar: paper, answers: answers{short}, requests: 4, waits: 7 * time.Second, want: "cut short after 5 bytes"},
		"cut, by length":  {jar: mojang, answers: answers{reply(200, "a", "Content-Length", "18")}, requests: 4, waits: 7 * time.Second, want: "cut short"},
		"a wrong hash":    {jar: paper, answers: answers{reply(200, strings.ToUpper(content))}, requests: 1, want: "should have " + sum},
		"too long":        {jar: paper, answers: answers{reply(200, content+"!")}, requests: 1, want: "longer than the 18 bytes"},
		"too large":       {jar: mojang, answers: answers{reply(200, "", "Content-Length", "999999999999")}, requests: 1, want: "limit of 512 MiB"},
		"no room":         {jar: paper, answers: answers{good}, full: true, requests: 1, want: "no room for 18"},
		"led elsewhere":   {jar: paper, answers: answers{reply(302, "", "Location", "https://files.test/")}, requests: 1, want: "not a download of"},
		"led in a circle": {jar: paper, answers: answers{reply(302, "", "Location", "/again")}, requests: 6, want: "without end"},
		"without TLS":     {jar: at("http://fill-data.papermc.io/a"), want: "not a download of"},
		"at a lookalike":  {jar: at("https://fill.papermc.io@files.test/a"), want: "not a download of"},
		"with a message":  {jar: at(mojang.URL + "?a=b"), want: "not a download of"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, path, began := &service{answers: c.answers}, filepath.Join(t.TempDir(), "file"), time.Now()
			err := s.client().Fetch(t.Context(), c.jar, path, func(size int64) error {
				if c.full {
					return fmt.Errorf("no room for %d", size)
				}
				return nil
			})
			kept, absent := os.ReadFile(path)
			if c.want == "" && (err != nil || string(kept) != content) || c.want != "" && (absent == nil || !strings.Contains(told(err), c.want)) {
				t.Errorf("%s: kept %q, and got %s", name, kept, told(err))
			}
			if len(s.requests) != c.requests || time.Since(began) != c.waits {
				t.Errorf("%s: %d requests, and waits of %v on the fake clock", name, len(s.requests), time.Since(began))
			}
		})
	}
}

func TestContactGoesToPaperAlone(t *testing.T) {
	s := &service{answers: []http.HandlerFunc{reply(http.StatusFound, "", "Location", mojang.URL), reply(http.StatusOK, content)}}
	if err := s.client().Fetch(t.Context(), paper, filepath.Join(t.TempDir(), "file"), func(int64) error { return nil }); err != nil {
		t.Fatal(err)
	}
	first, second := s.requests[0].UserAgent(), s.requests[1].UserAgent()
	if !strings.HasPrefix(first, "GAR/1.2.3 (") || !strings.HasSuffix(first, "; owner@example.org)") || strings.Contains(second, "@") {
		t.Errorf("got %q, then %q", first, second)
	}
}
