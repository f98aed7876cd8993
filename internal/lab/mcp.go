package lab

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxMCPMessage     = 16 << 20
	codeInternalError = -32603 // JSON-RPC's
)

// ServeMCP is an MCP server on in and out that relays each message to MCPURL,
// with the token that SetToken stored. It returns once in has ended and every
// request is answered, or when ctx ends.
func (l *Lab) ServeMCP(ctx context.Context, in io.Reader, out io.Writer) error {
	token, err := os.ReadFile(l.path(tokenFile))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("lab %s has no agent session; start the lab with --demo, or put a token from garctl agent issue in %s", l.name, l.path(tokenFile))
	} else if err != nil {
		return err
	}
	r := &mcpRelay{url: l.MCPURL(), token: string(bytes.TrimSpace(token)), out: out}
	done := make(chan error, 1)
	go func() { done <- r.serve(ctx, in) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return nil
	}
}

// An mcpRelay turns lines into POSTs to a stateless Streamable HTTP server that
// answers in JSON. It passes messages on as they are, so the two ends agree on
// the protocol's version by themselves, and a refusal fails only its request.
type mcpRelay struct {
	url, token string
	pending    sync.Map // request ID to context.CancelFunc

	mu      sync.Mutex
	out     io.Writer
	version string // agreed by initialize
}

// An mcpMessage is the little of a message that HTTP repeats in its headers.
type mcpMessage struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name      string         `json:"name"`
		URI       string         `json:"uri"`
		RequestID jsontext.Value `json:"requestId"`
		Meta      struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
	Result struct {
		Version string `json:"protocolVersion"`
	} `json:"result"`
}

func (r *mcpRelay) serve(ctx context.Context, in io.Reader) error {
	var requests sync.WaitGroup
	defer requests.Wait()
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxMCPMessage)
	for lines.Scan() {
		line := bytes.Clone(bytes.TrimSpace(lines.Bytes()))
		if len(line) == 0 {
			continue
		}
		var m mcpMessage
		malformed := json.Unmarshal(line, &m) != nil // the server says what is wrong with it
		if m.Method == "notifications/cancelled" {
			// Over HTTP, a request is cancelled by hanging up.
			if value, ok := r.pending.Load(string(m.Params.RequestID)); ok {
				value.(context.CancelFunc)()
			}
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		r.pending.Store(string(m.ID), cancel)
		requests.Go(func() {
			defer r.pending.Delete(string(m.ID))
			defer cancel()
			answer, err := r.post(ctx, m, line)
			if ctx.Err() == nil && (m.ID != nil || malformed) {
				r.reply(m, answer, err)
			}
		})
	}
	return lines.Err()
}

func (r *mcpRelay) post(ctx context.Context, m mcpMessage, line []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	version := cmp.Or(m.Params.Meta.Version, r.version)
	r.mu.Unlock()
	for name, value := range map[string]string{
		"Authorization":        "Bearer " + r.token,
		"Content-Type":         "application/json",
		"Accept":               "application/json, text/event-stream",
		"Mcp-Protocol-Version": version,
		"Mcp-Method":           m.Method,
		"Mcp-Name":             cmp.Or(m.Params.Name, m.Params.URI),
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	req.Close = true // a kept connection would not survive a reboot

	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("the appliance did not answer (see gar-lab status): %w", err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxMCPMessage))
	if err != nil {
		return nil, err
	}
	var envelope struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
	}
	answer := jsontext.Value(body)
	if json.Unmarshal(body, &envelope) != nil || envelope.Version == "" || m.ID != nil && envelope.ID.Kind() != m.ID.Kind() {
		return nil, fmt.Errorf("the appliance answered %s: %s", resp.Status, bytes.TrimSpace(body))
	}
	err = answer.Compact()
	return answer, err
}

// reply writes the answer to m, or failure in its place.
func (r *mcpRelay) reply(m mcpMessage, answer []byte, failure error) {
	if failure != nil {
		answer, _ = json.Marshal(map[string]any{
			"jsonrpc": "2.0",
			"id":      m.ID,
			"error":   map[string]any{"code": codeInternalError, "message": failure.Error()},
		}, jsontext.AllowInvalidUTF8(true))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var agreed mcpMessage
	if m.Method == "initialize" && json.Unmarshal(answer, &agreed) == nil {
		r.version = agreed.Result.Version
	}
	_, _ = r.out.Write(append(answer, '\n'))
}
