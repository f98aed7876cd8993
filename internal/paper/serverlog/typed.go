package serverlog

import (
	"bytes"
	"strings"
)

const (
	// maxTyped is how many of players' last lines are remembered. A line adds
	// at most two, so a record is described before its cause is forgotten.
	maxTyped = 3 * maxInterruption
	// minTyped is the length below which an echo cannot be told from chance.
	minTyped = 4
)

// typed holds what players typed last. A plugin can repeat that in an error,
// in any shape, so only the log's earlier line shows what it is.
type typed struct {
	lines [maxTyped]struct {
		text    []byte
		command bool
	}
	next int
}

func (t *typed) add(text []byte, command bool) {
	slot := &t.lines[t.next]
	slot.text, slot.command = append(slot.text[:0], text...), command
	t.next = (t.next + 1) % maxTyped
}

// addFormatted adds the chat in a line to which a plugin gave a form of its
// own, like "[Admin] Alex » hello".
func (t *typed) addFormatted(line []byte) {
	if _, rest, found := bytes.Cut(line, []byte("» ")); found {
		t.add(rest, false)
	} else if _, rest, found := bytes.Cut(line, []byte(": ")); found {
		t.add(rest, false)
	}
}

// without returns text without a recent chat message or any argument of a
// recent command, unless that is the name of one of known.
func (t *typed) without(text string, known plugins) string {
	for _, l := range t.lines {
		said := strings.TrimSpace(plain(string(l.text)))
		if !l.command {
			text = replaceWhole(text, said, "[chat]")
			continue
		}
		for argument := range strings.FieldsSeq(said) {
			if known.named(argument) == "" {
				text = replaceWhole(text, argument, "[arguments]")
			}
		}
	}
	return text
}

// replaceWhole replaces old where it is no part of a longer word, of a class's
// name or of a placeholder.
func replaceWhole(text, old, replacement string) string {
	if len(old) < minTyped {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, old)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		last := byte(' ')
		if before != "" {
			last = before[len(before)-1]
		}
		next := strings.TrimPrefix(after, ".")
		if isAlphanumeric(last) || last == '.' || next != "" && isAlphanumeric(next[0]) || isPlaceholder("["+old+"]") {
			out.WriteString(old)
		} else {
			out.WriteString(replacement)
		}
		text = after
	}
}

// playerDeeds follow a player's name at the start of Paper's lines.
var playerDeeds = []string{
	"joined the game", "left the game", "lost connection", "logged in with entity id",
	"moved too quickly", "moved wrongly", "was kicked", "(formerly known as",
	"has made the advancement", "has reached the goal", "has completed the challenge",
}

// learnPlayer remembers the player that message names, and what they typed, if
// it is one that Paper prints about a player.
func (s *Scanner) learnPlayer(message []byte) {
	const issued = "issued server command: "
	space := bytes.IndexByte(message, ' ')
	if space < 1 || space == len(message)-1 {
		return
	}
	first, rest := message[:space], message[space+1:]
	switch {
	case first[0] == '<' && first[len(first)-1] == '>':
		s.rememberPlayer(first)
		s.typed.add(rest, false)
	case hasPrefix(rest, issued):
		s.rememberPlayer(first)
		_, arguments, _ := bytes.Cut(rest[len(issued):], []byte(" "))
		s.typed.add(arguments, true)
	case hasPrefix(message, "UUID of player "):
		name, _, _ := bytes.Cut(message[len("UUID of player "):], []byte(" "))
		s.rememberPlayer(name)
	case string(first) == "Disconnecting":
		if name, after, _ := bytes.Cut(rest, []byte(" ")); hasPrefix(after, "(/") {
			s.rememberPlayer(name)
		}
	case hasPrefix(rest, playerDeeds...):
		name, _, _ := bytes.Cut(first, []byte("["))
		s.rememberPlayer(name)
		if former, renamed := bytes.CutPrefix(rest, []byte("(formerly known as ")); renamed {
			name, _, _ = bytes.Cut(former, []byte(")"))
			s.rememberPlayer(name)
		}
	}
}

func (s *Scanner) rememberPlayer(name []byte) {
	if s.redactor.players.full() {
		// The names that are about to be forgotten go from the findings first.
		for i, g := range s.groups.list {
			s.groups.list[i].Finding = rewrite(g.Finding, s.redactor.withoutPlayers)
		}
		s.redactor.players.forgetOldest()
	}
	s.redactor.players.add(name)
}
