package serverlog

import (
	"bytes"
	"hash/maphash"
)

// maxBody is how much of a record is held before it is parsed.
const maxBody = 64 << 10

// A form says which lines with a header of their own belong to a record.
type form int

const (
	single  form = iota
	printed      // an exception on standard error
	dump         // the watchdog's report
	crash        // the main loop's last words
	boxed        // a notice in a frame of punctuation
	script       // Skript's report, which marks every line
)

const (
	scriptMark  = "#!#!"
	scriptTitle = scriptMark + " [Skript] Severe Error:"
)

// A record is a warning or an error and the lines that belong to it, as they
// were written. A server in trouble writes the same one thousands of times, so
// it is parsed only if its key is new. Its buffers serve the next record too.
type record struct {
	open bool
	line // of its own bytes
	form form
	// awaitsFrames reports that its last line began an exception.
	awaitsFrames bool

	head, body []byte
	// key is its text without the numbers and the time.
	key []byte
	// long holds what has been parsed of a record that outgrew maxBody.
	long *entry
}

func (r *record) begin(l *line) {
	r.head = r.head[:0]
	keep := func(text []byte) []byte {
		r.head = append(r.head, text...)
		return r.head[len(r.head)-len(text):]
	}
	r.line = line{time: keep(l.time), thread: keep(l.thread), level: l.level, logger: keep(l.logger), message: keep(l.message)}
	r.open, r.form, r.body, r.key, r.long = true, formOf(l), r.body[:0], r.key[:0], nil
	r.awaitsFrames = r.form == printed
}

func formOf(l *line) form {
	switch {
	case l.isWatchdogHeadline():
		return dump
	case hasPrefix(l.message, "Encountered an unexpected exception"):
		return crash
	case hasPrefix(l.message, scriptTitle):
		return script
	case isBoxed(l.message) && !opensCrash(l.message):
		return boxed
	case opensException(l.message):
		return printed
	}
	return single
}

// isBoxed reports whether text stands between two equal marks, like "## this ##".
func isBoxed(text []byte) bool {
	if len(text) == 0 || isAlphanumeric(text[0]) {
		return false
	}
	mark, rest, _ := bytes.Cut(text, []byte(" "))
	return len(rest) > len(mark) && bytes.HasSuffix(rest, mark) && !hasWords(mark)
}

// continuedBy reports whether l belongs to r although it has a header of its own.
func (r *record) continuedBy(l *line, adjacent bool) bool {
	if !r.open || !bytes.Equal(l.thread, r.thread) {
		return false
	}
	sameLogger := bytes.Equal(l.logger, r.logger)
	switch {
	case isTraceLine(l.message):
		return l.level == r.level || r.form == printed
	case r.form == dump:
		return l.isThreadDump() || l.isDumpAdvice()
	case r.form == crash:
		return hasPrefix(l.message, "This crash report has been saved", "Cause of unexpected exception was")
	case r.form == script:
		return hasPrefix(l.message, scriptMark) && !hasPrefix(l.message, scriptTitle)
	case r.form == boxed:
		return adjacent && sameLogger && isBoxed(l.message)
	case r.form == single:
		// A plugin often announces an exception, and then prints it.
		return adjacent && len(r.body) == 0 && bytes.HasSuffix(r.message, []byte(":")) && opensException(l.message)
	}
	// The message of a printed exception can run over several lines.
	return r.awaitsFrames && sameLogger && l.level == r.level && bytes.Equal(l.time, r.time) && !opensException(l.message) &&
		(len(r.body) > 0 || len(l.message) == 0 || !isAlphanumeric(l.message[0]))
}

// join adds a line for which continuedBy holds.
func (r *record) join(l *line) {
	if r.form == single && opensException(l.message) {
		r.form = printed
	}
	r.add(l.message)
}

// add appends a line of text.
func (r *record) add(text []byte) {
	if len(r.body) > maxBody {
		r.long = r.parse()
		r.body, r.key = r.body[:0], r.key[:0]
	}
	r.body = append(append(r.body, text...), '\n')
	if hasPrefix(unindented(text), "at ") {
		r.key, r.awaitsFrames = append(r.key, text...), false
	} else {
		r.key = appendWithoutNumbers(r.key, text)
		r.awaitsFrames = r.awaitsFrames || hasPrefix(text, causeLabel)
	}
	r.key = append(r.key, '\n')
}

// mayBeFault is false for the warnings that are plainly no finding.
func (r *record) mayBeFault() bool {
	return r.open && (r.level == severe || len(r.body) > 0 || r.form == printed || isAlarming(r.message))
}

// hash is equal for records that differ only in their time and their numbers,
// and so have one signature. There is none for a long record.
func (r *record) hash() (sum uint64, ok bool) {
	ofBody := len(r.key)
	r.key = append(append(r.key, byte(r.level)), r.logger...)
	if hasPrefix(r.thread, chatThread) {
		r.key = append(r.key, '\n')
	}
	r.key = appendWithoutNumbers(append(r.key, '\n'), r.message)
	sum, r.key = maphash.Bytes(seed, r.key), r.key[:ofBody]
	return sum, r.long == nil
}

// parse returns r as an entry, and leaves r as it is.
func (r *record) parse() *entry {
	e := newEntry(r.line, r.form)
	if r.long != nil {
		e = r.long.clone()
	}
	for text := range bytes.Lines(r.body) {
		e.extend(string(text))
	}
	return e
}

// appendWithoutNumbers appends text with a mark in the place of each number,
// decimal or hexadecimal. A name with a digit in it, like Slimefun4, stays.
func appendWithoutNumbers(out, text []byte) []byte {
	kept := 0
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		start, end := i, i
		for start > kept && isHex(text[start-1]) {
			start--
		}
		for end < len(text) && isHex(text[end]) {
			end++
		}
		if start == 0 || !isAlphanumeric(text[start-1]) {
			out, kept = append(append(out, text[kept:start]...), '0'), end
		}
		i = end
	}
	return append(out, text[kept:]...)
}
