//go:build container

package tests

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/demo"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/lab"
	"gar/internal/operation"
	"gar/internal/settings"
	"gar/internal/tool"
)

// state is all that a refusal must leave alone.
func (b *box) state() string {
	b.t.Helper()
	intents, _ := b.ctl("", "intent", "list", "--all")
	operations, _ := b.ctl("", "operation", "list")
	return fmt.Sprintln(intents, operations, b.tree(), b.pid(), b.health().Admission.Open)
}

// post sends a raw request, and returns the status and the body of the answer.
func (b *box) post(path, body string, headers ...string) (int, string) {
	b.t.Helper()
	req, err := http.NewRequestWithContext(b.ctx, http.MethodPost, strings.TrimSuffix(b.MCPURL(), "/mcp")+path, strings.NewReader(body))
	must(b.t, err)
	req.Header.Set("Authorization", "Bearer "+b.Token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := http.DefaultClient.Do(req)
	must(b.t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	must(b.t, err)
	return resp.StatusCode, string(answer)
}

func toolCall(name, arguments string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, arguments)
}

func TestMalformedRequestsChangeNothing(t *testing.T) {
	b := boot(t, setup{})
	before := b.state()
	arguments := fmt.Sprintf(`{"client_request_id":"r","rationale":"why","plugin_id":"greeter","target_artifact_id":%q}`,
		b.proposal("greeter", "1.1.0").Artifact)
	good := toolCall("propose_plugin_change", arguments)
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }

	for name, c := range map[string]struct {
		body    string
		headers []string
		status  int
		code    fault.Code
	}{
		"no bearer":           {good, []string{"Authorization", ""}, 401, fault.Unauthenticated},
		"wrong bearer":        {good, []string{"Authorization", "Bearer " + strings.Repeat("0", 64)}, 401, fault.Unauthenticated},
		"foreign origin":      {good, []string{"Origin", "https://example.org"}, 403, fault.InvalidRequest},
		"null origin":         {good, []string{"Origin", "null"}, 403, fault.InvalidRequest},
		"batch":               {"[" + good + "]", nil, 400, fault.InvalidRequest},
		"trailing bytes":      {good + "{}", nil, 400, fault.InvalidRequest},
		"invalid UTF-8":       {with("why", "wh\xff"), nil, 400, fault.InvalidRequest},
		"duplicate field":     {with(`"rationale"`, `"rationale":"x","rationale"`), nil, 400, fault.InvalidRequest},
		"wrong-case envelope": {with(`"method"`, `"Method"`), nil, 400, fault.InvalidRequest},
		"too large":           {with("why", strings.Repeat("y", tool.MaxRequest)), nil, 413, fault.InvalidRequest},
		"unknown tool":        {toolCall("approve_intent", arguments), nil, 200, fault.InvalidRequest},
		"unknown field":       {with(`"rationale"`, `"approved":true,"rationale"`), nil, 200, fault.InvalidRequest},
		"wrong-case field":    {with(`"plugin_id"`, `"Plugin_ID"`), nil, 200, fault.InvalidRequest},
		"wrong type":          {with(`"why"`, `7`), nil, 200, fault.InvalidRequest},
		"no rationale":        {with(`"rationale":"why",`, ``), nil, 200, fault.InvalidRequest},
		"long rationale":      {with("why", strings.Repeat("y", 2001)), nil, 200, fault.InvalidRequest},
		"both forms":          {with(`"rationale"`, `"changes":[],"rationale"`), nil, 200, fault.InvalidRequest},
		"path as artifact":    {with(`"artifact-`, `"../artifact-`), nil, 200, fault.InvalidRequest},
		"unknown artifact":    {with(`"artifact-`, `"artifact-0`), nil, 200, fault.NotFound},
		"another's artifact":  {with(`"greeter"`, `"farewell"`), nil, 200, fault.UnsupportedPluginTransition},
		"limit of 0":          {toolCall("get_recent_errors", `{"limit":0}`), nil, 200, fault.InvalidRequest},
		"limit of 201":        {toolCall("get_recent_changes", `{"limit":201}`), nil, 200, fault.InvalidRequest},
		"made-up cursor":      {toolCall("get_recent_changes", `{"cursor":"intent-1"}`), nil, 200, fault.InvalidRequest},
	} {
		if status, answer := b.post("/mcp", c.body, c.headers...); status != c.status || !strings.Contains(answer, string(c.code)) {
			t.Errorf("%s: want %d %s, got %d %s", name, c.status, c.code, status, answer)
		}
	}
	status, _ := b.post("/.well-known/oauth-protected-resource", "")
	equal(t, "OAuth discovery", status, 404)
	equal(t, "state", b.state(), before)

	_, answer := b.post("/mcp", good)
	contains(t, answer, "AWAITING_APPROVAL")
}

