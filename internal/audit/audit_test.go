package audit

import (
	"os"
	"strings"
	"testing"
	"time"

	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/point"
)

func TestTimesAreReadAsPeopleTypeThem(t *testing.T) {
	now := time.Date(2027, 1, 4, 12, 0, 0, 0, time.FixedZone("", 3600))
	for typed, want := range map[string]string{
		"90m": "04 10:30:00 0s", "1h30m": "04 10:30:00 0s", " 2 Days  ago": "02 12:00:00 0s", "-1d": "03 12:00:00 0s", "now": "04 12:00:00 0s",
		"today": "04 00:00:00 24h0m0s", "Yesterday": "03 00:00:00 24h0m0s", "yesterday 9:15": "03 09:15:00 1m0s",
		"11:30": "04 11:30:00 1m0s", "14:30": "03 14:30:00 1m0s", "9am": "04 09:00:00 1h0m0s",
		"2027-01-02": "02 00:00:00 24h0m0s", "2027-01-02 14:30:05": "02 14:30:05 1s", "2027-01-02T14:30:05Z": "02 15:30:05 1s",
		"2027-01-02 14:30 UTC": "02 15:30:00 1m0s", "2027-01-02T14:30+03:00": "02 12:30:00 1m0s",
	} {
		from, to, err := ParseTime(typed, now)
		if got := from.In(now.Location()).Format("02 15:04:05 ") + to.Sub(from).String(); got != want || err != nil {
			t.Errorf("%q: %s, %v; want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"", " ", "5", "soon", "3 months", "1h x", "99999w", "25:00", "2027-02-30", "01/02/2027"} {
		if from, _, err := ParseTime(typed, now); !fault.Is(err, fault.InvalidRequest) {
			t.Errorf("%q: %v, %v", typed, from, err)
		}
	}
	if s, err := ParseSpan("yesterday", "yesterday", now); err != nil || s.Until.Sub(s.Since) != day {
		t.Errorf("one day: %v, %v", s, err)
	}
	if _, err := ParseSpan("1h", "2h", now); !fault.Is(err, fault.InvalidRequest) {
		t.Errorf("a span that runs backwards: %v", err)
	}
}

func TestRecordsHoldNothingOfAPlayer(t *testing.T) {
	const id = "069a79f4-44e9-4726-a5be-fca90e38aaf5"
	sum := strings.Repeat("5d", 32)
	for _, c := range [][2]string{
		{Text("open plugins/Essentials/userdata/Notch.yml: denied"), "open plugins/Essentials/[file]: denied"},
		{Text("no " + id + " at 203.0.113.9:25565 or [2001:db8::7]:1\n\x1b[2J"), "no [uuid] at [address]:25565 or [[address]]:1 [2J"},
		{Text("Homes 2.1.0 failed at 12:30:01 in a::b1x"), "Homes 2.1.0 failed at 12:30:01 in a::b1x"},
		{Path("world/playerdata/" + id + ".dat"), "world/playerdata/[name].dat"},
		{Path("plugins/Homes/Notch/.Steve"), "plugins/Homes/[name]/[name]"},
		{Path("Notch.txt"), "[name].txt"},
		{Path("plugins/Homes/config.yml"), "plugins/Homes/config.yml"},
		{Text("removeat Notch.yml: denied; openat level.dat: denied"), "removeat [name].yml: denied; openat level.dat: denied"},
		{Content("plugins/Homes/config.yml", sum), "file"},
		{Content("plugins/Homes/config.yml", "none"), "none"},
		{Content("plugins/Homes/expansions/Bank.JAR", sum), sum},
		{Command("minecraft:whitelist", nil), "minecraft:whitelist"},
		{Command("homes", []string{"homes"}), "homes"},
		{Command("hunter2", []string{"homes"}), "[other]"},
		{Change(intent.Frozen{Restore: &point.Restore{Point: "point-1", What: "Notch", Paths: []string{id}}}), "restore 1 of the folder's paths from point-1"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

// A walk with an [os.Root] for each folder fails with a file's bare name.
func TestErrorsOfARootDoNotNameAPlayersFile(t *testing.T) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	const name = "Notch.yml"
	_, openErr := root.Open(name)
	_, statErr := root.Lstat(name)
	_, linkErr := root.Readlink(name)
	for _, err := range []error{
		openErr, statErr, linkErr, root.Remove(name), root.Chmod(name, 0), root.Lchown(name, 0, 0), root.Chtimes(name, time.Now(), time.Now()),
		root.Mkdir(name+"\x00", 0), root.RemoveAll(name + "\x00"), root.Symlink("Notch", name+"\x00"),
	} {
		if got := Text(err.Error()); strings.Contains(got, "Notch") {
			t.Error(got)
		}
	}
}

func TestChangeNamesEveryJar(t *testing.T) {
	jar := func(version string) *plugin.Artifact {
		return &plugin.Artifact{SHA256: "sum" + version, Descriptor: plugin.Descriptor{Version: version}}
	}
	got := Change(intent.Frozen{Request: intent.Request{Rationale: "the agent's words"}, Changes: []plugin.Change{
		{Action: plugin.Update, Plugin: "homes", From: jar("1"), To: jar("2")}, {Action: plugin.Remove, Plugin: "shop", From: jar("3")},
	}})
	if want := "update homes 1 to 2; old sum1; new sum2; remove shop 3; old sum3"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
