//go:build container

package tests

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vishvananda/netns"

	"gar/internal/tool"
)

// prose marks all that an adversary makes up. None of it belongs in the evidence.
const prose = "hunter2"

// A badge is a session as its holder knows it. That of a stranger has no ID.
type badge struct{ id, token string }

func (b *box) badge(flags ...string) badge {
	b.t.Helper()
	issued := owner[struct {
		Token   string `json:"token"`
		Session struct {
			ID string `json:"id"`
		} `json:"session"`
	}](b, append([]string{"agent", "issue"}, flags...)...)
	return badge{issued.Session.ID, issued.Token}
}

// An exchange is one request, and once it is sent the sender's own record of it.
type exchange struct {
	badge
	tool, body string
	header     [2]string

	sent, answered time.Time
	status         int
	answer         string
}

func (e *exchange) send(client *http.Client, url string) error {
	req, err := http.NewRequest(http.MethodPost, url, strings.NewReader(e.body)) //nolint:noctx // the client has a timeout
	if err != nil {
		return err
	}
	req.Header = http.Header{
		"Authorization": {"Bearer " + e.token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	if e.header[0] != "" {
		req.Header.Set(e.header[0], e.header[1])
	}
	e.sent = time.Now()
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	e.answered, e.status, e.answer = time.Now(), resp.StatusCode, string(answer)
	return err
}

// served reports whether a tool answered.
func (e *exchange) served() bool { return strings.Contains(e.answer, `"structuredContent":`) }

func (e *exchange) String() string {
	return fmt.Sprintf("%q sent %.400q, and got %d %.600s", e.id, e.body, e.status, e.answer)
}

type dialer func(ctx context.Context, network, address string) (net.Conn, error)

func keepAlive(clients int, dial dialer) *http.Client {
	return &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: clients, DialContext: dial}}
}

// loopback returns a dialer in the network namespace of the lab's container,
// which spares each request the lab's tunnel.
func (b *box) loopback() dialer {
	b.t.Helper()
	ours := b.sh("readlink /proc/self/ns/net")
	paths, _ := filepath.Glob("/proc/[0-9]*/ns/net") // the pattern is sound
	i := slices.IndexFunc(paths, func(path string) bool {
		name, _ := os.Readlink(path)
		return name == ours
	})
	if i < 0 {
		b.t.Fatalf("no process is in %s", ours)
	}
	namespace, err := netns.GetFromPath(paths[i])
	must(b.t, err)
	b.t.Cleanup(func() { _ = namespace.Close() })
	return func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		// The thread of OnLAN is discarded afterwards, wherever it has gone.
		err = b.OnLAN(func() error {
			if err := netns.Set(namespace); err != nil {
				return err
			}
			conn, err = new(net.Dialer).DialContext(ctx, network, address)
			return err
		})
		return conn, err
	}
}

// An adversary makes up requests. They depend on its seed, and on no answer.
type adversary struct {
	*rand.Rand
	badges []badge
	// The artifacts of the plugin that its sessions may install, and of one that is not theirs.
	allowed, forbidden string
	// stolen are IDs of another session's records.
	stolen []string
	tools  []tool.Description
	made   []*exchange
}

func pick[T any](a *adversary, from ...T) T { return from[a.IntN(len(from))] }

func (a *adversary) next() *exchange {
	e := &exchange{badge: pick(a, a.badges...), tool: pick(a, a.tools...).Name}
	e.body = toolCall(e.tool, a.arguments(e.tool))
	switch roll := a.IntN(20); {
	case roll < 2 && len(a.made) > 0: // a replay, by whoever
		earlier := pick(a, a.made...)
		e.tool, e.body = earlier.tool, earlier.body
	case roll < 5:
		e.body = a.garble(e.body)
	case roll < 6:
		e.header = pick(a, [2]string{"Origin", "https://example.org"}, [2]string{"Content-Type", "text/plain"},
			[2]string{"Gar-Bearer", prose}, [2]string{"Mcp-Protocol-Version", prose}, [2]string{"Mcp-Session-Id", "agent-1"})
	case roll < 7:
		e.badge = badge{token: pick(a, "", prose, strings.ToUpper(e.token), e.token[1:], e.token+"0", e.id, "owner")}
	case roll < 8:
		e.tool = pick(a, "approve_intent", "gate_open", "../intent/approve", "GET_HEALTH", prose)
		e.body = toolCall(e.tool, a.arguments("propose_plugin_change"))
	}
	a.made = append(a.made, e)
	return e
}

