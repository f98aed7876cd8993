package ctl

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"gar/internal/fault"
)

// writeJar writes a plugin whose main class is for a release of Java, and returns its path and hash.
func writeJar(t *testing.T, descriptor string, java byte) (path, sum string) {
	t.Helper()
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	path = filepath.Join(t.TempDir(), "Demo.jar")
	if err := errors.Join(w.AddFS(fstest.MapFS{
		"plugin.yml": {Data: []byte("name: Homes\nversion: 1.10\nmain: a.B\n" + descriptor)},
		"a/B.class":  {Data: []byte{0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 44 + java}},
	}), w.Close(), os.WriteFile(path, jar.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path, fmt.Sprintf("%x", sha256.Sum256(jar.Bytes()))
}

func TestInspectNeedsNoAppliance(t *testing.T) {
	path, sum := writeJar(t, "api-version: 1.20\ndepend: [Vault]\nlibraries: [g:a:1]", 21)
	const warning = "Homes 1.10 downloads code at start, which its hash does not cover: g:a:1, and all that those depend on"
	a := &fakeAppliance{coreDown: true}

	got := a.garctl(t, "artifact inspect "+path+" --json", "")
	var fields map[string]any
	if err := json.Unmarshal([]byte(got.out), &fields); err != nil || got.code != exitOK {
		t.Fatal(got, err)
	}
	info, _ := os.Stat(path)
	if diff := cmp.Diff(map[string]any{
		"name": "Homes", "version": "1.10", "plugin_id": "homes", "format": "plugin.yml", "main": "a.B", "api_version": "1.20", "java_release": 21.0,
		"depend": []any{"Vault"}, "softdepend": []any{}, "loadbefore": []any{}, "loadafter": []any{}, "provides": []any{},
		"libraries": []any{"g:a:1"}, "loader": "", "bootstrapper": "", "sha256": sum, "size": float64(info.Size()), "warnings": []any{warning},
	}, fields); diff != "" {
		t.Error(diff)
	}

	if diff := cmp.Diff(`Name         Homes
Version      1.10
Descriptor   plugin.yml
Main class   a.B
API version  1.20
Java         21
Requires     Vault
SHA-256      `+sum+"\nWarning      "+warning+"\n", a.garctl(t, "artifact inspect --minecraft 26.3-rc-1 "+path, "").out); diff != "" {
		t.Error(diff)
	}
}

func TestInspectRefusesWithTheCause(t *testing.T) {
	newJava, _ := writeJar(t, "", 26)
	newAPI, _ := writeJar(t, "api-version: 26.1", 21)
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/page", []byte("<html>"), 0o600), syscall.Mkfifo(dir+"/fifo", 0o600)); err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{
		newJava:                        "built for Java 26, and the appliance runs Java 25",
		newAPI + " --minecraft 1.21.4": "needs Minecraft 26.1, and the server runs 1.21.4",
		newAPI + " --minecraft latest": "takes a version",
		dir + "/page":                  "a web page",
		dir + "/absent":                "there is no file",
		dir + "/fifo":                  "not a regular file",
	} {
		got := (&fakeAppliance{coreDown: true}).garctl(t, "artifact inspect --json "+args, "")
		var refusal fault.Error
		if json.Unmarshal([]byte(got.out), &refusal) != nil || got.code != exitError || !strings.Contains(refusal.Message, want) || !strings.Contains(got.err, want) {
			t.Errorf("%s: %+v; want %q", args, got, want)
		}
	}
}
