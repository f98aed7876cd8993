package hostile

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlySmallRegularFilesInsideAreRead(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "server")
	if err := errors.Join(
		os.MkdirAll(dir+"/empty", 0o755),
		os.WriteFile(outside+"/secret", []byte("key"), 0o600),
		os.WriteFile(dir+"/fits", []byte("1234"), 0o600),
		os.WriteFile(dir+"/large", []byte("12345"), 0o600),
		os.Symlink(outside+"/secret", dir+"/absolute"),
		os.Symlink("..", dir+"/up"),
		syscall.Mkfifo(dir+"/fifo", 0o600),
	); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadFile(dir, "fits", 4); string(got) != "1234" {
		t.Errorf("fits: %q, %v", got, err)
	}
	for _, name := range []string{"large", "absolute", "up/secret", "../secret", outside + "/secret", "fifo", "empty"} {
		if got, err := ReadFile(dir, name, 4); err == nil || got != nil {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}

	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	for name, want := range map[string]int{".": 6, "empty": 0, "up": -1, "..": -1, "fifo": -1} {
		if got, err := ReadDir(root, name); (err != nil) != (want < 0) || len(got) != max(want, 0) {
			t.Errorf("listing %s: %v, %v", name, got, err)
		}
	}
}
