package reader

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"gar/internal/inert"
	"gar/internal/observe"
)

func readSnapshot(t rapid.TB, dir string, file []byte) (observe.Snapshot, error) {
	if err := os.WriteFile(filepath.Join(dir, "snapshot.json"), file, 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := heartbeat(dir)
	return h.Snapshot, err
}

func TestSnapshotIsReadWholeOrNotAtAll(t *testing.T) {
	dir, name := t.TempDir(), rapid.StringMatching(`[A-Za-z0-9_.-]{1,40}`)
	plugin := rapid.Custom(func(t *rapid.T) observe.GuardPlugin {
		return observe.GuardPlugin{Name: name.Draw(t, "name"), Version: name.Draw(t, "version"), Enabled: rapid.Bool().Draw(t, "enabled")}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := observe.Snapshot{
			Format: snapshotFormat, State: name.Draw(t, "state"), MonotonicNS: rapid.Int64().Draw(t, "time"),
			Players: rapid.IntMin(0).Draw(t, "players"), Plugins: rapid.SliceOfN(plugin, 1, 20).Draw(t, "plugins"),
		}
		file, _ := json.Marshal(want)
		if got, err := readSnapshot(t, dir, file); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("read %+v, %v", got, err)
		}
		torn := file[:rapid.IntRange(0, len(file)-1).Draw(t, "cut")]
		if _, err := readSnapshot(t, dir, torn); err == nil {
			t.Fatalf("accepted %s", torn)
		}
	})
}

func FuzzSnapshot(f *testing.F) {
	f.Add([]byte(`{"format":1,"state":"ready\u001b[2J","players":3,"tps":[20,20,20],"plugins":[{"name":"A\u202e","version":"1\n"}]}`))
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, file []byte) {
		s, err := readSnapshot(t, dir, file)
		texts := []string{s.State, s.Server.Name, s.Server.Version, s.Server.MinecraftVersion}
		for _, p := range s.Plugins {
			texts = append(texts, p.Name, p.Version)
		}
		for _, text := range texts {
			if text != inert.Clip(text, maxName) {
				t.Errorf("%q is not inert", text)
			}
		}
		if err == nil && (s.Format != snapshotFormat || s.Players < 0 || len(s.Plugins) > maxPlugins) {
			t.Errorf("accepted %+v", s)
		}
	})
}
