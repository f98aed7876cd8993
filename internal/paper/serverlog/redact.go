package serverlog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	hiddenPlayer  = "[player]"
	hiddenSecret  = "[secret]"
	hiddenAddress = "[address]"

	maxSecrets = 8192
)

// placeholders are all that take the place of private text.
var placeholders = []string{hiddenPlayer, hiddenSecret, hiddenAddress, "[uuid]", "[email]", "[webhook]", "[chat]", "[arguments]"}

func isPlaceholder(text string) bool { return slices.Contains(placeholders, text) }

// A redactor removes what identifies a player or grants access.
type redactor struct {
	secrets map[string]string // with their placeholders
	hider   *strings.Replacer // of secrets; nil until there are any
	players players
}

// redact returns text inert, and without anything known or shaped to be private.
func (r *redactor) redact(text string) string {
	return r.withoutPlayers(withoutShapes(r.withoutSecrets(plain(text))))
}

func (r *redactor) withoutKnown(text string) string {
	return r.withoutPlayers(r.withoutSecrets(text))
}

func (r *redactor) hide(values []string, placeholder string) {
	if r.secrets == nil {
		r.secrets = map[string]string{}
	}
	known := len(r.secrets)
	for _, value := range values {
		if value = strings.TrimSpace(plain(value)); value != "" && len(r.secrets) < maxSecrets {
			r.secrets[value] = placeholder
		}
	}
	if len(r.secrets) == known {
		return
	}
	var pairs []string
	for _, p := range placeholders {
		pairs = append(pairs, p, p)
	}
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, value := range slices.SortedFunc(maps.Keys(r.secrets), longestFirst) {
		pairs = append(pairs, value, r.secrets[value])
	}
	r.hider = strings.NewReplacer(pairs...)
}

func (r *redactor) withoutSecrets(text string) string {
	if r.hider == nil {
		return text
	}
	return r.hider.Replace(text)
}

func (r *redactor) isPlayer(name string) bool { return r.players.has(hashName(name)) }

// withoutPlayers hides each known name. Placeholders and the names of the
// server's own classes stand for themselves, whatever players are called.
func (r *redactor) withoutPlayers(text string) string {
	if r.players.empty() {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		n := fixedAt(text, i)
		if n == 0 {
			if n = r.playerAt(text, i); n > 0 {
				out.WriteString(hiddenPlayer)
				i += n
				continue
			}
		}
		n = max(n, 1)
		out.WriteString(text[i : i+n])
		i += n
	}
	return out.String()
}

// fixedAt returns the length of the placeholder or the server's class that
// starts at text[i], or 0.
func fixedAt(text string, i int) int {
	rest := text[i:]
	switch {
	case !isBoundary(text, i):
	case rest[0] == '[' && hasPrefix(rest, placeholders...):
		return strings.IndexByte(rest, ']') + 1
	case hasPrefix(rest, ".java:"):
		return len(".java:")
	case isPlatformClass(rest):
		return len(rest) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return r == '.' || r == '$' || isLetterOrDigit(r) }))
	}
	return 0
}

// playerAt returns the length of the longest name that starts a word at text[i],
// or 0. A name of letters alone must also end the word, or it would match by chance.
func (r *redactor) playerAt(text string, i int) (n int) {
	if !isBoundary(text, i) && !endsInColour(text[:i]) {
		return 0
	}
	h, distinct := emptyName, false
	for end := i + 1; end <= min(i+maxPlayerName, len(text)); end++ {
		c := text[end-1]
		h, distinct = h.with(c), distinct || isDigit(c) || c == '_'
		if (isBoundary(text, end) || distinct && end-i >= minTyped && !isDigit(text[end])) && r.players.has(h) {
			n = end - i
		}
	}
	return n
}

// endsInColour reports whether text ends in a colour as plugins' settings spell
// it, like &a or &#ff00aa.
func endsInColour(text string) bool {
	from := func(back int) string { return text[max(len(text)-back, 0):] }
	return hasPrefix(from(len("&a")), "&") || hasPrefix(from(len("&#ff00aa")), "&#")
}

func isBoundary(text string, i int) bool {
	return i == 0 || i == len(text) || !isAlphanumeric(text[i-1]) || !isAlphanumeric(text[i])
}
