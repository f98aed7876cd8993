package serverlog

import (
	"slices"
	"strings"
	"testing"
)

var cleanStop = []string{
	infoHeader + "Stopping server",
	infoHeader + "Saving players",
	infoHeader + "Saving worlds",
	infoHeader + "Saving chunks for level 'ServerLevel[world]'/minecraft:overworld",
	infoHeader + "[ChunkHolderManager] Saved 3 block chunks, 0 entity chunks, 0 poi chunks in world 'world' in 0.35s",
	infoHeader + "Waiting for all RegionFile I/O tasks to complete...",
	infoHeader + "All RegionFile I/O tasks to complete",
}

func TestSavedNeedsEveryMarkerInOrder(t *testing.T) {
	for name, c := range map[string]struct {
		log  []string
		want Shutdown
	}{
		"26.x":                 {cleanStop, Shutdown{Began: true, Saved: true}},
		"1.21.4":               {cleanStop[:5], Shutdown{Began: true, Saved: true}},
		"region wait cut":      {cleanStop[:6], Shutdown{Began: true}},
		"world cut":            {cleanStop[:4], Shutdown{Began: true}},
		"second world cut":     {slices.Concat(cleanStop[:5], cleanStop[3:4]), Shutdown{Began: true}},
		"no world":             {cleanStop[:3], Shutdown{Began: true}},
		"players not saved":    {slices.Concat(cleanStop[:1], cleanStop[2:]), Shutdown{Began: true}},
		"save before the stop": {slices.Concat(cleanStop[1:], cleanStop[:1]), Shutdown{Began: true}},
		"only the command":     {[]string{infoHeader + "Stopping the server"}, Shutdown{}},
		"console": {
			[]string{strings.ReplaceAll(strings.Join(cleanStop, "\n"), infoHeader, "[12:00:00 INFO]: ")},
			Shutdown{Began: true, Saved: true},
		},
	} {
		if got := scan(c.log...).Shutdown(); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestTroubleIsTheFirstBadSign(t *testing.T) {
	for line, want := range map[string]string{
		errorHeader + "[ChunkHolderManager] Failed to save chunk (1,2) in world 'world'": "Failed to save chunk",
		warnHeader + "[ChunkHolderManager] Failed to halt I/O tasks for world 'world'":   "Failed to halt",
		errorHeader + "[MoonriseCommon] I/O pool did not shut down in time!":             "did not shut down in time",
		errorHeader + "Encountered an unexpected exception":                              "Encountered an unexpected exception",
		dumpHeader + "The server has stopped responding! This is (probably) not":         "The server has stopped responding",
		warnHeader + "**** FAILED TO BIND TO PORT!":                                      "**** FAILED TO BIND TO PORT",
		dumpHeader + "The server has not responded for 10 seconds!":                      "Exception stopping the server",
	} {
		if got := scan(line, errorHeader+"Exception stopping the server").Shutdown().Trouble; got != want {
			t.Errorf("%s: trouble = %q, want %q", line, got, want)
		}
	}
}

func TestImitatedMarkersProveNothing(t *testing.T) {
	for _, disguise := range []string{
		infoHeader + "<Eve> ",
		infoHeader + "<Eve> \r" + infoHeader,
		infoHeader + "<Eve> \x1b[2K\x1b[G" + infoHeader,
		infoHeader + "[Not Secure] <Eve> ",
		infoHeader + "Eve issued server command: /say ",
		infoHeader + "[Homes] ",
		errorHeader + "[Homes] ",
		"[12:00:00] [Async Chat Thread - #1/INFO]: ",
		"[12:00:00] [Server thread/INFO]: x/ERROR]: ",
		"",
	} {
		for _, forged := range []int{0, 1, 2, 3, 4, 6} {
			log := slices.Clone(cleanStop)
			log[forged] = disguise + strings.TrimPrefix(log[forged], infoHeader)
			log = append(log, disguise+"Failed to save chunk")
			if got, want := scan(log...).Shutdown(), (Shutdown{Began: forged > 0}); got != want {
				t.Errorf("with %q: got %+v, want %+v", log[forged], got, want)
			}
		}
	}
}
