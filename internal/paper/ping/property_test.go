package ping

import (
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyLoginIsRefusedHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ip, _ := netip.AddrFromSlice(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "address"))
		address := netip.AddrPortFrom(ip, rapid.Uint16().Draw(t, "port"))
		sent := string(handshake(rapid.Int32().Draw(t, "protocol"), address, intentLogin)) + loginStart
		var pieces []string
		for sent != "" {
			n := rapid.IntRange(1, len(sent)).Draw(t, "piece")
			pieces, sent = append(pieces, sent[:n]), sent[n:]
		}
		if answer, unread, err := refuse(pieces...); answer != disconnect || unread > 0 || err != nil {
			t.Fatalf("%q: answered %q, left %d bytes, error %v", strings.Join(pieces, "|"), answer, unread, err)
		}
	})
}
