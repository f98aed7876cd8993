// Package ping speaks the start of Minecraft's protocol from both ends: it
// asks a server for its status, and it turns a client away with a message.
package ping

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/go-json-experiment/json"
)

// Packet IDs. Each state of a connection numbers its own.
const (
	idHandshake  = 0x00
	idStatus     = 0x00 // request and response
	idPing       = 0x01 // ping and pong
	idLoginStart = 0x00
	idDisconnect = 0x00
)

// What a handshake can ask for.
const (
	intentStatus   = 1
	intentLogin    = 2
	intentTransfer = 3
)

var errMalformed = errors.New("malformed packet")

// statusResponse is the JSON in a status response, less the players' names.
type statusResponse struct {
	Version struct {
		Name     string `json:"name"`
		Protocol int    `json:"protocol"`
	} `json:"version"`
	Players struct {
		Max    int `json:"max"`
		Online int `json:"online"`
	} `json:"players"`
}

// readPacket returns the body of the next packet, which must have the given
// ID and at most limit bytes. It returns io.EOF only between packets.
func readPacket(r *bufio.Reader, id byte, limit uint64) ([]byte, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	if size == 0 || size > limit {
		return nil, fmt.Errorf("%w: %d bytes long", errMalformed, size)
	}
	packet := make([]byte, size)
	if _, err := io.ReadFull(r, packet); errors.Is(err, io.EOF) {
		return nil, io.ErrUnexpectedEOF
	} else if err != nil {
		return nil, err
	}
	if packet[0] != id {
		return nil, fmt.Errorf("%w: ID %#x in place of %#x", errMalformed, packet[0], id)
	}
	return packet[1:], nil
}

func appendPacket(b []byte, id byte, body []byte) []byte {
	return appendBytes(b, append([]byte{id}, body...))
}

// writeJSON sends a packet whose body is v as a JSON string.
func writeJSON(w io.Writer, id byte, v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = w.Write(appendPacket(nil, id, appendBytes(nil, text)))
	return err
}

func appendVarInt(b []byte, n int32) []byte {
	return binary.AppendUvarint(b, uint64(uint32(n)))
}

// appendBytes appends field after its length.
func appendBytes(b, field []byte) []byte {
	return append(binary.AppendUvarint(b, uint64(len(field))), field...)
}

// fields takes apart a packet's body. Once a field is missing, err is set and
// the values returned mean nothing.
type fields struct {
	rest []byte
	err  error
}

func (f *fields) take(n int) []byte {
	if n < 0 || n > len(f.rest) {
		f.err = errMalformed
		return nil
	}
	field := f.rest[:n]
	f.rest = f.rest[n:]
	return field
}

func (f *fields) varInt() int32 {
	value, n := binary.Uvarint(f.rest)
	if n <= 0 || value > math.MaxUint32 {
		f.err = errMalformed
	}
	f.take(n)
	return int32(value)
}

func (f *fields) bytes() []byte { return f.take(int(f.varInt())) }
