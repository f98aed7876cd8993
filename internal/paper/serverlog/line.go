package serverlog

import (
	"bytes"
	"slices"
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

// parse reads "[12:00:00] [thread/LEVEL]: [logger] message", or the console's
// "[12:00:00 LEVEL]: [logger] message", into a zero l. It does not allocate.
func (l *line) parse(text []byte) bool {
	const stamp = len("[12:00:00")
	if len(text) < stamp || text[0] != '[' || !isTime(text[1:stamp]) {
		return false
	}
	l.time = text[1:stamp]
	source, message, ok := cutHeader(text[stamp:])
	if !ok {
		return false
	}
	if hasPrefix(source, "] [") {
		slash := bytes.LastIndexByte(source, '/')
		if slash <= len("] [") || slash > len("] [12:00:00") && isTime(source[len("] ["):]) { // The first time is a panel's.
			return false
		}
		l.thread, source = source[len("] ["):slash], source[slash+1:]
	}
	switch string(unindented(source)) {
	case "INFO", "DEBUG", "TRACE":
		l.level = routine
	case "WARN", "WARNING":
		l.level = warning
	case "ERROR", "FATAL", "SEVERE":
		l.level = severe
	default:
		return false
	}

	l.message = message
	if len(message) > 0 && message[0] == '[' {
		if end := bytes.IndexByte(message, ']'); 1 < end && end < maxLogger && (end+1 == len(message) || message[end+1] == ' ') {
			// Paper marks what a plugin prints to standard error.
			l.logger, l.message = message[1:end], bytes.TrimPrefix(message[min(end+len("] "), len(message)):], []byte("[STDERR] "))
		}
	}
	return true
}

// cutHeader cuts text around the first "]:" that a space or the end follows.
func cutHeader(text []byte) (source, message []byte, ok bool) {
	for end := 0; ; {
		colon := bytes.IndexByte(text[end:], ':')
		if colon < 0 {
			return nil, nil, false
		}
		end += colon + 1
		if end > 1 && text[end-2] == ']' && (end == len(text) || text[end] == ' ') {
			return text[:end-2], text[min(end+1, len(text)):], true
		}
	}
}

func isTime(t []byte) bool {
	return t[2] == ':' && t[5] == ':' &&
		isDigit(t[0]) && isDigit(t[1]) && isDigit(t[3]) && isDigit(t[4]) && isDigit(t[6]) && isDigit(t[7])
}

// serverLoggers are the prefixes that Paper and its libraries give to lines of their own.
var serverLoggers = []string{
	"", "bootstrap", "STDERR", "STDOUT", "Minecraft", "Configurations", "PaperConfigurations", "ReobfServer",
	"ChunkHolderManager", "ChunkTaskScheduler", "NewChunkHolder", "TickThread", "TerminalConsole",
	"MoonriseCommon", "MoonriseRegionFileIO", "RegionFileIOThread", "EntityLookup", "GenericDataLoadTask", "ChunkLoadTask",
	"DirectoryProviderSource", "FileProviderSource", "LoadOrderTree", "ModernPluginLoadingStrategy", "LegacyPluginLoadingStrategy",
	"PluginInitializerManager", "PluginRemapper", "ServerPluginProviderStorage", "EntrypointUtil",
	"BootstrapProviderStorage", "SimpleProviderStorage", "SpigotLibraryLoader", "MavenLibraryResolver",
	"HikariPool", "HikariDataSource", "HikariConfig", "PoolBase",
}

func isServerLogger(logger string) bool {
	return slices.Contains(serverLoggers, logger) || isPlatformClass(logger)
}

// isWatchdogHeadline reports whether l says that the server hangs.
func (l *line) isWatchdogHeadline() bool {
	return hasPrefix(l.message, "The server has ", "Tick region ", "Global region ") && watchdogHeadline.Match(l.message)
}

// isThreadDump reports whether l is part of the report that the watchdog prints
// around its headline, one error to a line.
func (l *line) isThreadDump() bool {
	switch {
	case l.level != severe || l.isWatchdogHeadline():
		return false
	case len(l.logger) > 0:
		return bytes.HasSuffix(l.logger, []byte("ChunkTaskScheduler")) && hasPrefix(l.message, "Chunk wait", "Chunk holder")
	case string(l.thread) == "Paper Watchdog Thread", string(l.thread) == "Spigot Watchdog Thread":
		// That thread goes on to stop the server, and plugins can fail in that.
		return !hasPrefix(l.message, "Error ", "Could not ", "Failed ", "Exception ")
	}
	return hasPrefix(l.message, "\t", "  ", "--- DO NOT REPORT", "-----", threadHeading, "Server thread dump", "Entire Thread Dump")
}

// isDumpAdvice reports whether l may be among the watchdog's words before a dump.
func (l *line) isDumpAdvice() bool {
	_, rest, _ := bytes.Cut(l.message, []byte(" "))
	return hasPrefix(rest, "version: ") || bytes.HasSuffix(l.logger, []byte("ChunkTaskScheduler")) ||
		hasPrefix(l.message, "If you ", "Be sure to ", "Please report ", "During the run ", "This may be the cause", "near ", "Excessive velocity",
			"Ticking ", "Entity status", "Entity UUID", "Position: ", "Velocity: ", "Entity AABB", "Total packets")
}

// isTraceLine reports whether text is a line of a stack trace other than its first.
func isTraceLine(text []byte) bool {
	switch text = unindented(text); {
	case hasPrefix(text, "at "):
		open := bytes.IndexByte(text, '(')
		return open > 0 && bytes.IndexByte(text[:open], '.') > 0 && text[open-1] != ' '
	case hasPrefix(text, "... "):
		return bytes.HasSuffix(text, []byte(" more"))
	}
	return hasPrefix(text, causeLabel, suppressedLabel)
}
