//go:build container

package tests

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The programs of `make clients`.
const (
	node22 = "../build/host/node22/bin/node"
	python = "../build/host/venv/bin/python"
)

// A foreignClient is an official MCP client in another language. It holds each
// result against the tool's output schema, and ends if they differ.
type foreignClient struct {
	calls   io.WriteCloser
	results *json.Decoder
	tools   mcp.ListToolsResult
}

// drive starts a program of tests/clients on a server: a URL, or a command.
func (b *box) drive(program []string, token string, server ...string) *foreignClient {
	b.t.Helper()
	cmd := exec.CommandContext(b.ctx, program[0], append(program[1:], server...)...)
	cmd.Env, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH"), "GAR_TOKEN=" + token}, b.t.Output()
	calls, err := cmd.StdinPipe()
	must(b.t, err)
	results, err := cmd.StdoutPipe()
	must(b.t, err)
	must(b.t, cmd.Start())
	b.t.Cleanup(func() {
		_ = calls.Close()
		must(b.t, cmd.Wait())
	})
	c := &foreignClient{calls: calls, results: json.NewDecoder(results)}
	must(b.t, c.results.Decode(&c.tools))
	return c
}

func (c *foreignClient) ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error) {
	return &c.tools, nil
}

func (c *foreignClient) CallTool(_ context.Context, call *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	if err := json.NewEncoder(c.calls).Encode(call); err != nil {
		return nil, err
	}
	var result mcp.CallToolResult
	return &result, c.results.Decode(&result)
}

func (c *foreignClient) Close() error { return c.calls.Close() }
