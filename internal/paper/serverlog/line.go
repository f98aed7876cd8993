package serverlog

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

type level int

const (
	routine level = iota // INFO and below
	warning
	severe // ERROR and FATAL
)

// A line is a line of the log that has a header. Its slices are only valid
// until the next line is read.
type line struct {
	time    []byte
	thread  []byte // empty on the console
	level   level
	logger  []byte // the prefix in brackets; empty for Minecraft's own lines
	message []byte
}

const maxLogger = 128

// colour matches terminal escape sequences and Minecraft's formatting codes.
var colour = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]|§[0-9a-fk-orxA-FK-ORX]`)

// tidy bounds text and removes what only serves a terminal. A long line is cut
// between words, since half of a secret or a name could not be recognised.
func tidy(text []byte) []byte {
	if len(text) > maxLine {
		text = text[:bytes.LastIndexByte(text[:maxLine], ' ')+1]
	}
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = colour.ReplaceAll(text, nil)
	}
	return bytes.TrimSuffix(text, []byte("\r"))
}

// parseLine reads "[12:00:00] [thread/LEVEL]: [logger] message", or the
// console's "[12:00:00 LEVEL]: [logger] message". It does not allocate.
func parseLine(text []byte) (l line, ok bool) {
	const stamp = len("[12:00:00")
	if len(text) < stamp || text[0] != '[' || !isTime(text[1:stamp]) {
		return line{}, false
	}
	l.time = text[1:stamp]
	source, message, ok := bytes.Cut(text[stamp:], []byte("]: "))
	if !ok {
		return line{}, false
	}
	name := bytes.TrimPrefix(source, []byte(" "))
	if source, ok := bytes.CutPrefix(source, []byte("] [")); ok {
		slash := bytes.LastIndexByte(source, '/')
		if slash <= 0 {
			return line{}, false
		}
		l.thread, name = source[:slash], source[slash+1:]
	}
	switch string(name) {
	case "INFO", "DEBUG", "TRACE":
		l.level = routine
	case "WARN":
		l.level = warning
	case "ERROR", "FATAL":
		l.level = severe
	default:
		return line{}, false
	}

	l.message = message
	if hasPrefix(message, "[") {
		if end := bytes.IndexByte(message, ']'); 1 < end && end < maxLogger && hasPrefix(message[end:], "] ") {
			l.logger, l.message = message[1:end], message[end+len("] "):]
		}
	}
	return l, true
}

func isTime(text []byte) bool {
	for i, c := range text {
		if colon := i%3 == 2; colon && c != ':' || !colon && (c < '0' || c > '9') {
			return false
		}
	}
	return true
}

// serverLoggers are the prefixes that Paper gives to lines of its own.
var serverLoggers = []string{
	"", "bootstrap", "STDERR", "STDOUT",
	"ChunkHolderManager", "ChunkTaskScheduler", "NewChunkHolder",
	"MoonriseCommon", "MoonriseRegionFileIO", "RegionFileIOThread",
	"DirectoryProviderSource", "FileProviderSource", "LoadOrderTree", "ModernPluginLoadingStrategy",
	"PluginInitializerManager", "PluginRemapper", "ServerPluginProviderStorage",
	"BootstrapProviderStorage", "SimpleProviderStorage", "SpigotLibraryLoader",
}

func isServerLogger(logger string) bool {
	return slices.Contains(serverLoggers, logger) || isPlatformClass(logger)
}

// isThreadDump reports whether l is part of the report that the watchdog prints
// around its headline, one error to a line.
func (l line) isThreadDump() bool {
	if l.level != severe || len(l.logger) > 0 || watchdogHeadline.Match(l.message) {
		return false
	}
	return string(l.thread) == "Paper Watchdog Thread" ||
		hasPrefix(l.message, "\t", "--- DO NOT REPORT", "-----", threadHeading, "Server thread dump", "Entire Thread Dump")
}

// hasPrefix reports whether text starts with any of the prefixes.
func hasPrefix[T string | []byte](text T, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

// isWord reports whether text is not empty and holds only ASCII letters, digits
// and the given punctuation.
func isWord(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r > 0x7f || !isAlphanumeric(byte(r)) && !strings.ContainsRune(punctuation, r)
	})
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
