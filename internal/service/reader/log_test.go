package reader

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"gar/internal/finding"
	"gar/internal/observe"
)

// rotate does to latest.log what Paper does at its start and at midnight.
func rotate(t *testing.T, dir, name string) {
	t.Helper()
	text, err := os.ReadFile(dir + "/logs/latest.log")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, writeErr := w.Write(text)
	must(t, err, writeErr, w.Close(), os.Remove(dir+"/logs/latest.log"))
	add(t, dir+"/logs/"+name+".log.gz", zipped.String())
}

// restarted returns a folder whose run has just begun, after one that crashed.
func restarted(t *testing.T) (dir string, run observe.Process) {
	t.Helper()
	dir, past := t.TempDir(), time.Now().Add(-time.Hour)
	add(t, dir+"/logs/latest.log", failure("ancient"))
	rotate(t, dir, "2026-01-01-9")
	add(t, dir+"/logs/latest.log", failure("Encountered an unexpected exception"))
	must(t, os.Chtimes(dir+"/logs/2026-01-01-9.log.gz", past, past), os.Chtimes(dir+"/logs/latest.log", past, past))
	return dir, observe.Process{State: observe.Running, RunID: "run", Started: past.Add(time.Minute)}
}

func TestLogsRotatedBetweenTwoReadsAreReadOnce(t *testing.T) {
	dir, run := restarted(t)
	l, latest := &log{dir: dir}, dir+"/logs/latest.log"
	expectLog(t, l, run, false, "")
	rotate(t, dir, "2026-01-01-10")
	add(t, latest, failure("first"))
	expectLog(t, l, run, true, "first×1")
	for i, day := range []string{"2026-01-01-11", "2026-01-02-1", "2026-01-03-1"} {
		add(t, latest, failure(strings.Repeat("x", i+1)))
		rotate(t, dir, day)
	}
	add(t, latest, failure("last"))
	const all = "first×1 x×1 xx×1 xxx×1 last×1"
	expectLog(t, l, run, true, all)
	expectLog(t, l, run, true, all)
	expectLog(t, &log{dir: dir}, run, true, all) // as after the reader's own restart

	must(t, os.Truncate(dir+"/logs/2026-01-02-1.log.gz", 12))
	expectLog(t, &log{dir: dir}, run, false, "first×1 x×1 xxx×1 last×1")
}

func TestPreviousRunsCrashIsFoundBeforeAndAfterItsLogIsRotated(t *testing.T) {
	dir, run := restarted(t)
	expect := func(run observe.Process) {
		t.Helper()
		got, err := (&log{dir: dir}).before(t.Context(), run)
		if err != nil || got.Ending != finding.Crashed || len(got.Findings) != 1 || got.Findings[0].Kind != finding.Crash {
			t.Errorf("%+v, %v", got, err)
		}
	}
	expect(observe.Process{State: observe.Absent})
	expect(run)
	for _, day := range []string{"2026-01-01-10", "2026-01-01-11"} {
		rotate(t, dir, day)
		add(t, dir+"/logs/latest.log", failure("this run's"))
		expect(run)
	}
	if got, err := (&log{dir: t.TempDir()}).before(t.Context(), run); err != nil || got.Ending != "" {
		t.Errorf("a new server has %+v, %v", got, err)
	}
}

func TestFindingsHideWhatTheFolderShowsToBePrivate(t *testing.T) {
	l := &log{dir: t.TempDir()}
	latest := l.dir + "/logs/latest.log"
	add(t, latest, failure("early"))
	expectLog(t, l, observe.Process{}, true, "early×1")

	// All of this is written after the run began.
	files := map[string][2]string{
		"server.properties":            {`resource-pack-token=medlar\:#jam`, "medlar:#jam"},
		"config/paper-global.yml":      {"proxies:\n  velocity:\n    secret: quince\n", "quince"},
		"plugins/Homes/config.yml":     {"db:\n  password: 'rowan berry'\n", "rowan berry"},
		"plugins/Shop/storage.conf":    {`url = "jdbc:mysql://shop:sloe-gin@10.0.0.1/shop"`, "sloe-gin"},
		"plugins/Bank/settings.json":   {`{"host": "vault.example.net", "password": "minecraft"}`, "vault.example.net"},
		"plugins/Relay/bot/config.yml": {"BotToken: damson\n", "damson"},
		"whitelist.json":               {`[{"name":".Wren"}]`, "Wren"},
		"ops.json":                     {"\ufeff" + `[{"name":"Heron"}]`, "Heron"},
		"banned-players.json":          {`[{"name":"Magpie"},{"na`, "Magpie"},
	}
	for name, file := range files {
		add(t, l.dir+"/"+name, file[0])
		add(t, latest, failure(name+" in net.minecraft.Main has "+file[1]))
	}
	got, _ := l.observe(t.Context(), observe.Process{})
	text := fmt.Sprint(got.Findings)
	for name, file := range files {
		if strings.Contains(text, file[1]) || !strings.Contains(text, name+" in net.minecraft.Main has [") {
			t.Errorf("%s: %s", name, text)
		}
	}
}

func TestPlayerOfAnEarlierRunStaysHidden(t *testing.T) {
	l := &log{dir: t.TempDir()}
	latest := l.dir + "/logs/latest.log"
	add(t, latest, failure("early"))
	expectLog(t, l, observe.Process{RunID: "first"}, true, "early×1")
	add(t, latest, "[12:00:00] [Server thread/INFO]: Heron joined the game\n")
	rotate(t, l.dir, "2026-01-01-1")
	add(t, latest, failure("no home for Heron"))
	expectLog(t, l, observe.Process{RunID: "second"}, true, "no home for [player]×1")
}

func TestPingAndDatabaseFileNameNoPlayer(t *testing.T) {
	dir := t.TempDir()
	add(t, dir+"/usercache.json", `[{"name":"Heron"}]`)
	for got, want := range map[string]string{
		publicVersion("Paper 1.21.4"):                     "Paper 1.21.4",
		publicVersion("Online: Heron"):                    "(set by a plugin)",
		publicPath(dir, "plugins/Homes/config.yml"):       "plugins/Homes/config.yml",
		publicPath(dir, "plugins/Homes/owners/heron.yml"): "plugins/Homes/owners/[player].yml",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
