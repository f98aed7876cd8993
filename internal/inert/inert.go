// Package inert makes text from agents, players and plugins safe to show.
package inert

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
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

// Wrap returns the words of Line(s) as lines that fit in width columns. It
// takes anything but ASCII to be two columns wide, which is never too little.
func Wrap(s string, width int) (lines []string) {
	var line []rune
	used := 0
	for _, r := range strings.Join(strings.Fields(Line(s)), " ") {
		if used+columns(r) > width {
			// Break at the last space, or within a word that fills the line.
			head, tail := string(line), ""
			if i := strings.LastIndexByte(head, ' '); i > 0 && r != ' ' {
				head, tail = head[:i], head[i+1:]
			}
			lines, line, used = append(lines, head), []rune(tail), 0
			for _, kept := range line {
				used += columns(kept)
			}
		}
		if r != ' ' || used > 0 {
			line, used = append(line, r), used+columns(r)
		}
	}
	if len(line) > 0 {
		lines = append(lines, string(line))
	}
	return lines
}

func columns(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return 2
}

// JSON returns the same JSON value as encoded, with escapes in the place of
// the characters that JSON allows in strings and Line would drop.
func JSON(encoded string) string {
	var b strings.Builder
	for _, r := range encoded {
		if r == '\n' || unicode.IsGraphic(r) {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}
