package serverlog

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gar/internal/finding"
	"gar/internal/inert"
	"gar/internal/plugin"
)

const (
	infoHeader  = "[12:00:00] [Server thread/INFO]: "
	warnHeader  = "[12:00:01] [Server thread/WARN]: "
	errorHeader = "[12:00:02] [Server thread/ERROR]: "
	dumpHeader  = "[12:00:03] [Paper Watchdog Thread/ERROR]: "

	homesFrame  = "\tat homes.jar/com.example.Homes.load(Homes.java:12) ~[homes.jar:?]"
	serverFrame = "\tat net.minecraft.server.MinecraftServer.tick(MinecraftServer.java:9) ~[paper-1.21.4.jar:1.21.4-1]"
)

// write gives s each of the lines, and returns it.
func write(s *Scanner, lines ...string) *Scanner {
	for _, line := range lines {
		_, _ = io.WriteString(s, line+"\n")
	}
	return s
}

func scan(lines ...string) *Scanner { return write(new(Scanner), lines...) }

// summary lists findings as "kind plugin count".
func summary(s *Scanner) []string {
	var lines []string
	for _, f := range s.Findings() {
		lines = append(lines, fmt.Sprint(f.Kind, " ", f.Plugin, " ", f.Count))
	}
	return lines
}

var enableFailure = []string{
	infoHeader + "[Homes] Enabling Homes v1.0",
	errorHeader + "Error occurred while enabling Homes v1.0 (Is it up to date?)",
	"java.lang.IllegalStateException: no storage",
	"\tat homes.jar/com.example.Homes.onEnable(Homes.java:5) ~[homes.jar:?]",
	"\tSuppressed: java.io.IOException: close failed",
	"\tCaused by: java.io.EOFException",
	"\t\tat java.base/java.io.Reader.close(Reader.java:1) ~[?:?]",
	"Caused by: java.io.IOException: disk full",
	"\tat java.base/java.io.Writer.write(Writer.java:3) ~[?:?]",
	homesFrame,
	serverFrame,
	"\t... 4 more",
}

