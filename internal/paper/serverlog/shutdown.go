package serverlog

import "regexp"

// Shutdown is what a log proves about the server's stop. The stop was clean, as
// far as the log can tell, only if Saved is true and Trouble is empty.
type Shutdown struct {
	// Began says that the server started to stop.
	Began bool
	// Saved says that it then saved the players and each world that it began
	// to save, and finished any wait for its region files.
	Saved bool
	// Trouble is a fixed phrase for the first crash or failure to save in the
	// whole run. It is empty if there was none.
	Trouble string
}

// stopMarkers are printed in this order by every supported version of Paper.
var stopMarkers = []string{"Stopping server", "Saving players", "Saving worlds"}

var (
	worldSaving = regexp.MustCompile(`^Saving chunks for level '.*'/\S+$`)
	worldSaved  = regexp.MustCompile(`^Saved \d+ block chunks, \d+ entity chunks, \d+ poi chunks in world '.*' in [\d.,]+s$`)

	// badSign captures the phrase that is reported.
	badSign = regexp.MustCompile(`^(?:(?:Worker|I/O) pool )?(` +
		`Failed to save chunk|Failed to halt|did not shut down in time|Exception stopping the server|` +
		`Encountered an unexpected exception|This crash report has been saved|The server has stopped responding|` +
		`Failed to start the minecraft server|\*\*\*\* FAILED TO BIND TO PORT)`)
)

// A shutdownWatch follows the server through its stop.
type shutdownWatch struct {
	markers     int // how many of stopMarkers have been seen
	worldsBegun int
	worldsSaved int
	flushing    bool
	trouble     string
}

func (w *shutdownWatch) observe(l line) {
	if l.level != routine {
		if w.trouble == "" && isServerLogger(string(l.logger)) {
			if match := badSign.FindSubmatch(l.message); match != nil {
				w.trouble = string(match[1])
			}
		}
		return
	}
	if len(l.thread) > 0 && string(l.thread) != "Server thread" {
		return
	}

	unprefixed := len(l.logger) == 0
	switch {
	case w.markers < len(stopMarkers):
		if unprefixed && string(l.message) == stopMarkers[w.markers] {
			w.markers++
		}
	case unprefixed && worldSaving.Match(l.message):
		w.worldsBegun++
	case string(l.logger) == "ChunkHolderManager" && worldSaved.Match(l.message):
		w.worldsSaved = min(w.worldsSaved+1, w.worldsBegun)
	case unprefixed && string(l.message) == "Waiting for all RegionFile I/O tasks to complete...":
		w.flushing = true
	case unprefixed && string(l.message) == "All RegionFile I/O tasks to complete":
		w.flushing = false
	}
}

func (w *shutdownWatch) result() Shutdown {
	return Shutdown{
		Began:   w.markers > 0,
		Saved:   w.worldsBegun > 0 && w.worldsSaved == w.worldsBegun && !w.flushing,
		Trouble: w.trouble,
	}
}
