package serverlog

import (
	"regexp"

	"gar/internal/observe"
)

// stopMarkers are printed in this order by every supported version of Paper.
var stopMarkers = []string{"Stopping server", "Saving players", "Saving worlds"}

var (
	worldSaving = regexp.MustCompile(`^Saving chunks for level '.*'/\S+$`)
	worldSaved  = regexp.MustCompile(`^Saved \d+ block chunks, \d+ entity chunks, \d+ poi chunks in world '.*' in [\d.,]+s$`)

	// badSign captures the phrase that is reported.
	badSign = regexp.MustCompile(`^(?:(?:Worker|I/O) pool )?(` +
		`Failed to save (?:chunk|entity data|poi data|player data)|Failed to write chunk data|` +
		`Serialization task for chunk data failed|Exception when flushing regions|` +
		`Failed to halt|did not shut down in time|Exception stopping the server|` +
		`Encountered an unexpected exception|This crash report has been saved|The server has stopped responding|` +
		`Failed to start the minecraft server|\*\*\*\* FAILED TO BIND TO PORT)`)
	// badSignStarts spare most lines that pattern.
	badSignStarts = []string{"Worker", "I/O", "Failed", "Serialization", "Exception", "did not", "Encountered", "This crash", "The server", "****"}
)

// A shutdownWatch follows the server through its stop.
type shutdownWatch struct {
	saves       int // on command, before it
	markers     int // how many of stopMarkers have been seen
	worldsBegun int
	worldsSaved int
	flushed     observe.FlushLine
	trouble     string
	fatal       bool // whether the server has said that it cannot go on
}

func (w *shutdownWatch) observe(l *line) {
	if l.level != routine {
		w.noteTrouble(l)
		return
	}
	if len(l.thread) > 0 && string(l.thread) != "Server thread" {
		return
	}

	unprefixed := len(l.logger) == 0
	switch {
	case unprefixed && string(l.message) == "Saved the game":
		w.saves++
	case w.markers < len(stopMarkers):
		if unprefixed && string(l.message) == stopMarkers[w.markers] {
			w.markers++
		}
	case unprefixed && worldSaving.Match(l.message):
		w.worldsBegun++
		w.flushed = ""
	case string(l.logger) == "ChunkHolderManager" && worldSaved.Match(l.message):
		w.worldsSaved = min(w.worldsSaved+1, w.worldsBegun)
	case unprefixed && w.saved():
		switch said := observe.FlushLine(l.message); said {
		case observe.DimensionsSaved, observe.IOFlushed, observe.RegionFilesFlushed:
			w.flushed = said
		}
	}
}

func (w *shutdownWatch) noteTrouble(l *line) {
	if len(l.logger) == 0 && hasPrefix(l.message, "Encountered an unexpected exception", "The server has stopped responding") {
		w.fatal = true
	}
	if w.trouble != "" || !hasPrefix(l.message, badSignStarts...) || !isServerLogger(string(l.logger)) {
		return
	}
	if match := badSign.FindSubmatch(l.message); match != nil {
		w.trouble = string(match[1])
	}
}

func (w *shutdownWatch) saved() bool { return w.worldsBegun > 0 && w.worldsSaved == w.worldsBegun }

func (w *shutdownWatch) result() observe.Shutdown {
	return observe.Shutdown{Began: w.markers > 0, Saved: w.saved(), Flushed: w.flushed, Trouble: w.trouble}
}