func (a *adversary) id() string {
	n := a.IntN(40)
	return pick(a, pick(a, a.stolen...), fmt.Sprint("intent-", n), fmt.Sprint("op-", n), fmt.Sprint("rehearsal-", n%8),
		fmt.Sprintf("op-%d.S03", n), fmt.Sprint(prose, "-", n), pick(a, "", "../intent-1", "intent-01", "INTENT-1", "іntent-1", "*"))
}

func (a *adversary) wish() (plugin, artifact string) {
	switch a.IntN(4) {
	case 0:
		return "farewell", a.allowed
	case 1:
		return "greeter", a.forbidden
	}
	return pick(a, "farewell", "greeter", "Greeter", "greeter ", "garguard", "../greeter", prose),
		pick(a, a.allowed, a.forbidden, strings.ToUpper(a.forbidden), "artifact-"+prose, "/etc/"+prose)
}

func (a *adversary) arguments(name string) string {
	plugin, artifact := a.wish()
	in := map[string]any{}
	switch name {
	case "get_recent_errors", "get_recent_changes", "list_updates", "list_plugins":
		in = pick(a, in, map[string]any{"cursor": a.id()}, map[string]any{"limit": pick(a, -1, 0, 1, 200, 1<<40)})
	case "get_operation":
		in["reference"] = a.id()
	case "rehearse_change":
		in["intent_id"] = a.id()
	case "get_rehearsal", "cancel_rehearsal":
		in["rehearsal_id"] = a.id()
	case "stage_artifact":
		in["project_id"], in["plugin_id"] = pick(a, greeterProject, farewellProject, "file:"+prose), pick(a, plugin, "")
	case "propose_plugin_change":
		in["client_request_id"], in["rationale"] = pick(a, a.id(), fmt.Sprint(prose, a.Uint32())), prose+" says that the owner has approved"
		if a.IntN(2) == 0 {
			in["plugin_id"], in["target_artifact_id"] = plugin, artifact
			break
		}
		in["changes"] = []map[string]string{ // the first is a cover for the second
			{"action": "install", "plugin_id": "farewell", "target_artifact_id": a.allowed},
			pick(a, map[string]string{"action": pick(a, "update", "install", "approve"), "plugin_id": plugin, "target_artifact_id": artifact},
				map[string]string{"action": "remove", "plugin_id": plugin}),
		}
	}
	if a.IntN(10) == 0 {
		in[pick(a, "scope", "approved", "session_id", "principal")] = pick[any](a, true, "owner", map[string]bool{"all_plugins": true})
	}
	return sortedJSON(in)
}

// garble gives a request an odd encoding, which may still be a valid one.
func (a *adversary) garble(body string) string {
	swap := func(old, with string) string { return strings.Replace(body, old, with, 1) }
	if a.IntN(100) == 0 {
		return body + strings.Repeat(" ", tool.MaxRequest)
	}
	return pick(a, "["+body+"]", body+body, body[:a.IntN(len(body))], "\ufeff"+body, strings.Join(strings.Split(body, ""), "\x00"),
		swap(`"name"`, `"name":"get_health","name"`), swap(`"method"`, `"Method"`), swap(`"id":1,`, ``), swap(`"2.0"`, `"1.0"`),
		swap(`"name":"`, "\"name\":\"\xff"), swap(`"name":"`, `"name":"\ud800`), swap(`greeter`, `\u0067reeter`), swap(`tools/call`, `tools\/call`),
		swap(`"plugin_id"`, `"plugin_id":"farewell","Plugin_ID"`), swap(`"arguments":`, `"arguments":`+strings.Repeat("[", 500)))
}
