package ping

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/inert"
)

const (
	// maxResponse fits the protocol's longest string, icon and all.
	maxResponse = 128 << 10
	maxVersion  = 64

	// anyProtocol is what a client sends to learn the server's protocol.
	anyProtocol = -1
)

// A Status is what a server says about itself. Plugins can change all of it.
type Status struct {
	Version  string // inert and bounded
	Protocol int
	Online   int
	Max      int
}

// Ask returns the status of the server at a TCP address. It waits for as long
// as ctx allows.
func Ask(ctx context.Context, address string) (Status, error) {
	status, err := ask(ctx, address)
	if err != nil {
		return Status{}, fmt.Errorf("ping %s: %w", address, cmp.Or(ctx.Err(), err))
	}
	return status, nil
}

func ask(ctx context.Context, address string) (Status, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return Status{}, err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	server := conn.RemoteAddr().(*net.TCPAddr).AddrPort()
	request := appendPacket(handshake(anyProtocol, server, intentStatus), idStatus, nil)
	if _, err := conn.Write(request); err != nil {
		return Status{}, err
	}
	return readStatus(conn)
}

func handshake(protocol int32, server netip.AddrPort, intent int32) []byte {
	body := appendVarInt(nil, protocol)
	body = appendBytes(body, []byte(server.Addr().Unmap().String()))
	body = binary.BigEndian.AppendUint16(body, server.Port())
	return appendPacket(nil, idHandshake, appendVarInt(body, intent))
}

func readStatus(r io.Reader) (Status, error) {
	body, err := readPacket(bufio.NewReader(r), idStatus, maxResponse)
	if err != nil {
		return Status{}, err
	}
	f := fields{rest: body}
	var response statusResponse
	// The decoder's error is dropped because it can quote a player's name.
	if json.Unmarshal(f.bytes(), &response, jsontext.AllowInvalidUTF8(true)) != nil ||
		f.err != nil || response == (statusResponse{}) {
		return Status{}, errors.New("the answer is not a server's status")
	}
	return Status{
		Version:  inert.Clip(response.Version.Name, maxVersion),
		Protocol: response.Version.Protocol,
		Online:   response.Players.Online,
		Max:      response.Players.Max,
	}, nil
}