func TestFindingNamesKindPluginAndRootCause(t *testing.T) {
	got := scan(enableFailure...).Findings()
	want := []finding.Finding{{
		Signature: got[0].Signature,
		Kind:      finding.EnableFailed,
		Plugin:    "Homes",
		Message:   "Error occurred while enabling Homes v1.0 (Is it up to date?)",
		Cause:     "java.io.IOException: disk full",
		Trace:     []string{"java.io.Writer.write(Writer.java:3)", "com.example.Homes.load(Homes.java:12)"},
		Count:     1,
		FirstSeen: "12:00:02",
		LastSeen:  "12:00:02",
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTraceReachesThePluginWhenTheRootCauseLeavesItOut(t *testing.T) {
	got := scan(enableFailure[1], "java.lang.NoClassDefFoundError: a/Economy", homesFrame, serverFrame,
		"Caused by: java.lang.ClassNotFoundException: a.Economy",
		"\tat java.base/java.lang.ClassLoader.loadClass(ClassLoader.java:5) ~[?:?]", "\t... 2 more").Findings()[0].Trace
	if diff := cmp.Diff([]string{"java.lang.ClassLoader.loadClass(ClassLoader.java:5)", "com.example.Homes.load(Homes.java:12)"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEntriesAreClassified(t *testing.T) {
	const boom = "java.lang.RuntimeException: boom"
	for name, c := range map[string]struct{ log, want []string }{
		"plain warning":   {[]string{warnHeader + "Can't keep up!"}, nil},
		"trace at INFO":   {[]string{warnHeader + "slow", infoHeader + "note", boom, homesFrame}, nil},
		"chat that lies":  {[]string{infoHeader + "<Eve> " + errorHeader + "boom"}, nil},
		"bare error":      {[]string{errorHeader + "[Homes] no database"}, []string{"other Homes 1"}},
		"server's logger": {[]string{errorHeader + "[ChunkHolderManager] trouble"}, []string{"other  1"}},
		"jar with spaces": {[]string{errorHeader + "Could not load 'plugins/Home Sweet (1).jar' in folder 'plugins'"}, []string{"other HomeSweet 1"}},
		"log prefix": {
			[]string{infoHeader + "[Home Sweet] Loading server plugin Homes v1", errorHeader + "[Home Sweet] no database"},
			[]string{"other Homes 1"},
		},
		"warning with a trace": {[]string{warnHeader + "could not save", boom, homesFrame}, []string{"other homes 1"}},
		"printed trace": {
			[]string{
				infoHeader + "[Homes] Enabling Homes v1", warnHeader + boom, warnHeader + " in line 3",
				infoHeader + "meanwhile", warnHeader + "\tat homes.jar//com.example.Homes.load(Homes.java:12)",
			},
			[]string{"other Homes 1"},
		},
		"library frame": {
			[]string{errorHeader + "oops", boom, "\tat redis.Pool.get(Pool.java:1) ~[jedis-5.1.jar:?]", "\tat a.Warps.go(Warps.java:1) ~[warps.jar:?]"},
			[]string{"other warps 1"},
		},
		"console in colour": {
			[]string{"\x1b[31;1m[12:00:00 ERROR]: Error occurred while disabling Homes v1\r", boom + "\r", "\x1b[m[12:00:00 INFO]: done\r"},
			[]string{"disable_failed Homes 1"},
		},
		"duplicate": {
			[]string{errorHeader + "[ModernPluginLoadingStrategy] Ambiguous plugin name 'Homes' for files 'a.jar' and 'b.jar' in 'plugins'"},
			[]string{"duplicate_plugin Homes 1"},
		},
		"dependency": {
			[]string{
				errorHeader + "[ModernPluginLoadingStrategy] Could not load 'plugins/homes.jar' in 'plugins'",
				"org.bukkit.plugin.UnknownDependencyException: Unknown/missing dependency plugins: [Vault]. Please download and install these plugins to run 'Homes'.",
			},
			[]string{"missing_dependency Homes 1"},
		},
		"api version": {
			[]string{errorHeader + "Could not load plugin 'homes.jar' in folder 'plugins'", "org.bukkit.plugin.InvalidPluginException: Unsupported API version 99.1"},
			[]string{"unsupported_api_version homes 1"},
		},
		"class version": {
			[]string{errorHeader + "Could not load plugin 'homes.jar' in folder 'plugins'", boom, "Caused by: java.lang.UnsupportedClassVersionError: a/B"},
			[]string{"unsupported_class_version homes 1"},
		},
		"event": {[]string{errorHeader + "Could not pass event BlockBreakEvent to Homes v1", boom}, []string{"event_exception Homes 1"}},
		"task":  {[]string{warnHeader + "[Homes] Task #7 for Homes v1 generated an exception", boom, homesFrame}, []string{"task_exception Homes 1"}},
		"command": {
			[]string{errorHeader + "Command exception: /home x", "org.bukkit.command.CommandException: Unhandled exception executing command 'home' in plugin Homes v1"},
			[]string{"command_exception Homes 1"},
		},
		"memory": {[]string{errorHeader + "Encountered an unexpected exception", "java.lang.OutOfMemoryError: Java heap space"}, []string{"out_of_memory  1"}},
		"crash":  {[]string{errorHeader + "Encountered an unexpected exception", boom, serverFrame}, []string{"crash  1"}},
		"crash and its report": {
			[]string{errorHeader + "Encountered an unexpected exception", boom, serverFrame, errorHeader + "This crash report has been saved to: crash.txt"},
			[]string{"crash  1"},
		},
		"port taken":             {[]string{warnHeader + "**** FAILED TO BIND TO PORT!"}, []string{"crash  1"}},
		"memory is no one's":     {[]string{errorHeader + "oops", "java.lang.OutOfMemoryError: Java heap space", homesFrame}, []string{"out_of_memory  1"}},
		"server's jar":           {[]string{errorHeader + "oops", boom, "\tat abc.a(SourceFile:1) ~[minecraft_server.jar:?]"}, []string{"other  1"}},
		"frames left out":        {[]string{warnHeader + "[Homes] Task #7 for Homes v1 generated an exception", boom}, []string{"task_exception Homes 1"}},
		"only the name of it":    {[]string{warnHeader + "[Homes] No storage: [SQLException]: locked"}, []string{"other Homes 1"}},
		"warning about a class":  {[]string{warnHeader + "org.example.Homes: slow"}, nil},
		"region's task":          {[]string{warnHeader + "Entity task for Homes v1 generated an exception", boom, serverFrame}, []string{"task_exception Homes 1"}},
		"region's crash":         {[]string{errorHeader + "[io.papermc.paper.threadedregions.TickRegionScheduler] Region #4 centered at chunk [1, 2] in world 'w' failed to tick:", boom}, []string{"crash  1"}},
		"nag":                    {[]string{errorHeader + "Nag author(s): '[A]' of 'Homes v1' about the following: tasks are left"}, []string{"other Homes 1"}},
		"bad descriptor":         {[]string{errorHeader + "[DirectoryProviderSource] Error loading plugin: Directory 'plugins/Homes-1.2.jar' failed to load!"}, []string{"other Homes 1"}},
		"platform in jar's name": {[]string{errorHeader + "Could not load 'plugins\\homes-bukkit-1.2.jar' in folder 'plugins'"}, []string{"other homes 1"}},
		"remapper": {
			[]string{
				errorHeader + "[PluginRemapper] Encountered exception remapping plugins", "java.lang.RuntimeException: Failed to remap plugin jar 'plugins/Homes-2.jar'",
				"Caused by: java.lang.IllegalArgumentException: Unsupported class file major version 69", "\tat org.objectweb.asm.ClassReader.<init>(ClassReader.java:1) ~[asm-9.7.jar:9.7]",
			},
			[]string{"unsupported_class_version Homes 1"},
		},
		"generator":       {[]string{errorHeader + "Could not set generator for default world 'w': Plugin 'Hills v1' is not enabled yet"}, []string{"other Hills 1"}},
		"past its logger": {[]string{infoHeader + "[Homes] Enabling Homes v1", errorHeader + "&eHomes has no folder"}, []string{"other Homes 1"}},
		"listed plugin": {
			[]string{
				infoHeader + "[PluginInitializerManager] Bukkit plugins (2):", " - Homes (1.0 (beta)), HomesMap (2)",
				errorHeader + "Could not load plugin 'homes-map-2.jar' in folder 'plugins'",
			},
			[]string{"other HomesMap 1"},
		},
		"add-on is not its host": {
			[]string{infoHeader + "[Homes] Enabling Homes v1", errorHeader + "Could not load plugin 'homes-map.jar' in folder 'plugins'"},
			[]string{"other homes-map 1"},
		},
		"frame without a jar": {
			[]string{infoHeader + "[Homes] Loading Homes v1", errorHeader + "oops", boom, "\tat com.example.homes.Store.load(Store.java:1) ~[?:?]"},
			[]string{"other Homes 1"},
		},
		"another's file": {
			[]string{infoHeader + "[Shop] Enabling Shop v1", errorHeader + "Cannot load plugins/Shop/items.yml", boom, homesFrame},
			[]string{"other Shop 1"},
		},
		"numbered names": {
			[]string{errorHeader + "Could not pass event E to Homes2 v1", errorHeader + "Could not pass event E to Homes3 v1"},
			[]string{"event_exception Homes2 1", "event_exception Homes3 1"},
		},
		"announced, then printed": {
			[]string{errorHeader + "[Homes] Could not load:", warnHeader + boom, warnHeader + homesFrame},
			[]string{"other Homes 1"},
		},
		"printed, then unrelated": {[]string{errorHeader + boom, errorHeader + "no disk"}, []string{"other  1", "other  1"}},
		"notice in a box": {
			[]string{errorHeader + "[Homes] ########", errorHeader + "[Homes] ## do not ##", errorHeader + "[Homes] ## reload ##", errorHeader + "[Homes] ########"},
			[]string{"other Homes 1"},
		},
		"Skript's report": {
			slices.Repeat([]string{
				errorHeader + "#!#! ", errorHeader + scriptTitle, errorHeader + "#!#! Sorry.", errorHeader + "#!#! Caused by: " + boom,
				errorHeader + "#!#!     at a.B.c(B.java:1)", errorHeader + "#!#! End of Error.",
			}, 2),
			[]string{"other Skript 2"},
		},
		"watchdog on the console": {
			[]string{
				"[12:00:00 ERROR]: The server has stopped responding! This is (probably) not a Paper bug.",
				"[12:00:00 ERROR]: If you see a plugin below, report it", "[12:00:00 ERROR]: Purpur version: 1",
				"[12:00:00 ERROR]: [ChunkTaskScheduler] Chunk wait task info below: ", "[12:00:00 ERROR]: Current Thread: Server thread",
				"[12:00:00 ERROR]:     homes.jar//com.example.Homes.load(Homes.java:12)",
			},
			[]string{"watchdog homes 1"},
		},
		"failure while the watchdog stops the server": {
			[]string{dumpHeader + "The server has stopped responding!", dumpHeader + "Ticking entity: pig", dumpHeader + "Error occurred while disabling Homes v1", boom},
			[]string{"watchdog  1", "disable_failed Homes 1"},
		},
		"watchdog": {
			slices.Repeat([]string{
				dumpHeader + "--- DO NOT REPORT THIS TO PAPER ---",
				dumpHeader + "The server has not responded for 10 seconds! Creating thread dump",
				dumpHeader + "Current Thread: Server thread",
				dumpHeader + "\tStack:",
				dumpHeader + "\t\tjava.base@25/java.lang.Thread.sleep(Native Method)",
				dumpHeader + "\t\thomes.jar//com.example.Homes.load(Homes.java:12)",
				dumpHeader + "------------------------------",
			}, 2),
			[]string{"watchdog homes 2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(c.want, summary(scan(c.log...))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestSignatureSurvivesAnotherRunAndVersion(t *testing.T) {
	signature := func(version, player, problem string, n int) string {
		return scan(
			infoHeader+player+" joined the game",
			errorHeader+"Could not pass event PlayerJoinEvent to Homes v"+version,
			fmt.Sprintf("java.lang.IllegalStateException: home %d of %s is %s", n, player, problem),
			fmt.Sprintf("\tat homes-%s.jar/com.example.Homes.lambda$load$%d(Homes.java:%[2]d) ~[?:?]", version, n),
		).Findings()[0].Signature
	}
	first := signature("1.0", "Alex", "gone", 1)
	if other := signature("2.0-SNAPSHOT", "Steve_9", "gone", 250); other != first {
		t.Errorf("one fault has the signatures %s and %s", first, other)
	}
	if signature("1.0", "Alex", "locked", 1) == first {
		t.Error("two faults share a signature")
	}
}

func TestOldTraceDoesNotHideANewOne(t *testing.T) {
	old := slices.Repeat([]string{warnHeader + "sync failed", "java.io.IOException: refused", homesFrame}, 10_000)
	s := write(scan(old...), enableFailure...)
	if diff := cmp.Diff([]string{"other homes 10000", "enable_failed Homes 1"}, summary(s)); diff != "" {
		t.Error(diff)
	}
}

func TestQuietLogHasAnEmptyList(t *testing.T) {
	if got := new(Scanner).Findings(); got == nil || len(got) > 0 {
		t.Errorf("findings = %#v", got)
	}
}

func TestSignaturesBeyondTheLimitAreCountedTogether(t *testing.T) {
	var s Scanner
	for i := range maxSignatures + 20 {
		write(&s, errorHeader+"fault "+strings.Repeat("x", i+1))
	}
	got := write(&s, errorHeader+"fault x").Findings()
	last := got[len(got)-1]
	if len(got) != maxSignatures+1 || last.Signature != OverflowSignature || last.Count != 20 || got[0].Count != 2 {
		t.Errorf("%d findings, from %+v to %+v", len(got), got[0], last)
	}
}

func TestNoiseBeyondTheLimitDoesNotHideAFailure(t *testing.T) {
	var s Scanner
	for i := range 2 * maxSignatures {
		write(&s, errorHeader+"[Shop] fault "+strings.Repeat("x", i+1))
	}
	if got := summary(write(&s, enableFailure...)); got[len(got)-1] != "enable_failed Homes 1" {
		t.Errorf("the last finding is %q", got[len(got)-1])
	}
}

func TestRootCauseSurvivesAVeryLongTrace(t *testing.T) {
	log := slices.Concat(enableFailure[:4], slices.Repeat([]string{serverFrame}, 3000), enableFailure[4:])
	if diff := cmp.Diff(scan(enableFailure...).Findings(), scan(log...).Findings()); diff != "" {
		t.Error(diff)
	}
}

func TestEndingTellsACrashFromAStopAndAKill(t *testing.T) {
	const noise, stop = errorHeader + "[Homes] no database", infoHeader + "Stopping server"
	for want, log := range map[string][]string{
		"stopped []":                    {noise, stop},
		"cut_off [other]":               {noise},
		"crashed [crash other]":         {errorHeader + "Encountered an unexpected exception", stop, noise},
		"crashed [out_of_memory other]": {noise, errorHeader + "Encountered an unexpected exception", "java.lang.OutOfMemoryError", stop},
		"crashed [watchdog]":            {dumpHeader + "The server has stopped responding!", stop},
		"cut_off [watchdog]":            {dumpHeader + "The server has not responded for 10 seconds!"},
	} {
		run, kinds := scan(log...).Ended(), []finding.Kind{}
		for _, f := range run.Findings {
			kinds = append(kinds, f.Kind)
		}
		if got := fmt.Sprint(run.Ending, " ", kinds); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	heap := func() int64 {
		var m runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&m)
		return int64(m.HeapAlloc)
	}
	before := heap()
	var s Scanner
	for i := range 200_000 {
		write(&s, fmt.Sprintf("%sp%d joined the game", infoHeader, i), fmt.Sprintf("%s[P%d] Enabling P%[2]d v1", infoHeader, i))
	}
	write(&s, errorHeader+"deep")
	for range 100_000 {
		write(&s, "Caused by: a.B: c", homesFrame)
	}
	endless := []byte(strings.Repeat("x", 1<<20))
	for range 64 {
		_, _ = s.Write(endless)
	}
	if grown := heap() - before; grown > 8<<20 {
		t.Errorf("the scanner holds %d bytes", grown)
	}
	runtime.KeepAlive(&s)
}

func TestOrdinaryLinesAllocateNothing(t *testing.T) {
	var s Scanner
	text := []byte(infoHeader + "[Homes] Loaded 12 homes\n" + infoHeader + "Preparing spawn area: 4%\n")
	if n := testing.AllocsPerRun(100, func() { _, _ = s.Write(text) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzScanner holds that findings are small and inert, and that neither the
// size of the writes nor looking between them changes the outcome.
func FuzzScanner(f *testing.F) {
	f.Add(strings.Join(enableFailure, "\n")+"\n", uint8(0))
	f.Add(strings.Join(logOf(infoHeader, stopOf(plugin.Server{})), "\r\n")+"\r\n", uint8(6))
	f.Add(errorHeader+"\x1b]0;x\a\u202e\xff"+strings.Repeat("é ", maxLine)+"\n", uint8(200))
	f.Fuzz(func(t *testing.T, log string, size uint8) {
		var whole, pieces Scanner
		_, _ = io.WriteString(&whole, log)
		for piece := range slices.Chunk([]byte(log), int(size)+1) {
			_, _ = pieces.Write(piece)
			pieces.Findings()
		}
		if diff := cmp.Diff(whole.Findings(), pieces.Findings()); diff != "" || whole.Shutdown() != pieces.Shutdown() {
			t.Errorf("written in pieces, the log reads differently:\n%s", diff)
		}
		assertSafe(t, whole.Findings())
	})
}

func assertSafe(t *testing.T, findings []finding.Finding) {
	t.Helper()
	for _, found := range findings {
		text := found.Plugin + found.Message + found.Cause + strings.Join(found.Trace, "") + found.FirstSeen + found.LastSeen
		if len(text) > 1024 || text != inert.Line(text) || found.Trace == nil || found.Count < 1 {
			t.Errorf("unsafe finding %#v", found)
		}
	}
}
