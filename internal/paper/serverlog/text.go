package serverlog

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gar/internal/inert"
)

const escape = '\x1b'

// formatting matches Minecraft's own colour codes.
var formatting = regexp.MustCompile(`§[0-9a-fk-orxA-FK-ORX]`)

// Redact returns text inert, and without anything shaped like an address, a
// player's identity or a secret. It is for text that is not from a log.
func Redact(text string) string { return withoutShapes(plain(text)) }

// plain drops what could split a private value without showing.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return inert.Line(formatting.ReplaceAllString(string(appendWithoutEscapes(nil, []byte(text))), ""))
}

// appendWithoutEscapes appends text without a terminal's control sequences,
// which run from an escape and a bracket to the next letter.
func appendWithoutEscapes(out, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte{escape, '['})
		out = append(out, before...)
		if !found {
			return out
		}
		end := slices.IndexFunc(after, func(c byte) bool { return c < '0' || c > '?' })
		if end >= 0 && '@' <= after[end] && after[end] <= '~' {
			after = after[end+1:]
		}
		text = after
	}
}

// hasPrefix reports whether text starts with any of the prefixes, none of which is empty.
func hasPrefix[T string | []byte](text T, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && text[0] == prefix[0] && string(text[:len(prefix)]) == prefix {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

func unindented(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\t') {
		text = text[1:]
	}
	return text
}

// hasWords is false for a blank line and for a row of punctuation.
func hasWords(text []byte) bool { return bytes.ContainsFunc(text, isLetterOrDigit) }

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// isWord reports whether text is not empty and holds only ASCII letters, digits
// and the given punctuation.
func isWord(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !isAlphanumeric(byte(r)) && !strings.ContainsRune(punctuation, r)
	})
}

// replaceRuns returns text with each longest run of ASCII letters, digits and
// the given punctuation replaced by what replace makes of it.
func replaceRuns(text, punctuation string, replace func(run string) string) string {
	var out strings.Builder
	kept := 0
	for end := 0; end < len(text); end++ {
		start := end
		for end < len(text) && (isAlphanumeric(text[end]) || strings.IndexByte(punctuation, text[end]) >= 0) {
			end++
		}
		if run := text[start:end]; run != "" {
			if replaced := replace(run); replaced != run {
				out.WriteString(text[kept:start])
				out.WriteString(replaced)
				kept = end
			}
		}
	}
	if kept == 0 {
		return text
	}
	return out.String() + text[kept:]
}

func hasDigit(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' })
}

func isDigit(c byte) bool { return c-'0' < 10 }

func isHex(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 6 }

func isAlphanumeric(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }
