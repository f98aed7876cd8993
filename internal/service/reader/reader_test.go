package reader

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"gar/internal/clock"
	"gar/internal/observe"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// add appends to a file, making it and its directory if need be.
func add(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(name), 0o755))
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	must(t, err)
	_, err = file.WriteString(text)
	must(t, err, file.Close())
}

func TestOnlyRealJarsInsideAreHashed(t *testing.T) {
	top := t.TempDir()
	f := &folder{dir: top + "/server"}
	add(t, top+"/secret.jar", "secret")
	add(t, f.dir+"/a.jar", "one")
	must(t, os.Symlink("../secret.jar", f.dir+"/out.jar"), os.Symlink("a.jar", f.dir+"/in.jar"),
		os.Symlink("..", f.dir+"/up"), syscall.Mkfifo(f.dir+"/fifo.jar", 0o600))
	for _, content := range []string{"one", "one more"} {
		got, err := f.observe(t.Context(), []string{"a.jar", "out.jar", "in.jar", "fifo.jar", "up/secret.jar", "../secret.jar", "absent.jar"})
		if want := map[string]string{"a.jar": fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}; err != nil || !maps.Equal(got.Jars, want) {
			t.Errorf("%q: %v, %v", content, got, err)
		}
		add(t, f.dir+"/a.jar", " more")
	}
}

func TestJavasLockOnAWorldIsSeen(t *testing.T) {
	f := &folder{dir: t.TempDir()}
	add(t, f.dir+"/any name/session.lock", "☃")
	must(t, os.Mkdir(f.dir+"/trap", 0o755), syscall.Mkfifo(f.dir+"/trap/session.lock", 0o600))
	file, err := os.OpenFile(f.dir+"/any name/session.lock", os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	for _, kind := range []int16{unix.F_WRLCK, unix.F_UNLCK} {
		must(t, unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: kind}))
		if got, err := f.observe(t.Context(), nil); err != nil || got.Locked != (kind == unix.F_WRLCK) {
			t.Errorf("lock type %d: %+v, %v", kind, got, err)
		}
	}
}

func TestRemapIndexTiesCopiesToLowerCaseHashes(t *testing.T) {
	f := &folder{dir: t.TempDir()}
	add(t, f.dir+"/plugins/.paper-remapped/index.json", `{"hashes":{"AB12":"homes.jar"},"mappingsHash":"x"}`)
	if got := fmt.Sprint(f.remapIndex()); got != "map[homes.jar:[ab12]]" {
		t.Error(got)
	}
}

func failure(message string) string { return "[12:00:00] [Server thread/ERROR]: " + message + "\n" }

func expectLog(t *testing.T, l *log, run observe.Process, complete bool, messages string) observe.Log {
	t.Helper()
	got, err := l.observe(t.Context(), run)
	var seen []string
	for _, f := range got.Findings {
		seen = append(seen, fmt.Sprintf("%s×%d", f.Message, f.Count))
	}
	if err != nil || got.Complete != complete || strings.Join(seen, " ") != messages {
		t.Errorf("got %q, complete %t, %v; want %q, complete %t", seen, got.Complete, err, messages, complete)
	}
	return got
}

func TestLogIsReadOnceThroughRotationUntilItIsCut(t *testing.T) {
	l := &log{dir: t.TempDir()}
	latest, run := l.dir+"/logs/latest.log", observe.Process{RunID: "run"}
	add(t, latest, failure("first"))
	expectLog(t, l, run, true, "first×1")
	add(t, latest, failure("second"))
	must(t, os.Remove(latest))
	add(t, latest, failure("third"))
	expectLog(t, l, run, true, "first×1 second×1 third×1")
	must(t, os.Truncate(latest, 0))
	expectLog(t, l, run, false, "first×1 second×1 third×1")
}

func TestEarlierRunsFilesAreNoEvidence(t *testing.T) {
	l := &log{dir: t.TempDir()}
	latest, report := l.dir+"/logs/latest.log", l.dir+"/crash-reports/crash.txt"
	add(t, latest, failure("old"))
	add(t, report, "crash")
	past := time.Now().Add(-time.Hour)
	must(t, os.Chtimes(latest, past, past), os.Chtimes(report, past, past))
	if !expectLog(t, l, observe.Process{RunID: "old", Started: past}, true, "old×1").CrashReport {
		t.Error("the run's own crash report is missed")
	}
	run := observe.Process{RunID: "new", Started: past.Add(time.Minute)}
	if expectLog(t, l, run, false, "").CrashReport {
		t.Error("an earlier run's crash report counts")
	}
	must(t, os.Remove(latest))
	add(t, latest, failure("new"))
	expectLog(t, l, run, true, "new×1")
}

func TestLogIsNeverALinkOutOrAFIFO(t *testing.T) {
	top := t.TempDir()
	add(t, top+"/outside/latest.log", failure("secret"))
	must(t, os.Mkdir(top+"/link", 0o755), os.Symlink("../outside", top+"/link/logs"),
		os.MkdirAll(top+"/fifo/logs", 0o755), syscall.Mkfifo(top+"/fifo/logs/latest.log", 0o600))
	for _, dir := range []string{"/link", "/fifo"} {
		expectLog(t, &log{dir: top + dir}, observe.Process{}, false, "")
	}
}

func TestFindingsHideTheServersPasswordsAndPlayers(t *testing.T) {
	l := &log{dir: t.TempDir()}
	add(t, l.dir+"/server.properties", "motd=visible\r\nrcon.password=swordfish\r\n")
	add(t, l.dir+"/usercache.json", `[{"name":"Notchling","uuid":"x"}]`)
	add(t, l.dir+"/logs/latest.log", failure("visible swordfish of Notchling"))
	got, _ := l.observe(t.Context(), observe.Process{})
	if text := fmt.Sprint(got.Findings); !strings.Contains(text, "visible") || strings.Contains(text, "swordfish") || strings.Contains(text, "Notchling") {
		t.Error(text)
	}
}

func TestSnapshotIsStrictBoundedAndInert(t *testing.T) {
	read := func(snapshot string) (observe.Heartbeat, error) {
		dir := t.TempDir()
		add(t, dir+"/snapshot.json", snapshot)
		return heartbeat(dir)
	}
	got, err := read(fmt.Sprintf(`{"format":1,"monotonic_ns":%d,"plugins":[{"name":"a\u001b\u202e\nb"}]}`, clock.Monotonic()-time.Minute))
	if err != nil || got.Snapshot.Plugins[0].Name != "a b" || got.AgeMS/60_000 != 1 {
		t.Errorf("%+v, %v", got, err)
	}
	for _, snapshot := range []string{
		``, `{"format":2}`, `{"format":1,"quoted":1}`, `{"format":1,"players":-1}`,
		`{"format":1,"plugins":[{}` + strings.Repeat(",{}", 512) + `]}`, `{"format":1}` + strings.Repeat(" ", 256<<10),
	} {
		if _, err := read(snapshot); err == nil || strings.Contains(err.Error(), "quoted") {
			t.Errorf("%.40s: %v", snapshot, err)
		}
	}
}
