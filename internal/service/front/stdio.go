package front

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/rpc"
	"gar/internal/session"
	"gar/internal/sshd"
	"gar/internal/tool"
)

// maxInFlight bounds the unanswered requests of one stream. Further lines wait.
const maxInFlight = 8

// serveStdio serves MCP's stdio transport on each connection of the given user,
// whose first line is the fingerprint of a key that sshd has checked.
func serveStdio(ctx context.Context, l net.Listener, uid int, servers *servers, core rpc.Client) error {
	var streams sync.WaitGroup
	defer streams.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = l.Close() })
	for {
		conn, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		streams.Go(func() {
			defer conn.Close()
			if _, err := sshd.From(conn, uid); err != nil {
				slog.Error("refused a stream", "error", err)
				return
			}
			s := newStream(conn)
			defer context.AfterFunc(ctx, func() { _ = s.Close() })()
			first, err := s.line()
			if count, isCount := strings.CutPrefix(string(first), api.TurnedAway); isCount {
				s.relayCount(ctx, core, count)
			} else if err == nil {
				s.core = core.At(api.ByKey).As(strings.TrimSpace(string(first)))
				s.serve(withCaller(ctx, &caller{core: s.core}), servers)
			}
		})
	}
}

// A stream is an [mcp.Transport] and its connection. As a door does, it applies
// the transport's rules before the SDK sees a message.
type stream struct {
	conn  net.Conn
	lines *bufio.Reader
	core  rpc.Client
	// scope is known once a message has been admitted, and first is that message until the SDK has it.
	scope session.Scope
	first jsonrpc.Message

	// places holds a token for each ID in inFlight, which has their methods.
	places   chan struct{}
	inFlight sync.Map
	// writing holds a token during each write.
	writing chan struct{}
	closed  context.Context
	close   context.CancelFunc
}

func newStream(conn net.Conn) *stream {
	s := &stream{conn: conn, lines: bufio.NewReaderSize(conn, tool.MaxRequest+len("\n")), places: make(chan struct{}, maxInFlight)}
	s.writing = make(chan struct{}, 1)
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// relayCount tells gar-core how many connections SSH has turned away. Without
// an answer, the listener keeps its count.
func (s *stream) relayCount(ctx context.Context, core rpc.Client, count string) {
	n, err := strconv.ParseUint(count, 10, 32)
	if err == nil {
		_, err = api.AgentTurnedAway.Call(ctx, core, uint32(n))
	}
	if err == nil {
		_ = s.send(nil)
	}
}

// serve chooses the server only at the first message that is admitted, since
// gar-core may not answer before that.
func (s *stream) serve(ctx context.Context, servers *servers) {
	var err error
	if s.first, err = s.Read(ctx); err != nil {
		return
	}
	if connected, err := servers.of(s.scope).Connect(ctx, s, nil); err == nil {
		_ = connected.Wait() // how a client leaves is its own affair
	}
}

func (s *stream) Connect(context.Context) (mcp.Connection, error) { return s, nil }
func (s *stream) SessionID() string                               { return "" }

func (s *stream) Close() error {
	s.close()
	return s.conn.Close()
}

// Read answers each line that it refuses, and goes on unless the session has ended.
func (s *stream) Read(ctx context.Context) (jsonrpc.Message, error) {
	if first := s.first; first != nil {
		s.first = nil
		return first, nil
	}
	for {
		// Nothing is read from a client that does not read, or the SDK would queue
		// its notifications without bound.
		s.writing <- struct{}{}
		<-s.writing
		line, err := s.line()
		if errors.Is(err, io.EOF) {
			s.drain()
		}
		if err != nil {
			return nil, err
		}
		if len(line) <= tool.MaxRequest && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		request, refused := s.admit(ctx, line)
		if refused == nil {
			return request, nil
		}
		if id, expected := answerTo(line); expected {
			if err := s.send(refusal(id, refused)); err != nil {
				return nil, err
			}
		}
		if fault.Is(refused, fault.Unauthenticated) {
			return nil, refused
		}
	}
}

// line returns the next line, or of one that is too long one byte more than a
// request may have.
func (s *stream) line() ([]byte, error) {
	line, err := s.lines.ReadSlice('\n')
	line = bytes.Clone(bytes.TrimSuffix(line, []byte("\n")))
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = s.lines.ReadSlice('\n')
	}
	if len(line) > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

func (s *stream) admit(ctx context.Context, line []byte) (_ *jsonrpc.Request, err error) {
	if s.scope, err = checkSession(ctx, s.core); err != nil {
		return nil, err
	}
	defer func() {
		if fault.Is(err, fault.InvalidRequest) {
			report(ctx, s.core)
		}
	}()
	if _, err := checkMessage(line); err != nil {
		return nil, err
	}
	message, err := jsonrpc.DecodeMessage(line)
	request, ok := message.(*jsonrpc.Request)
	switch {
	case err != nil || !ok:
		return nil, invalid(errors.New("this is not a JSON-RPC 2.0 request"))
	case !request.IsCall():
		return request, nil
	case !s.takePlace():
		return nil, net.ErrClosed
	}
	if _, taken := s.inFlight.LoadOrStore(request.ID, request.Method); taken {
		<-s.places
		return nil, invalid(errors.New("a request with this id has not been answered yet"))
	}
	return request, nil
}

func (s *stream) takePlace() bool {
	select {
	case s.places <- struct{}{}:
		return true
	case <-s.closed.Done():
		return false
	}
}

// drain waits for the answers that a client may still read after its input has ended.
func (s *stream) drain() {
	defer time.AfterFunc(coreTimeout, s.close).Stop()
	for n := 0; n < maxInFlight && s.takePlace(); {
		n++
	}
}

func (s *stream) Write(ctx context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if response, ok := message.(*jsonrpc.Response); ok {
		method, held := s.inFlight.LoadAndDelete(response.ID)
		if held {
			defer func() { <-s.places }()
		}
		if method == callMethod && response.Error != nil && !fromCore(response.Error) {
			report(ctx, s.core) // the SDK has rules of its own, as on a call before initialize
		}
	}
	return s.send(encoded)
}

// fromCore reports whether a JSON-RPC error carries a refusal of gar-core's.
func fromCore(err error) bool {
	var refusal fault.Error
	wire, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && json.Unmarshal(wire.Data, &refusal) == nil && refusal.Code != ""
}

func (s *stream) send(message []byte) error {
	s.writing <- struct{}{}
	defer func() { <-s.writing }()
	if err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	_, err := s.conn.Write(append(message, '\n'))
	return err
}

// answerTo returns the ID of a refused line as far as one can be made out, since
// on a stream a client has nothing else to match the refusal by. A notification
// expects no answer.
func answerTo(line []byte) (id jsontext.Value, expected bool) {
	var message struct {
		ID     jsontext.Value `json:"id"`
		Method string         `json:"method"`
	}
	// What comes before an error is still decoded.
	err := json.Unmarshal(line, &message, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if kind := message.ID.Kind(); len(message.ID) <= maxID && message.ID.IsValid() && (kind == '"' || kind == '0') {
		return message.ID, true
	}
	return nil, err != nil || message.ID != nil || message.Method == ""
}
