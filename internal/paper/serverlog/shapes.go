package serverlog

import (
	"regexp"
	"strings"
)

// A shape is a pattern of private text, and what takes its place.
type shape struct {
	pattern     *regexp.Regexp
	replacement string
}

func newShape(replacement, pattern string) shape {
	return shape{regexp.MustCompile(shapeTerms.Replace(pattern)), replacement}
}

var shapeTerms = strings.NewReplacer(
	"PLAYER", `[.*]?\w{1,32}`,
	"HEX", `[0-9a-fA-F]`,
)

// shapes apply in order. Where the end of a private value cannot be known, the
// rest of the line goes with it.
var shapes = []shape{
	// Chat and commands.
	newShape("${1}[chat]", `(^|\s)<PLAYER> .*`),
	newShape("$1 [chat]", `(?i)(\b(?:chat|said|says|whispered)\b[^:='"\]]{0,40})[:='"].*`),
	newShape("$1 [arguments]", `((?:^|[\s'"(:])/[a-zA-Z][\w:-]*) .*`),
	newShape("$1 [arguments]", `(?i)(\b(?:command|executing|tab-completer for)(?:: ?['"]?| ['"])/?[\w:-]+) .*`),
	newShape("$1 [arguments]", `(attempted to tab complete) .*`),

	// Secrets.
	newShape("[webhook]", `(?i)https?://\S*(?:webhook|hooks\.|/bot\d)\S*`),
	newShape("://"+hiddenSecret+"@", `://\S*@`),
	newShape("$1?"+hiddenSecret, `(://[^\s?]*)\?\S+`),
	newShape("$1"+hiddenSecret, `(?i)((?:pass(?:word|wd|phrase)|\bpass|pwd|secret|token|credentials?|authorization|(?:api|access|private|license)[ _-]?key)["']?(?:\s*[:=]\s*| is ))(?:"[^"]*"|'[^']*'|(?:Bearer |Basic |Bot )?\S+)`),
	newShape("$1"+hiddenSecret, `(?i)((?:password|secret|token) )(?:"[^"]*"|'[^']*')`),
	newShape("$1"+hiddenSecret, `(Bearer )\S+`),
	newShape(hiddenSecret, `\beyJ[\w-]+\.[\w.-]+|[\w-]{23,}\.[\w-]{6,7}\.[\w-]{27,}|\b(?:gh[pousr]_|github_pat_|xox[a-z]-|sk[-_]|AKIA)[\w-]{16,}`),

	// Identities and addresses.
	newShape("[uuid]", `HEX{8}(?:-HEX{4}){3}-HEX{12}|\bHEX{32}\b`),
	newShape("[email]", `[\w.+-]+@[a-zA-Z][\w-]*(?:\.[\w-]+)*\.[a-zA-Z]{2,}\b`),
	newShape("${1}[address]", `(^|[^0-9v.]|\D\.)(?:[\w.-]+/)?\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?`),
	newShape("[address]", `(?:HEX{1,4}(?::HEX{1,4}){7}|\b(?:HEX{1,4}:)+:(?:HEX{1,4}(?::HEX{1,4})*\b)?|\B::HEX{1,4}(?::HEX{1,4})*\b)(?:%\w+)?(?::\d+)?`),

	// Players, by where Paper and Bukkit's toString methods put their names.
	newShape("${1}"+hiddenPlayer+"$2", `(^|[\]:] )PLAYER( (?:moved |lost connection|was kicked|issued server command|tried to |is sending |dropped items |attempted to )| \((?:/|\[address\]|\[uuid\]|vehicle of))`),
	newShape(hiddenPlayer+"$1", `PLAYER(\[/?\[?\[address\])`),
	newShape("$1"+hiddenPlayer, `(Disconnecting |Exception when |vehicle of |UUID of player |Username '|[Pp]layer\['|(?:[Pp]layer|Profile)[^\s]{0,80}?[{\[, ] ?name=|, ?name=|\b(?:[Pp]layer|[Uu]ser|[Uu]sername)(?:: |=| ['"])|\b(?:for|of|from|to|by) player |(?:player ?data|profile|advancements|stats) (?:for|of) )PLAYER`),
}

// opaque matches a run of characters that is long enough to be a key.
var opaque = regexp.MustCompile(`[\w+=-]{32,}`)

func withoutShapes(text string) string {
	for _, s := range shapes {
		text = s.pattern.ReplaceAllString(text, s.replacement)
	}
	return opaque.ReplaceAllStringFunc(text, func(run string) string {
		if strings.ContainsAny(run, "0123456789") {
			return hiddenSecret
		}
		return run // The name of a class or a method.
	})
}
