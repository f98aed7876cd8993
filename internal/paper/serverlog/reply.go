package serverlog

import (
	"regexp"
	"strings"
)

var (
	// ofPlayer matches a redacted message that tells what a player said or did:
	// in one of the game's forms, whoever the player is, or after a known name
	// in any form that a chat plugin is likely to give it.
	ofPlayer = regexp.MustCompile(`^(?:\[Not Secure\] )?(?:<[^>]*> |\* |\[\S+: .*\]$)|issued server command: |^UUID of player |^Disconnecting |` +
		strings.Join(playerDeedPatterns(), "|") +
		`|^(?:\[[^\]]*\]|\W)*\[player\]|\[player\][\])*]* ?(?:[:>»|›➤→]|->|-\s)|»|\[chat\]`)
	// sanction matches the game's answers that have a name and a colon, and are not chat.
	sanction = regexp.MustCompile(`^(?:Banned|Kicked) \[player\]: `)
)

func playerDeedPatterns() (patterns []string) {
	for _, deed := range playerDeeds {
		patterns = append(patterns, regexp.QuoteMeta(" "+deed))
	}
	return patterns
}

// Reply returns lines of the console as someone may see them who must not learn
// who plays or what they say. s must have read the log up to the same moment:
// only there does a plugin's own form of chat show for what it is.
//
// It leaves out players' chat and deeds, and all that follows the first line of a
// warning or an error, and counts those lines. The rest is redacted as findings are.
func (s *Scanner) Reply(printed []string) (lines []string, withheld int) {
	continues := false // whether a line without a header belongs to one that is shown
	for _, text := range printed {
		text, shown := string(s.tidy([]byte(text), true)), continues
		var l line
		headed := l.parse([]byte(text))
		if headed {
			_, text, _ = strings.Cut(text, "]: ")
			shown = !isTraceLine(l.message) && !l.isThreadDump() && !hasPrefix(l.thread, chatThread)
		}
		text = s.redactor.redact(text)
		private := ofPlayer.MatchString(sanction.ReplaceAllString(text, "")) || s.typed.repeatsChat(text, &s.redactor)
		if headed {
			continues = shown && !private && l.level == routine
		}
		switch {
		case !shown || private:
			withheld++
		case text != "":
			lines = append(lines, s.typed.without(text, s.plugins))
		}
	}
	return lines, withheld
}

// repeatsChat reports whether text, which r has redacted, holds a recent chat message.
func (t *typed) repeatsChat(text string, r *redactor) bool {
	for _, l := range t.lines {
		if l.command || len(l.text) == 0 {
			continue
		}
		if said := strings.TrimSpace(r.redact(string(l.text))); !isPlaceholder(said) && replaceWhole(text, said, "") != text {
			return true
		}
	}
	return false
}
