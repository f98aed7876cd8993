package ping

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"strings"
	"testing"

	"gar/internal/inert"
)

// Requests of protocol 769 to the host "h", and the answers with the message "hi".
const (
	statusHandshake = "\x08\x00\x81\x06\x01h\x63\xdd\x01"
	loginHandshake  = "\x08\x00\x81\x06\x01h\x63\xdd\x02"
	statusRequest   = "\x01\x00"
	pingRequest     = "\x09\x0112345678"
	loginStart      = "\x15\x00\x03Zed0123456789abcdef"

	statusAnswer = "\x6e\x00\x6c" + `{"version":{"name":"Maintenance","protocol":769},"players":{"max":0,"online":0},"description":{"text":"hi"}}`
	disconnect   = "\x0f\x00\x0d" + `{"text":"hi"}`
	legacyAnswer = "\xff\x00\x19\x00\xa7\x001\x00\x00\x001\x002\x007\x00\x00" +
		"\x00M\x00a\x00i\x00n\x00t\x00e\x00n\x00a\x00n\x00c\x00e\x00\x00\x00h\x00i\x00\x00\x000\x00\x00\x000"
)

// refuse plays a client that sends each of the pieces in turn.
func refuse(pieces ...string) (answer string, unread int, err error) {
	var readers []io.Reader
	for _, piece := range pieces {
		readers = append(readers, strings.NewReader(piece))
	}
	in, out := io.MultiReader(readers...), new(strings.Builder)
	err = Refuse(struct {
		io.Reader
		io.Writer
	}{in, out}, "hi")
	rest, _ := io.ReadAll(in)
	return out.String(), len(rest), err
}

func TestRefuseAnswersEveryKindOfClient(t *testing.T) {
	longHandshake := "\xfe\x01\x00\x81\x06\xf6\x01" + strings.Repeat("h", 246) + "\x63\xdd\x02"
	for name, c := range map[string]struct {
		sent []string
		want string
	}{
		"status":                    {[]string{statusHandshake, statusRequest, pingRequest}, statusAnswer + pingRequest},
		"status without a ping":     {[]string{statusHandshake + statusRequest}, statusAnswer},
		"login":                     {[]string{loginHandshake, loginStart}, disconnect},
		"login, a byte at a time":   {strings.Split(loginHandshake+loginStart, ""), disconnect},
		"transfer":                  {[]string{loginHandshake[:8] + "\x03", loginStart}, disconnect},
		"handshake that looks 0xFE": {[]string{longHandshake, loginStart}, disconnect},
		"legacy":                    {[]string{"\xfe\x01"}, legacyAnswer},
		"legacy 1.6":                {[]string{"\xfe\x01\xfa\x00\x0b"}, legacyAnswer},
	} {
		if got, unread, err := refuse(c.sent...); got != c.want || unread > 0 || err != nil {
			t.Errorf("%s: answered %q, left %d bytes, error %v; want %q", name, got, unread, err, c.want)
		}
	}
}

func TestRefuseIsSilentToOtherProtocols(t *testing.T) {
	for _, sent := range []string{
		"", "\x00", "GET / HTTP/1.1\r\n\r\n", "\xff\xff\xff\xff\x07", loginHandshake[:5],
		loginHandshake[:8] + "\x09", "\x04\x00\x01\x7fh", statusHandshake + pingRequest,
	} {
		if got, _, err := refuse(sent); got != "" || err == nil {
			t.Errorf("%q: answered %q, error %v", sent, got, err)
		}
	}
}

// serve runs handle on the first connection to the address that it returns.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			handle(conn)
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func response(text string) []byte {
	return appendPacket(nil, idStatus, appendBytes(nil, []byte(text)))
}

func TestAskUnderstandsRefuse(t *testing.T) {
	got, err := Ask(t.Context(), serve(t, func(conn net.Conn) { _ = Refuse(conn, "hi") }))
	if want := (Status{Version: "Maintenance", Protocol: anyProtocol}); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestAskReturnsInertCounts(t *testing.T) {
	answer := response(`{"version":{"name":"26.2\u001b\u202e","protocol":776},"players":{"max":20,"online":1,"sample":[{"name":"Zed"}]}}`)
	got, err := Ask(t.Context(), serve(t, func(conn net.Conn) { _, _ = conn.Write(answer) }))
	if want := (Status{Version: "26.2", Protocol: 776, Online: 1, Max: 20}); got != want || err != nil {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestAskRefusesWhatIsNotAStatus(t *testing.T) {
	for _, answer := range [][]byte{
		response(`{}`),
		response(`{"players":{"Zed":1,"Zed":2}}`),
		appendVarInt(nil, maxResponse+1),
		[]byte(pingRequest),
	} {
		_, err := Ask(t.Context(), serve(t, func(conn net.Conn) { _, _ = conn.Write(answer) }))
		if err == nil || strings.Contains(err.Error(), "Zed") {
			t.Errorf("%q: error = %v", answer, err)
		}
	}
}

func TestAskEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	address := serve(t, func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	})
	if _, err := Ask(ctx, address); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func FuzzRefuse(f *testing.F) {
	f.Add(statusHandshake + statusRequest + pingRequest)
	f.Add(loginHandshake + strings.Repeat(loginStart, 100))
	f.Add(string(handshake(776, netip.MustParseAddrPort("[::1]:25565"), intentTransfer)))
	f.Fuzz(func(t *testing.T, sent string) {
		answer, unread, err := refuse(sent)
		if read := len(sent) - unread; read > maxRequest || len(answer) > 200 || err == nil && answer == "" {
			t.Errorf("read %d bytes, answered %q, error %v", read, answer, err)
		}
	})
}

func FuzzReadStatus(f *testing.F) {
	f.Add([]byte(statusAnswer))
	f.Fuzz(func(t *testing.T, answer []byte) {
		if got, _ := readStatus(bytes.NewReader(answer)); got.Version != inert.Clip(got.Version, maxVersion) {
			t.Errorf("version = %q", got.Version)
		}
	})
}
