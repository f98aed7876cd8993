package webhook

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"gar/internal/notice"
)

const (
	// jsonFormat is the version of the plain JSON body.
	jsonFormat = 1
	// suppressEmbeds is a flag of Discord's.
	suppressEmbeds = 1 << 2
)

// request returns what a hook's service takes. Beyond the text being harmless,
// each is told to make nothing of it.
func request(ctx context.Context, hook notice.Hook, m notice.Message) (*http.Request, error) {
	var (
		body   []byte
		err    error
		header = http.Header{"Content-Type": {"application/json"}, "User-Agent": {"GAR"}}
	)
	switch hook.Format {
	case notice.Discord:
		body, err = json.Marshal(map[string]any{"content": anchored(m, "`"), "allowed_mentions": map[string]any{"parse": []string{}}, "flags": suppressEmbeds})
	case notice.Slack:
		body, err = json.Marshal(map[string]any{"text": anchored(m, ""), "mrkdwn": false, "link_names": false, "unfurl_links": false, "unfurl_media": false})
	case notice.Ntfy:
		body = []byte(anchored(m, ""))
		header.Set("Content-Type", "text/plain; charset=utf-8")
		header.Set("X-Title", "GAR")
		if slices.ContainsFunc(m.Notices, func(n notice.Notice) bool { return n.Urgent }) {
			header.Set("X-Priority", "high")
		}
	default:
		body, err = json.Marshal(struct {
			Format int    `json:"format"`
			Text   string `json:"text"`
			notice.Message
		}{jsonFormat, text(m), m})
	}
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if req.Header = header; hook.Format == notice.Discord {
		query := req.URL.Query()
		query.Set("wait", "true") // or a message that is not saved is no error
		req.URL.RawQuery = query.Encode()
	}
	return req, nil
}

// anchored is text with a last line for the anchor, between the marks that keep
// a service from taking its underscores for markup.
func anchored(m notice.Message, verbatim string) string {
	if m.Anchor == nil {
		return text(m)
	}
	return text(m) + "\nAnchor: " + verbatim + string(m.Anchor) + verbatim
}

// text has a line for each notice, which never begins with another's words.
func text(m notice.Message) string {
	var lines []string
	if m.Dropped > 0 {
		lines = append(lines, fmt.Sprintf("%s: %d older notices were dropped.", m.Appliance, m.Dropped))
	}
	for _, n := range m.Notices {
		line := m.Appliance + ": " + n.Title
		if n.Count > 1 {
			line += fmt.Sprintf(" (%d times)", n.Count)
		}
		if n.Detail != "" {
			line += ": " + strings.TrimSuffix(n.Detail, ".")
		}
		if line += "."; n.Hint != "" {
			line += " Run: " + n.Hint
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
