package ping

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf16"

	"gar/internal/inert"
)

const (
	// maxRequest bounds all that is read from one client.
	maxRequest = 1 << 10
	maxMessage = 1 << 10
	pingSize   = 1 + 8

	versionName = "Maintenance"

	legacyPing = 0xFE
	legacyKick = 0xFF
)

// A component is the simplest form of Minecraft's formatted text.
type component struct {
	Text string `json:"text"`
}

// Refuse answers one client with message, as a single line: in the server list
// if the client pings, and on its screen if it tries to join. It reads at most
// 1 KiB. The caller sets a deadline on conn, and closes it afterwards.
func Refuse(conn io.ReadWriter, message string) error {
	message = inert.Clip(message, maxMessage)
	r := bufio.NewReaderSize(io.LimitReader(conn, maxRequest), maxRequest)
	if _, err := r.Peek(1); err != nil {
		return err
	}
	if start, _ := r.Peek(r.Buffered()); isLegacy(start) {
		return answerLegacy(conn, message)
	}

	body, err := readPacket(r, idHandshake, maxRequest)
	if err != nil {
		return err
	}
	f := fields{rest: body}
	protocol := f.varInt()
	f.bytes() // host
	f.take(2) // port
	switch intent := f.varInt(); {
	case f.err != nil:
		return f.err
	case intent == intentStatus:
		return answerStatus(r, conn, protocol, message)
	case intent == intentLogin, intent == intentTransfer:
		// Closing with Login Start unread would reset the connection, and
		// the client would show that in place of the message.
		_, err := readPacket(r, idLoginStart, maxRequest)
		return errors.Join(err, writeJSON(conn, idDisconnect, component{message}))
	default:
		return fmt.Errorf("%w: unknown intent %d", errMalformed, intent)
	}
}

// answerStatus echoes the client's protocol, so that the client shows the
// message and not a complaint about versions.
func answerStatus(r *bufio.Reader, w io.Writer, protocol int32, message string) error {
	if _, err := readPacket(r, idStatus, 1); err != nil {
		return err
	}
	var status statusResponse
	status.Version.Name, status.Version.Protocol = versionName, int(protocol)
	err := writeJSON(w, idStatus, struct {
		statusResponse
		Description component `json:"description"`
	}{status, component{message}})
	if err != nil {
		return err
	}

	body, err := readPacket(r, idPing, pingSize)
	if errors.Is(err, io.EOF) {
		return nil // A client need not measure its latency.
	} else if err != nil {
		return err
	}
	_, err = w.Write(appendPacket(nil, idPing, body))
	return err
}

// isLegacy reports whether start begins a ping from before Minecraft 1.7. The
// length of a handshake can begin with the same byte, but its ID follows.
func isLegacy(start []byte) bool {
	return start[0] == legacyPing && (len(start) < 3 || start[2] != idHandshake)
}

func answerLegacy(w io.Writer, message string) error {
	const marker, protocol, online, capacity = "§1", "127", "0", "0"
	text := strings.Join([]string{marker, protocol, versionName, message, online, capacity}, "\x00")
	units := utf16.Encode([]rune(text))
	answer := binary.BigEndian.AppendUint16([]byte{legacyKick}, uint16(len(units)))
	for _, unit := range units {
		answer = binary.BigEndian.AppendUint16(answer, unit)
	}
	_, err := w.Write(answer)
	return err
}