func TestRefusedDecisionsChangeNothing(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Settle.Duration = 5 * time.Second }})
	must(t, b.AddFixtures(b.ctx, "farewell-1.0.0"))
	first, second := b.propose("greeter", "1.1.0"), b.propose("farewell", "1.0.0")
	scoped, readOnly := b.as("--plugin", "Farewell"), b.as("--read-only")
	before := b.state()

	b.run("WrongDigest", func(_ *testing.T, b *box) {
		for _, digest := range []string{second.Digest, first.Digest[:63], ""} {
			b.refused(fault.InvalidIntentDigest, "intent", "approve", "--id", first.ID, "--digest", digest)
			b.refused(fault.InvalidIntentDigest, "intent", "reject", "--id", first.ID, "--digest", digest)
		}
	})
	b.run("OutOfScope", func(t *testing.T, b *box) {
		for _, agent := range []demo.Agent{scoped.agent, readOnly.agent} {
			_, err := demo.Call(b.ctx, agent, tool.ProposePluginChange, b.proposal("greeter", "1.1.0"))
			hasCode(t, err, fault.ScopeDenied)
		}
	})
	b.run("AnothersRecord", func(t *testing.T, b *box) {
		for _, reference := range []string{first.ID, first.ClientRequestID, "op-1", "op-1.S03"} {
			_, err := demo.Call(b.ctx, scoped.agent, tool.GetOperation, tool.Reference{Reference: reference})
			hasCode(t, err, fault.NotFound)
		}
		equal(t, "its changes", len(call(scoped, tool.GetRecentChanges, tool.Page{}).Intents), 0)
	})
	b.run("Idempotency", func(t *testing.T, b *box) {
		equal(t, "digest", b.propose("greeter", "1.1.0").Digest, first.Digest)
		other := b.proposal("greeter", "2.0.0")
		other.ClientRequestID = first.ClientRequestID
		_, err := demo.Call(b.ctx, b.agent, tool.ProposePluginChange, other)
		hasCode(t, err, fault.IdempotencyConflict)
	})
	equal(t, "state", b.state(), before)

	b.run("SecondWriter", func(t *testing.T, b *box) {
		op := owner[tool.Operation](b, approving(first)...)
		b.refused(fault.TargetBusy, approving(second)...)
		b.refused(fault.TargetBusy, "gate", "open")
		equal(t, "approving twice", owner[tool.Operation](b, approving(first)...).ID, op.ID)
		progress := call(b, tool.GetOperation, tool.Reference{Reference: second.ID})
		equal(t, "the second intent", progress.Intent.Status, intent.AwaitingApproval)
		equal(t, "its operation", progress.Operation, nil)
		step := b.ends(first, operation.Succeeded).Steps[3].ID
		equal(t, "found by step", call(b, tool.GetOperation, tool.Reference{Reference: step}).Intent.Status, intent.Consumed)
	})
	b.run("StaleIntent", func(t *testing.T, b *box) {
		before := b.state()
		b.refused(fault.IntentStale, approving(second)...)
		equal(t, "status", call(b, tool.GetOperation, tool.Reference{Reference: second.ID}).Intent.Status, intent.Stale)
		equal(t, "state", b.state(), before)
	})
	b.run("RevokedSession", func(t *testing.T, b *box) {
		i := scoped.propose("farewell", "1.0.0")
		b.do("agent", "revoke", call(scoped, tool.InspectServerIdentity, tool.None{}).Session)
		if _, err := demo.Call(b.ctx, scoped.agent, tool.GetHealth, tool.None{}); err == nil {
			t.Error("a revoked session was answered")
		}
		b.refused(fault.ApprovalRevoked, approving(i)...)
	})
}

