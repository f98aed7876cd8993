package serverlog

import (
	"regexp"
	"strings"
)

// A shape is a pattern of private text, and what takes its place.
type shape struct {
	// likely is a cheap test of the text in lower case. It holds wherever
	// pattern matches, and spares most text most patterns.
	likely      func(lower string) bool
	pattern     *regexp.Regexp
	replacement string
	// unless, if set, spares the matches that it matches in turn.
	unless *regexp.Regexp
}

func (s shape) except(pattern string) shape {
	s.unless = regexp.MustCompile(pattern)
	return s
}

func (s shape) replace(text string) string {
	var out []byte
	kept := 0
	for _, match := range s.pattern.FindAllStringSubmatchIndex(text, -1) {
		if s.unless == nil || !s.unless.MatchString(text[match[0]:match[1]]) {
			out = s.pattern.ExpandString(append(out, text[kept:match[0]]...), s.replacement, text, match)
			kept = match[1]
		}
	}
	return string(out) + text[kept:]
}

func newShape(likely func(string) bool, replacement, pattern string) shape {
	return shape{likely: likely, pattern: regexp.MustCompile(shapeTerms.Replace(pattern)), replacement: replacement}
}

var shapeTerms = strings.NewReplacer(
	"PLAYER", `[.*]?\w{1,32}`,
	"HEX", `[0-9a-fA-F]`,
)

func has(clues ...string) func(string) bool {
	return func(text string) bool { return containsAny(text, clues...) }
}

// hasRun returns a test for n bytes in a row that are among chars, at least
// marks of which are mark.
func hasRun(n int, chars string, mark byte, marks int) func(string) bool {
	var among [256]bool
	for _, c := range []byte(chars) {
		among[c] = true
	}
	return func(text string) bool {
		length, seen := 0, 0
		for i := range len(text) {
			if length++; text[i] == mark {
				seen++
			} else if !among[text[i]] {
				length, seen = 0, 0
			}
			if length >= n && seen >= marks {
				return true
			}
		}
		return false
	}
}

const (
	digits    = "0123456789"
	hexDigits = digits + "abcdef"
	wordBytes = digits + "abcdefghijklmnopqrstuvwxyz_-"
	// minOpaque is the length from which a run of characters may be a key.
	minOpaque = 32
)

