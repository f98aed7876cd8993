package serverlog

import (
	"bytes"
	"regexp"
	"slices"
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
	causeLabel       = "Caused by: "
	suppressedLabel  = "Suppressed: "
	portTaken        = "**** FAILED TO BIND TO PORT"
)

// yamlMark matches the line in which the YAML parser says where a file is wrong.
var yamlMark = regexp.MustCompile(`^in '[^']*', (line \d+, column \d+)`)

// An entry is a warning or an error with the stack trace that follows it.
// Other lines that follow are not kept: they quote settings, queries and chat.
type entry struct {
	time, thread    string
	level           level
	form            form
	logger, message string

	chain      []exception // each caused by the next
	suppressed bool        // within a suppressed exception, which is no cause
	threads    int         // how many threads of a dump have begun
	complete   bool        // whether the rest is about something else
}

// An exception has no class if its type leaves that out, or if it is a thread's stack.
type exception struct {
	class, message string
	// place is where in a settings file the trouble is.
	place  string
	frames []frame
}

func (x exception) String() string {
	if x.class == "" || x.message == "" {
		return x.class + x.message
	}
	return x.class + ": " + x.message
}

func newEntry(l line, f form) *entry {
	e := &entry{time: string(l.time), thread: string(l.thread), level: l.level, form: f, logger: string(l.logger), message: string(l.message)}
	switch f {
	case script:
		e.logger, e.message = "Skript", "Severe error"
	case boxed:
		e.message = unboxed(e.message)
	default:
		e.addException(e.message)
	}
	return e
}

func (e *entry) clone() *entry {
	c := *e
	c.chain = slices.Clone(e.chain)
	return &c
}

func unboxed(text string) string {
	mark, _, _ := strings.Cut(text, " ")
	return strings.Trim(text, mark+" ")
}

// opensCrash reports whether text, which has no header, begins a crash report
// or the JVM's account of a failure that it could not log.
func opensCrash(text []byte) bool {
	return hasPrefix(text, crashReportTitle, uncaughtPrefix, "Exception: java.lang.OutOfMemoryError",
		"Error occurred during initialization of VM", "Error: LinkageError occurred", "# A fatal error has been detected",
		"# There is insufficient memory")
}

// opensException reports whether text is the first line of a Java exception.
func opensException(text []byte) bool {
	return hasPrefix(text, uncaughtPrefix) || classLength(text) > 0
}

// classLength returns the length of the full name of a class with which text
// starts, if a colon or nothing follows it, and otherwise 0.
func classLength[T string | []byte](text T) int {
	simple := 0 // where the last part of the name starts
	end := 0
	for ; end < len(text) && text[end] != ':'; end++ {
		switch c := text[end]; {
		case c == '.' && end > simple:
			simple = end + 1
		case !isAlphanumeric(c) && c != '_' && c != '$', isDigit(c) && end == simple:
			return 0
		}
	}
	if simple == 0 || simple == end || text[simple] < 'A' || text[simple] > 'Z' {
		return 0
	}
	return end
}

func parseException(text string) (exception, bool) {
	if rest, uncaught := strings.CutPrefix(text, uncaughtPrefix); uncaught {
		_, text, _ = strings.Cut(rest, `" `)
	}
	n := classLength(text)
	return exception{class: text[:n], message: strings.TrimPrefix(strings.TrimPrefix(text[n:], ":"), " ")}, n > 0
}

// isAlarming reports whether a warning with this message is a fault even if no
// trace follows. Some plugins catch an exception and give only its name.
func isAlarming(message []byte) bool {
	_, after, named := bytes.Cut(message, []byte("Exception"))
	return named && hasPrefix(after, ": ", "]") || hasPrefix(message, portTaken)
}

// root returns the exception that caused all the others, if there is any.
func (e *entry) root() exception {
	if len(e.chain) == 0 {
		return exception{}
	}
	return e.chain[len(e.chain)-1]
}

// trace returns the frames to show: the root cause's and, if none of those is a
// plugin's, the nearest that are. Java leaves out of a cause the frames that it
// shares with the exception it caused.
func (e *entry) trace() []frame {
	frames := slices.Clone(e.root().frames)
	for i := len(e.chain) - 2; i >= 0 && !slices.ContainsFunc(frames, func(f frame) bool { return !f.isPlatform() }); i-- {
		frames = append(frames, slices.DeleteFunc(slices.Clone(e.chain[i].frames), frame.isPlatform)...)
	}
	return frames[:min(len(frames), maxTraceLines)]
}

// hasException is true also without frames: the JVM leaves them out of an
// exception that it has thrown often.
func (e *entry) hasException() bool {
	return slices.ContainsFunc(e.chain, func(x exception) bool {
		return len(x.frames) > 0 || strings.HasSuffix(x.class, "Exception") || strings.HasSuffix(x.class, "Error")
	})
}

func (e *entry) isFault() bool {
	message := []byte(e.message)
	return e.hasException() || e.level == severe && hasWords(message) || isAlarming(message)
}

// isPrinted reports whether the entry's own message is an exception, as it is
// when a plugin calls printStackTrace.
func (e *entry) isPrinted() bool {
	_, ok := parseException(e.message)
	return ok
}

// extend adds the next line to e.
func (e *entry) extend(raw string) {
	if e.complete {
		return
	}
	if e.form == script {
		raw = strings.TrimPrefix(raw, scriptMark+" ")
	}
	text := strings.TrimSpace(raw)
	if f, ok := parseFrame(text); ok {
		e.addFrame(f)
		return
	}
	label, rest, _ := strings.Cut(text, ": ")
	switch {
	case hasPrefix(text, causeLabel):
		e.suppressed = e.suppressed && hasPrefix(raw, "\t", " ")
		if !e.addException(rest) {
			e.add(exception{message: rest})
		}
	case hasPrefix(text, suppressedLabel):
		e.suppressed = true
	case label == threadHeading:
		e.threads++
		if e.complete = e.threads > 1; !e.complete { // The first is the one that hangs.
			e.chain = nil
		}
	case label == "Description" && e.message == crashReportTitle:
		e.message = "Crash report: " + rest
	case label == "Current trigger" && e.form == script:
		e.message += " in " + strings.Trim(rest[strings.LastIndexByte(rest, '(')+1:], ")")
	case hasPrefix(text, "A detailed walkthrough of the error", "Cause of unexpected exception was"):
		e.complete = true
	case e.form == boxed && isBoxed([]byte(text)):
		if len(e.message) < maxLine {
			e.message = strings.TrimSpace(e.message + " " + unboxed(text))
		}
	case len(e.chain) == 0:
		e.addException(text)
	case hasPrefix(text, "in '"):
		// Of two marks, the first is only where the enclosing block began.
		if mark := yamlMark.FindStringSubmatch(text); mark != nil {
			e.chain[len(e.chain)-1].place = mark[1]
		}
	}
}

// addException reports whether text is an exception.
func (e *entry) addException(text string) bool {
	x, ok := parseException(text)
	if ok {
		e.add(x)
	}
	return ok
}

func (e *entry) add(x exception) {
	if !e.suppressed {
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
