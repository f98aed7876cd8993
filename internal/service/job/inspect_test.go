package job

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"testing/fstest"

	"gar/internal/fault"
)

func TestOnlyAJarInTheInboxBecomesAnArtifact(t *testing.T) {
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	top := t.TempDir()
	in := intake{inbox: top + "/inbox", artifacts: t.TempDir()}
	if err := errors.Join(
		archive.AddFS(fstest.MapFS{
			"plugin.yml":   {Data: []byte("name: Homes\nversion: '2'\nmain: a.Main\napi-version: '1.21'\n")},
			"a/Main.class": {Data: []byte{0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 65}},
		}),
		archive.Close(),
		os.Mkdir(in.inbox, 0o755),
		os.WriteFile(top+"/outside.jar", jar.Bytes(), 0o600),
		os.WriteFile(in.inbox+"/good.jar", jar.Bytes(), 0o600),
		os.WriteFile(in.inbox+"/page.jar", []byte("<html>"), 0o600),
		os.Symlink("../outside.jar", in.inbox+"/link.jar"),
		syscall.Mkfifo(in.inbox+"/fifo.jar", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	for name, code := range map[string]fault.Code{
		"absent.jar": fault.NotFound, "page.jar": fault.InvalidRequest, "link.jar": fault.InvalidRequest,
		"fifo.jar": fault.InvalidRequest, "../outside.jar": fault.InvalidRequest, top + "/outside.jar": fault.InvalidRequest,
	} {
		_, err := in.plugin(t.Context(), name)
		if left, _ := os.ReadDir(in.artifacts); !fault.Is(err, code) || len(left) > 0 {
			t.Errorf("%s: %v, leaving %v", name, err, left)
		}
	}
	if _, err := in.server(t.Context(), "good.jar"); !fault.Is(err, fault.InvalidRequest) {
		t.Errorf("a plugin as the server: %v", err)
	}

	described, err := in.describe(t.Context(), "good.jar")
	if left, _ := os.ReadDir(in.artifacts); err != nil || len(left) > 0 {
		t.Errorf("describing: %v, leaving %v", err, left)
	}
	got, err := in.plugin(t.Context(), "good.jar")
	sum := fmt.Sprintf("%x", sha256.Sum256(jar.Bytes()))
	stored, _ := os.ReadFile(in.artifacts + "/" + sum + ".jar")
	if err != nil || got.SHA256 != sum || got.String() != "Homes 2" || got.Trusted || described.SHA256 != sum || !bytes.Equal(stored, jar.Bytes()) {
		t.Errorf("%#v, %v; stored %d bytes", got, err, len(stored))
	}
}