// shapes apply in order. Where the end of a private value cannot be known, the
// rest of the line goes with it.
var shapes = []shape{
	// Chat and commands.
	newShape(has("> "), "${1}[chat]", `(^|\s)<PLAYER> .*`),
	newShape(has("chat", "said", "says", "whispered"), "$1 [chat]", `(?i)((?:^|[^\w.\[/\\-])(?:chat|said|says|whispered)\b[^:='"\]]{0,40})[:='"].*`),
	newShape(has("/"), "$1 [arguments]", `((?:^|[\s'"(:])/[a-zA-Z][\w:-]*) .*`),
	newShape(has("command", "executing", "tab-completer"), "$1 [arguments]", `(?i)(\b(?:command|executing|tab-completer for)(?:: ?['"]?| ['"])/?[\w:-]+) .*`),
	newShape(has("tab complete"), "$1 [arguments]", `(attempted to tab complete) .*`),

	// Secrets.
	newShape(has("://"), "[webhook]", `(?i)https?://\S*(?:webhook|hooks\.|/bot\d)\S*`),
	newShape(has("://"), "://"+hiddenSecret+"@", `://\S*@`),
	newShape(has("://"), "$1?"+hiddenSecret, `(://[^\s?]*)\?\S+`),
	newShape(has("passw", "passp", "pass:", "pass=", "pass ", `pass"`, "pass'", "pwd", "secret", "token", "credential", "authorization", "key"), "$1"+hiddenSecret,
		`(?i)((?:pass(?:word|wd|phrase)|\bpass|pwd|secret|token|credentials?|authorization|(?:api|access|auth|private|secret|licen[sc]e)[ _-]?key)["']?(?: *[:=] *| is ))(?:"[^"]*"|'[^']*'|(?:Bearer |Basic |Bot )?\S+)`),
	newShape(has("password ", "secret ", "token "), "$1"+hiddenSecret, `(?i)((?:password|secret|token) )(?:"[^"]*"|'[^']*'|[a-z]*\d\S*)`),
	newShape(has("bearer ", "--password "), "$1"+hiddenSecret, `(Bearer |--password )\S+`),
	newShape(has("eyj", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "xox", "sk-", "sk_", "akia"), hiddenSecret,
		`\beyJ[\w-]+\.[\w.-]+|\b(?:gh[pousr]_|github_pat_|xox[a-z]-|sk[-_]|AKIA)[\w-]{16,}`),
	newShape(hasRun(27, wordBytes, 0, 0), hiddenSecret, `[\w-]{23,}\.[\w-]{6,7}\.[\w-]{27,}`),

	// Identities and addresses.
	newShape(hasRun(32, hexDigits, '-', 0), "[uuid]", `HEX{8}(?:-HEX{4}){3}-HEX{12}|\bHEX{32}\b`),
	newShape(has("'@'"), "'"+hiddenSecret+"'@'"+hiddenAddress+"'", `'[^']*'@'[^']*'`),
	newShape(has("@"), "[email]", `[\w.+-]+@[a-zA-Z][\w-]*(?:\.[\w-]+)*\.[a-zA-Z]{2,}\b`),
	newShape(hasRun(7, digits, '.', 3), "${1}"+hiddenAddress, `([Vv]ersion |^|[^0-9v.]|\wv|\D\.)(?:[\w.-]+/)?\d{1,3}(?:\.\d{1,3}){2}\.\d+(?::\d+|[\w()+-]*\.jar)?`).
		except(`^[Vv]ersion [\d.]+$|\.jar$|^[^/\d]*0\.[1-9][\d.]*$|^[^/]*\.\d{4,}$`),
	// A provider's name for a player's address, which spells it with dashes.
	newShape(hasRun(7, digits, '-', 3), hiddenAddress, `\b(?:[a-z][a-z0-9]*-|[a-z])*\d{1,3}(?:-\d{1,3}){3}[a-z-]*(?:\.[a-z][\w-]*){2,}`).except(`\.gz$`),
	newShape(hasRun(3, hexDigits, ':', 2), hiddenAddress, `(?:HEX{1,4}(?::HEX{1,4}){7}|\b(?:HEX{1,4}:)+:(?:HEX{1,4}(?::HEX{1,4})*\b|\B)|\B::HEX{1,4}(?::HEX{1,4})*\b)(?:%\w+)?(?::\d+)?`),

	// Machines that are the owner's own. The name of a public service stays,
	// since the owner may have to allow it.
	newShape(has("://"), "$1"+hiddenAddress, `(?i)((?:jdbc:[\w:]+|mysql|mariadb|postgres(?:ql)?|mongodb(?:\+srv)?|rediss?|amqps?)://(?:\[secret\]@)?)[\w.,:-]+`),
	newShape(has(".lan", ".local", ".internal", ".home", ".corp", ".intranet", ".ts.net"), hiddenAddress+"$1",
		`\b[a-z0-9][a-z0-9.-]*\.(?:lan|local|localdomain|internal|home|home\.arpa|corp|intranet|ts\.net)(?::\d+)?($|[\s,;:/'")\]]|\.(?: |$))`),
	newShape(has("unknownhostexception"), "$1"+hiddenAddress+"$2", `(UnknownHostException: )[\w-]+(:|$)`),
	newShape(has("/<unresolved>"), hiddenAddress, `[\w.-]+/<unresolved>(?::\d+)?`),
	newShape(has("connect", "host", "address", "server"), "$1"+hiddenAddress,
		`(?i)((?:connect\w*|host|address|server)(?: to| at| with)?[ :=]+['"]?)[a-z][a-z0-9.-]*:\d{4,5}\b`),
	newShape(has("host="), "$1"+hiddenAddress, `(\bhost=)[\w.-]+`),

	// Players, by where Paper and Bukkit's toString methods put their names.
	newShape(has(" moved ", " lost connection", " was kicked", " issued server", " tried to ", " is sending ", " dropped items ", " attempted to ", " (/", " ([", " (vehicle"), "${1}"+hiddenPlayer+"$2",
		`(^|[\]:] )PLAYER( (?:moved |lost connection|was kicked|issued server command|tried to (?:join|attack|set|interact|change|place|edit|send|use|craft|select|steer)|is sending |dropped items |attempted to (?:tab|join|teleport|interact|send|use|edit))| \((?:/|\[address\]|\[uuid\]|vehicle of))`),
	newShape(has(hiddenAddress), hiddenPlayer+"$1", `PLAYER(\[/?\[?\[address\])`),
	newShape(has("disconnecting ", "exception when ", "vehicle of ", "player", "user", "name", "profile", "advancements ", "stats "), "$1"+hiddenPlayer,
		`(Disconnecting |Exception when |vehicle of |UUID of player |Username '|[Pp]layer\['|(?:[Pp]layer|Profile)[^\s]{0,80}?[{\[, ] ?name=|, ?name=|\b(?:[Pp]layer|[Uu]ser|[Uu]sername)(?:: |=| ['"])|\b(?:for|of|from|to|by) player |(?:player ?data|profile|advancements|stats) (?:for|of) |profile with name:? |/(?:profiles/minecraft|lookup/name)/)PLAYER`),
}

func withoutShapes(text string) string {
	lower := strings.ToLower(text)
	for _, s := range shapes {
		if !s.likely(lower) {
			continue
		}
		if replaced := s.replace(text); replaced != text {
			text, lower = replaced, strings.ToLower(replaced)
		}
	}
	return replaceRuns(text, "_+=-", func(run string) string {
		if isOpaque(run) {
			return hiddenSecret
		}
		return run
	})
}

// isOpaque reports whether run may be a key. The long name of a class or of a
// jar is made of words, with digits in few places; a key has them all over.
func isOpaque(run string) bool {
	if len(run) < minOpaque || !hasDigit(run) {
		return false
	}
	numbers := strings.FieldsFunc(run, func(r rune) bool { return r < '0' || r > '9' })
	return !camelCase.MatchString(run) && (len(numbers) > 2 || !lowerCase.MatchString(run))
}

var (
	camelCase = regexp.MustCompile(`(?:[A-Z][a-z]{4,}.*){3}`)
	lowerCase = regexp.MustCompile(`(?:[a-z]{4,}[^a-z]+.*){2}[a-z]{4,}`)
)
