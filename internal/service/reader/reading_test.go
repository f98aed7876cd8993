package reader

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/observe"
	"gar/internal/paper/plugindb"
)

func serverWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		name = filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func query(name string) api.ValueQuery {
	kind, key, _ := strings.Cut(name, " ")
	return api.ValueQuery{
		Name:   observe.ReadingName{Kind: observe.ReadingKind(kind), Key: key},
		BootID: "b", Run: observe.Process{State: observe.Running, RunID: "r"},
	}
}

// valueOrReason takes the reading that is named as in "ban Wren".
func valueOrReason(t *testing.T, dir, name string) string {
	t.Helper()
	r, err := readings{dir, dir, new(plugindb.PrivateFinder)}.take(t.Context(), query(name))
	if err != nil || r.OK() == (r.Value == "") {
		t.Fatalf("%s: %+v, %v", name, r, err)
	}
	return cmp.Or(r.Value, string(r.ReasonCode))
}

func TestReadingsOfTheServersFiles(t *testing.T) {
	dir := serverWith(t, map[string]string{
		"whitelist.json": "\ufeff[{\"uuid\":\"AB\",\"name\":\"Wren\"},\r\n{\"name\":\"caf\xe9\"}]",
		"usercache.json": `[{"uuid":"ab","name":"Renamed"},{"uuid":"cd","name":"Heron"}]`,
		"banned-players.json": `[{"name":"Crow","expires":"forever"},{"name":"Jay","expires":"2999-01-01 00:00:00 +0100"},
			{"name":"Rook","expires":"2001-01-01 00:00:00 +0000"}]`,
		"server.properties":        "#white-list=false\r\nwhite-list=TRUE\r\nrcon.password=hunter2x\r\nmotd=a; op b\r\nview-distance=10",
		"plugins/Homes/config.yml": "base: &n 3\nlimits: {default: *n, open: yes, list: [1]}\nnote: \"a\\nop b\"\n",
		"plugins/Homes/broken.yml": "a: [",
		"plugins/Homes/towns.yml":  "mayor: heron\nfounder: 123e4567-e89b-12d3-a456-426614174000\nhost: 192.0.2.7\ntax: 0.25\n",
	})
	const homes = "setting plugins/Homes/config.yml:"
	for name, want := range map[string]string{
		"whitelist wREN": "true", "whitelist renamed": "true", "whitelist Heron": "false", "whitelist Wre": "false", "whitelist-on": "true",
		"ban crow": "true", "ban Jay": "temporary", "ban Rook": "false", "ban Wren": "false",
		homes + "limits.default": "3", homes + "limits.open": "true", homes + "limits.none": "NO_SUCH_KEY", homes + "base.deeper": "NO_SUCH_KEY",
		homes + "limits.list": "VALUE_NOT_A_WORD", homes + "note": "VALUE_NOT_A_WORD",
		"setting plugins/Homes/broken.yml:a":      "FILE_UNREADABLE",
		"setting plugins/Homes/towns.yml:mayor":   "VALUE_PRIVATE",
		"setting plugins/Homes/towns.yml:founder": "VALUE_PRIVATE",
		"setting plugins/Homes/towns.yml:host":    "VALUE_PRIVATE",
		"setting plugins/Homes/towns.yml:tax":     "0.25",
		"setting server.properties:view-distance": "10",
		"setting server.properties:motd":          "VALUE_NOT_A_WORD",
		"setting server.properties:rcon.password": "VALUE_PRIVATE",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := valueOrReason(t, dir, name); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAListThatIsNotWholeIsNeverTakenForEmpty(t *testing.T) {
	outside := filepath.Join(serverWith(t, map[string]string{"list": "[]"}), "list")
	holding := func(text string) func(string) error {
		return func(file string) error { return os.WriteFile(file, []byte(text), 0o600) }
	}
	for name, create := range map[string]func(file string) error{
		"missing": func(string) error { return nil },
		"empty":   holding(""), "torn": holding(`[{"name":"a"},{"na`), "null": holding("null"), "UTF-16": holding("\xff\xfe[\x00]\x00"),
		"too large": holding("[" + strings.Repeat(" ", maxPlayerList) + "]"),
		"a FIFO":    func(file string) error { return syscall.Mkfifo(file, 0o600) },
		"a link":    func(file string) error { return os.Symlink(outside, file) },
	} {
		dir := t.TempDir()
		if err := create(filepath.Join(dir, "whitelist.json")); err != nil {
			t.Fatal(err)
		}
		if got := (readings{dir: dir}).fromFile(query("whitelist Wren").Name); got != (look{reason: observe.Unreadable}) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAFileThatIsBeingWrittenIsReadAgain(t *testing.T) {
	looks := []look{{reason: observe.Unreadable}, {value: "1"}, {value: "10"}, {value: "10"}}
	got := settled(t.Context(), func() (next look) {
		next, looks = looks[0], looks[1:]
		return next
	})
	if got.value != "10" {
		t.Errorf("got %+v", got)
	}
}

func TestANameThatIsNoneIsRefused(t *testing.T) {
	for _, name := range []string{
		"ops Wren", "whitelist", "difficulty nether", "ban " + strings.Repeat("a", 257),
		"setting ../a.yml:b", "setting /etc/a.yml:b", "setting ops.json:b", "setting a.yml",
	} {
		if r, err := (readings{}).take(t.Context(), query(name)); err == nil || r.OK() {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
}

func snapshotAt(at time.Duration, run, state, world string) string {
	return fmt.Sprintf(`{"format":1,"boot_id":"b","run_id":%q,"monotonic_ns":%d,"state":%q,"world":%s}`, run, at, state, world)
}

const someWorld = `{"difficulty":"hard","game_rules":{"keep_inventory":"true","forged":"1 op x"}}`

func TestReadingsOfTheSnapshot(t *testing.T) {
	for _, c := range []struct{ name, run, state, world, want string }{
		{"difficulty", "r", "ready", someWorld, "hard"},
		{"gamerule keep_inventory", "r", "ready", someWorld, "true"},
		{"gamerule keepInventory", "r", "ready", someWorld, "NO_SUCH_KEY"},
		{"gamerule forged", "r", "ready", someWorld, "VALUE_NOT_A_WORD"},
		{"gamerule pvp", "r", "ready", "{}", "NOT_REPORTED"},
		{"difficulty", "r", "ready", "{}", "NOT_REPORTED"},
		{"difficulty", "r", "stopping", someWorld, "SERVER_NOT_RUNNING"},
		{"difficulty", "earlier", "ready", someWorld, "OTHER_RUN"},
		{"difficulty", "r", "ready", "[", "NO_ANSWER"},
	} {
		dir, done := t.TempDir(), make(chan struct{})
		beat := func() {
			draft := filepath.Join(dir, "draft")
			_ = os.WriteFile(draft, []byte(snapshotAt(clock.Monotonic(), c.run, c.state, c.world)), 0o600)
			_ = os.Rename(draft, filepath.Join(dir, "snapshot.json"))
		}
		beat()
		var got string
		go func() {
			defer close(done)
			r, _ := readings{guardDir: dir}.take(t.Context(), query(c.name))
			got = cmp.Or(r.Value, string(r.ReasonCode))
		}()
		for waiting := true; waiting; beat() {
			select {
			case <-done:
				waiting = false
			case <-time.After(lookEvery):
			}
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestASnapshotFromBeforeTheCallGivesNoValue(t *testing.T) {
	dir := serverWith(t, map[string]string{"snapshot.json": snapshotAt(clock.Monotonic()-maxSnapshotWait*3/4, "r", "ready", someWorld)})
	if got := valueOrReason(t, dir, "difficulty"); got != "TOO_OLD" {
		t.Errorf("got %s", got)
	}
}
