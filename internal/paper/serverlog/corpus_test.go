package serverlog

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gar/internal/plugin"
)

// A reading is a finding as "kind plugin count", and part of its root cause.
type reading struct{ summary, cause string }

// realLogs holds what each log of the corpus shows.
var realLogs = map[string][]reading{
	"craftbukkit-plugin-event": {
		{"other LockettePro 1", ""},
		{"event_exception TrollBoss 2", "NullPointerException"},
		{"event_exception TrollBoss 2", "NullPointerException"},
	},
	"paper-ambiguous-plugin-name-1-13-2": {
		{"duplicate_plugin Multiverse-Core 1", ""},
		{"duplicate_plugin WorldEdit 1", ""},
	},
	"paper-ambiguous-plugin-name-1-21-1":         {{"duplicate_plugin WorldEdit 1", ""}},
	"paper-exception-in-server-tick-loop-1-20-4": {{"crash  1", "not allowed here (line 128, column 25)"}},
	"paper-metaspace":                            {{"out_of_memory  1", "OutOfMemoryError: Metaspace"}},
	"paper-multiple-dependencies-1-18-2":         {{"missing_dependency Mclogs 1", "[example2, example1]"}},
	"paper-multiple-dependencies-1-20-4":         {{"missing_dependency Mclogs 1", "[example1, example2]"}},
	"paper-plugin-api-version-too-low-1-21-1":    {{"unsupported_api_version Mclogs 1", "1.20 is lower"}},
	"paper-plugin-dependency-1-18-2-duplicate":   {{"missing_dependency ViaBackwards 2", "[ViaVersion]"}},
	"paper-plugin-dependency-1-18-2":             {{"missing_dependency ViaBackwards 1", "[ViaVersion]"}},
	"paper-plugin-dependency-1-21-1":             {{"missing_dependency WorldGuard 1", "[WorldEdit]"}},
	"paper-plugin-dependency-1161":               {{"missing_dependency LuckPermsChat 1", "dependency LuckPerms."}},
	"paper-plugin-disabling": {
		{"enable_failed SuperLobbyPlus 1", "PlaceholderAPI"},
		{"disable_failed SuperLobbyPlus 1", "IllegalPluginAccessException: Plugin attempted"},
	},
	"paper-plugin-unsupported-class-version-1-16-5": {{"unsupported_class_version Slimefun4 1", "class file version 60.0"}},
	"paper-plugin-unsupported-class-version-1-21-1": {{"unsupported_class_version Mclogs 1", "class file version 66.0"}},
	"paper-start-1-8-8":                             nil,
	"paper-start-1132":                              nil,
	"paper-unsupported-api-version-1-18-2":          {{"unsupported_api_version AuctionHouse 1", "API version 1.19"}},
	"paper-unsupported-api-version-1-21-1":          {{"unsupported_api_version Mclogs 1", "API version 1.25"}},
	"paper-version-downgrade": {
		{"other  1", "Server attempted to load chunk saved with newer version"},
		{"other  7", "ThreadDeath"},
		{"other  2", "ThreadDeath"},
		{"other  1", "ThreadDeath"},
	},
	"spigot-authme-shutdown": {
		{"missing_dependency AnvilLogin 1", "Languagy"},
		{"other AuthMe 1", ""},
		{"other AuthMe 1", ""},
		{"other AuthMe 1", ""},
	},
	"spigot-command-exception": {
		{"command_exception BuildMoney 1", "plugin is disabled"},
		{"command_exception BuildMoney 1", "plugin is disabled"},
	},
	"spigot-exception-ticking-world-1-21-4": {{"crash  1", "NullPointerException: Cannot invoke"}},
	"spigot-plugin-enabling":                {{"enable_failed Multiverse-Portals 1", "ClassNotFoundException: com.sk89q.worldedit.bukkit.WorldEditAPI"}},
	"spigot-start-26-1":                     nil,
}

// realCleanStops are the logs in which Paper 1.21.1 stops and saves.
var realCleanStops = []string{
	"paper-plugin-api-version-too-low-1-21-1",
	"paper-plugin-dependency-1-21-1",
	"paper-plugin-unsupported-class-version-1-21-1",
	"paper-unsupported-api-version-1-21-1",
}

func TestRealLogsAreReadCorrectly(t *testing.T) {
	corpus := os.Getenv("GAR_CORPUS")
	if corpus == "" {
		t.Skip("GAR_CORPUS is not set")
	}
	if files, _ := filepath.Glob(filepath.Join(corpus, "logs", "*")); len(files) != len(realLogs) {
		t.Errorf("the corpus has %d logs, and %d are pinned", len(files), len(realLogs))
	}
	for name, want := range realLogs {
		t.Run(name, func(t *testing.T) {
			log, err := os.ReadFile(filepath.Join(corpus, "logs", name+".log"))
			if err != nil {
				t.Fatal(err)
			}
			s := readSaved(t, string(log))
			if len(s.Findings()) != len(want) {
				t.Fatalf("findings = %q", summary(s))
			}
			for i, f := range s.Findings() {
				if got := summary(s)[i]; got != want[i].summary || !strings.Contains(f.Cause, want[i].cause) || (f.Cause == "") != (want[i].cause == "") {
					t.Errorf("%q, caused by %q; want %q", got, f.Cause, want[i])
				}
			}
			if got := s.Shutdown(); got.Trouble != "" {
				t.Errorf("shutdown = %+v", got)
			}
			server, lines := plugin.Server{MinecraftVersion: "1.21.1"}, strings.Split(strings.TrimSpace(string(log)), "\n")
			if got := provesStop(server, lines); got != slices.Contains(realCleanStops, name) {
				t.Errorf("clean = %v", got)
			}
			for cut := max(len(lines)-25, 0); cut < len(lines); cut++ {
				if provesStop(server, lines[:cut]) {
					t.Errorf("clean when cut after line %d", cut)
				}
			}
		})
	}
}
