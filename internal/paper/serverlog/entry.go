package serverlog

import (
	"regexp"
	"strings"
)

const (
	maxCauses = 8
	// Of each exception, the top frames are kept, and then only plugins' frames.
	topFrames = 2
	maxFrames = 16

	crashReportTitle = "---- Minecraft Crash Report ----"
	uncaughtPrefix   = `Exception in thread "`
	threadHeading    = "Current Thread"
)

// exceptionLine matches the first line of a Java exception.
var exceptionLine = regexp.MustCompile(`^(?:Exception in thread "[^"]*" )?((?:[a-zA-Z_][\w$]*\.)+[A-Z][\w$]*)(?:: ?(.*))?$`)

// elidedFrames matches the line that stands for frames already shown.
var elidedFrames = regexp.MustCompile(`^\.\.\. \d+ more$`)

// An entry is a warning or an error with the stack trace that follows it.
// Other lines that follow are not kept: they quote settings, queries and chat.
type entry struct {
	time, thread    string
	level           level
	logger, message string

	chain      []exception // each caused by the next
	suppressed bool        // within a suppressed exception, which is no cause
	threads    int         // how many threads of a dump have begun
	complete   bool        // whether the rest is about something else
}

type exception struct {
	class, message string
	frames         []frame
}

func (x exception) String() string {
	if x.message == "" {
		return x.class
	}
	return x.class + ": " + x.message
}

func newEntry(l line) *entry {
	e := &entry{
		time:    string(l.time),
		thread:  string(l.thread),
		level:   l.level,
		logger:  string(l.logger),
		message: string(l.message),
	}
	if x, ok := parseException(e.message); ok {
		e.chain = []exception{x}
	}
	return e
}

// opensCrash reports whether text, which has no header, begins a crash report
// or the JVM's account of a failure before logging was set up.
func opensCrash(text []byte) bool { return hasPrefix(text, crashReportTitle, uncaughtPrefix) }

func parseException(text string) (exception, bool) {
	match := exceptionLine.FindStringSubmatch(text)
	if match == nil {
		return exception{}, false
	}
	return exception{class: match[1], message: match[2]}, true
}

// root returns the exception that caused all the others, if there is any.
func (e *entry) root() exception {
	if len(e.chain) == 0 {
		return exception{}
	}
	return e.chain[len(e.chain)-1]
}

func (e *entry) hasTrace() bool { return len(e.chain) > 0 && len(e.chain[0].frames) > 0 }

func (e *entry) isFault() bool { return e.level == severe || e.hasTrace() }

// isPrinted reports whether the entry's own message is an exception, as it is
// when a plugin calls printStackTrace.
func (e *entry) isPrinted() bool { return exceptionLine.MatchString(e.message) }

// continuedBy reports whether l belongs to e although it has a header of its
// own, as each line of a printed stack trace or of a thread dump does.
func (e *entry) continuedBy(l line) bool {
	text := strings.TrimSpace(string(l.message))
	_, isFrame := parseFrame(text)
	switch {
	case l.level != e.level:
		return false
	case isFrame && hasPrefix(text, "at "), hasPrefix(text, "Caused by: ", "Suppressed: "), elidedFrames.MatchString(text):
		return true
	case l.isThreadDump():
		return watchdogHeadline.MatchString(e.message)
	}
	// The message of a printed exception can run over several lines.
	awaitsFrames := len(e.chain) > 0 && len(e.root().frames) == 0 && e.isPrinted()
	return awaitsFrames && string(l.time) == e.time &&
		string(l.thread) == e.thread && string(l.logger) == e.logger && !exceptionLine.MatchString(text)
}

// extend adds the next line to e.
func (e *entry) extend(raw string) {
	text := strings.TrimSpace(raw)
	f, isFrame := parseFrame(text)
	label, rest, _ := strings.Cut(text, ": ")
	switch {
	case e.complete:
	case isFrame:
		e.addFrame(f)
	case label == "Caused by":
		e.suppressed = e.suppressed && hasPrefix(raw, "\t", " ")
		e.addCause(rest)
	case label == "Suppressed":
		e.suppressed = true
	case label == threadHeading:
		e.threads++
		e.complete = e.threads > 1 // The first is the one that hangs.
	case label == "Description" && e.message == crashReportTitle:
		e.message = "Crash report: " + rest
	case hasPrefix(text, "A detailed walkthrough of the error"):
		e.complete = true
	case len(e.chain) == 0:
		e.addCause(text)
	}
}

func (e *entry) addCause(text string) {
	if x, ok := parseException(text); ok && !e.suppressed {
		e.chain = append(e.chain[:min(len(e.chain), maxCauses-1)], x)
	}
}

func (e *entry) addFrame(f frame) {
	if e.suppressed {
		return
	}
	if len(e.chain) == 0 {
		e.chain = []exception{{}}
	}
	x := &e.chain[len(e.chain)-1]
	if len(x.frames) < topFrames || len(x.frames) < maxFrames && !f.isPlatform() {
		x.frames = append(x.frames, f)
	}
}