func TestCallsPastTheLimitAreRefusedAndCounted(t *testing.T) {
	b := boot(t, setup{tune: func(s *settings.Settings) { s.Limits = settings.Default().Limits }})
	refused := 0
	for range 200 {
		if _, answer := b.post("/mcp", toolCall("get_players", "{}")); strings.Contains(answer, string(fault.RateLimited)) {
			refused++
		}
	}
	if refused == 0 || refused > 180 {
		t.Fatalf("%d of 200 calls were refused, with a burst of 20", refused)
	}
	b.sh("systemctl restart gar-core")
	equal(t, "calls in the evidence", accounted(b.evidence())["agent-1"], 200)
}

func TestAllTenToolsAnswerOverStdio(t *testing.T) {
	b := boot(t, setup{})
	program, err := lab.Built("bin/gar-lab")
	must(t, err)
	agent, err := demo.Connect(b.ctx, &mcp.CommandTransport{Command: exec.Command(program, "mcp", "--name", b.Name())})
	must(t, err)
	defer agent.Close()
	b.agent = agent
	op := b.change("greeter", "2.0.0", operation.RolledBack)

	list, err := agent.ListTools(b.ctx, nil)
	must(t, err)
	equal(t, "tools", len(list.Tools), 10)
	inputs := map[string]any{
		"propose_plugin_change": b.proposal("greeter", "1.1.0"),
		"get_operation":         tool.Reference{Reference: op.ID},
	}
	for _, described := range list.Tools {
		result, err := agent.CallTool(b.ctx, &mcp.CallToolParams{Name: described.Name, Arguments: inputs[described.Name]})
		must(t, err)
		equal(t, described.Name+" failed", result.IsError, false)
		encoded, err := json.Marshal(described.OutputSchema)
		must(t, err)
		var schema jsonschema.Schema
		must(t, schema.UnmarshalJSON(encoded))
		resolved, err := schema.Resolve(nil)
		must(t, err)
		if err := resolved.Validate(result.StructuredContent); err != nil {
			t.Errorf("%s does not follow its schema: %v", described.Name, err)
		}
	}

	identity := call(b, tool.InspectServerIdentity, tool.None{})
	equal(t, "runtime image", identity.Tuple.RuntimeImage, b.sh("cat /usr/share/gar/runtime.digest"))
	contains(t, b.sh("sha256sum /srv/gar/server/server.jar /usr/share/gar/GARGuard.jar"), identity.Tuple.ServerJar+" ", identity.Tuple.Guard+" ")
	equal(t, "gate", fmt.Sprint(identity.Gates[6].ID, " ", identity.Gates[6].Status), "G-07 PASS")
	equal(t, "boot", b.health().BootID, b.sh("cat /proc/sys/kernel/random/boot_id"))
	contains(t, b.sh("cat /proc/"+b.pid()+"/comm"), "java")
	if p := call(b, tool.GetPerformance, tool.None{}); len(p.Game.TPS) != 3 || p.Game.HeapUsed == 0 ||
		p.Container.MemoryBytes < int(p.Game.HeapUsed) || p.Container.CPUSeconds == 0 || p.Disk.FreeBytes == 0 {
		t.Errorf("performance is %+v", p)
	}
	equal(t, "restore point", call(b, tool.GetBackupStatus, tool.None{}).RestorePoints[0].Kind, "clean")
	page := call(b, tool.GetRecentChanges, tool.Page{Limit: new(1)})
	equal(t, "newest", page.Intents[0].Status, intent.AwaitingApproval)
	page = call(b, tool.GetRecentChanges, tool.Page{Cursor: page.NextCursor})
	equal(t, "next", page.Intents[0].OperationStatus, operation.RolledBack)
}
