package verb

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gar/internal/fault"
)

// maxCommand bounds what is typed and what is built, in bytes.
const maxCommand = 2000

// denied are the commands that no catalogue or grant allows, in any namespace, by what they do.
var denied = map[string][]string{
	"changes who is an operator":           {"op", "deop"},
	"stops or reloads the server":          {"stop", "restart", "reload", "rl"},
	"runs other commands":                  {"execute", "function", "schedule", "return", "debug", "sudo", "esudo", "powertool", "epowertool", "pt", "ept"},
	"loads or unloads plugins and scripts": {"datapack", "plugman", "plugmanx", "plm", "pluginmanager", "serverutils", "su"},
}

// deniedPairs are the same, as subcommands.
var deniedPairs = map[[2]string]string{
	{"paper", "reload"}: "reload", {"spigot", "reload"}: "reload", {"purpur", "reload"}: "reload",
	{"cmi", "sudo"}: "sudo", {"cmi", "op"}: "op",
}

// chat are the commands whose arguments are only shown to players, and so may speak of anything.
var chat = []string{"say", "me", "tell", "msg", "w", "kick", "ban"}

var (
	// The game expands a selector wherever it is in a message, even within a word.
	selector = regexp.MustCompile(`@[aenprs]`)
	// Plugins that read MiniMessage make a link of this, which runs a command as whoever clicks it.
	clickable = regexp.MustCompile(`<click:|run_command`)
)

// neverAllowed is the hint of every hard denial.
const neverAllowed = "no grant or catalogue lifts this; only the owner can type it, with: garctl server console"

func deny(format string, args ...any) error {
	return fault.New(fault.ScopeDenied, format, args...).WithHint(neverAllowed)
}

// Permitted returns nil unless a line is one that an agent never gets to send.
// An error repeats none of the line's arguments.
func Permitted(line string) error {
	switch {
	case len(line) > maxCommand:
		return fault.New(fault.InvalidRequest, "a command is at most %d bytes", maxCommand)
	case !utf8.ValidString(line) || strings.ContainsFunc(line, unseen):
		return deny("a command is one line of UTF-8, with no line breaks, control or invisible characters")
	case strings.ContainsRune(line, '§'):
		return deny("a command has no section signs, which would restyle or hide its text")
	}
	line = strings.ToLower(line)
	words := strings.Fields(strings.TrimLeft(strings.TrimSpace(line), "/"))
	switch {
	case len(words) == 0:
		return fault.New(fault.InvalidRequest, "the command is empty").WithHint(seeVerbs)
	case selector.MatchString(line):
		return deny("a command has no selectors such as @a, which the game expands even within text")
	case clickable.MatchString(line):
		return deny("a command makes no link that runs another")
	case slices.Contains(chat, strings.TrimPrefix(words[0], vanilla)):
		return nil
	case strings.Contains(line, "garguard"):
		return deny("no command may touch GARGuard")
	case strings.Contains(line, "command_block"):
		return deny("a command block runs other commands")
	}
	names := []string{bare(words[0])}
	for i, word := range words[1:] {
		if strings.HasPrefix(word, "/") {
			names = append(names, bare(word))
		}
		names = append(names, deniedPairs[[2]string{bare(words[i]), word}])
	}
	for _, name := range names {
		for does, commands := range denied {
			if slices.Contains(commands, name) {
				return deny("%s %s, and is never run for an agent", name, does)
			}
		}
	}
	return nil
}

// bare returns a command's name without slashes or a namespace.
func bare(word string) string {
	return strings.TrimLeft(word[strings.LastIndexByte(word, ':')+1:], "/")
}

// unseen reports whether r breaks a line, or could make one read as another.
// The joiners are parts of emoji and of Persian and Indic words.
func unseen(r rune) bool {
	return r != '\u200c' && r != '\u200d' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}
