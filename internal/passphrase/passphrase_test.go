package passphrase

import (
	"testing"

	"gar/internal/fault"
)

func TestOnlyThePassphraseIsAcceptedHoweverItIsComposed(t *testing.T) {
	v, err := New("caf\u00e9 au lait")
	if err != nil {
		t.Fatal(err)
	}
	for phrase, want := range map[string]bool{"caf\u00e9 au lait": true, "cafe\u0301 au lait": true, "cafe au lait": false, "": false} {
		if v.Accepts(phrase) != want {
			t.Errorf("%+q: accepted is not %t", phrase, want)
		}
	}
	if _, err := New("ééééééééé"); !fault.Is(err, fault.InvalidRequest) {
		t.Errorf("nine characters: %v", err)
	}
}
