//go:build unix

package evidence

import (
	"bytes"
	"crypto/ed25519"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestCopyUpToASignedHeadVerifiesWhileTheLogGrows(t *testing.T) {
	dir := t.TempDir()
	l := must(Open(dir))
	defer l.Close()
	var views []View
	for range 2 {
		if err := l.Append("event", Event{Action: "allow"}); err != nil {
			t.Fatal(err)
		}
		views = append(views, must(l.SignedView()))
	}
	head, whole := views[0].Head(), must(os.ReadFile(filepath.Join(dir, LogFile)))
	copied := must(io.ReadAll(views[0].Reader()))
	if err := VerifyCopy(bytes.NewReader(copied), l.PublicKey(), Head{}, head); err != nil {
		t.Error(err)
	}
	for name, log := range map[string][]byte{
		"empty":    nil,
		"unsigned": copied[:bytes.IndexByte(copied, '\n')+1],
		"longer":   whole,
		"altered":  bytes.Replace(copied, []byte("allow"), []byte("alloy"), 1),
	} {
		if VerifyCopy(bytes.NewReader(log), l.PublicKey(), Head{}, head) == nil {
			t.Errorf("a log that is %s verifies", name)
		}
	}
	if other, _, _ := ed25519.GenerateKey(nil); VerifyCopy(bytes.NewReader(copied), other, Head{}, head) == nil {
		t.Error("another key verifies it")
	}
}
