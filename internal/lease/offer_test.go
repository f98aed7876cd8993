package lease

import (
	"os"
	"strings"
	"testing"
	"time"
)

func TestOnlyAWholeEchoAcknowledgesAnOffer(t *testing.T) {
	h := Handshake{OfferDir: t.TempDir(), AckDir: t.TempDir()}
	nonce, err := h.Offer("boot", "run", time.Second)
	if offer, _ := os.ReadFile(h.OfferDir + "/offer"); string(offer) != "gar-offer-1 boot run "+nonce+" 1000000000\n" {
		t.Fatalf("offer %q, %v", offer, err)
	}
	const seven = " 00000000000000000007\n"
	for ack, want := range map[string]uint64{
		nonce + seven:                     7,
		nonce + seven + "x":               0,
		nonce + " 7\n":                    0,
		nonce + " 99999999999999999999\n": 0,
		nonce + " -0000000000000000007\n": 0,
		strings.Repeat("0", 32) + seven:   0,
	} {
		if err := os.WriteFile(h.AckDir+"/ack", []byte(ack), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := h.Acknowledged(nonce); got != want {
			t.Errorf("%q: got %d, want %d", ack, got, want)
		}
	}
}
