// Package inert makes text from agents, players and plugins safe to show.
package inert

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line returns s as a single line that a terminal can only print. Line breaks
// and tabs become spaces. Other control characters, bidirectional and
// invisible ones, and invalid bytes are dropped.
func Line(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == utf8.RuneError, !unicode.IsGraphic(r):
			return -1
		}
		return r
	}, s)
}

// Clip returns Line(s) cut to at most limit bytes, ending in an ellipsis if
// anything was cut.
func Clip(s string, limit int) string {
	const ellipsis = "…"
	s = Line(s)
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:max(limit-len(ellipsis), 0)], "") + ellipsis
}
