package demo

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/fault"
	"gar/internal/tool"
)

// A Client is an MCP client that is connected to an appliance.
type Client interface {
	ListTools(context.Context, *mcp.ListToolsParams) (*mcp.ListToolsResult, error)
	CallTool(context.Context, *mcp.CallToolParams) (*mcp.CallToolResult, error)
	Close() error
}

// An Agent uses GAR's tools through a client.
type Agent struct{ Client }

// Connect returns an agent whose client, the official one, speaks over transport.
func Connect(ctx context.Context, transport mcp.Transport) (Agent, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "gar-lab", Version: "1"}, nil).Connect(ctx, transport, nil)
	return Agent{session}, err
}

// Agent returns an agent that presents token over HTTP.
func (d *Demo) Agent(ctx context.Context, token string) (Agent, error) {
	return Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: d.MCPURL(), HTTPClient: &http.Client{Transport: bearer(token)},
	})
}

type bearer string

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(req)
}

// Call calls a tool. A refusal is a [*fault.Error].
func Call[In, Out any](ctx context.Context, a Agent, t tool.Tool[In, Out], in In) (out Out, err error) {
	result, err := a.CallTool(ctx, &mcp.CallToolParams{Name: string(t), Arguments: in})
	if err != nil {
		return out, err
	}
	if !result.IsError {
		structure, err := json.Marshal(result.StructuredContent)
		if err != nil {
			return out, err
		}
		err = json.Unmarshal(structure, &out)
		return out, err
	}
	refusal := new(fault.Error)
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok && json.Unmarshal([]byte(text.Text), refusal) == nil {
			return out, refusal
		}
	}
	return out, fmt.Errorf("%s failed without saying why", t)
}

// ProposalFor returns a proposal of one version of a plugin, found as an agent
// would find it.
func (a Agent) ProposalFor(ctx context.Context, plugin, version, rationale string) (tool.Proposal, error) {
	list, err := Call(ctx, a, tool.ListPlugins, tool.Cursor{})
	if err != nil {
		return tool.Proposal{}, err
	}
	for _, artifact := range list.Artifacts {
		if string(artifact.Plugin) == plugin && artifact.Version == version {
			return tool.Proposal{
				ClientRequestID: plugin + "-" + version, Rationale: rationale, Plugin: artifact.Plugin, Artifact: artifact.ID,
			}, nil
		}
	}
	return tool.Proposal{}, fmt.Errorf("there is no artifact of %s %s", plugin, version)
}
