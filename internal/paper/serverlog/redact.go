package serverlog

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gar/internal/inert"
)

const (
	maxPlayerName = 32 // Minecraft allows 16, and proxies add prefixes
	// playerGeneration is how many names are sure to be remembered.
	playerGeneration = 20_000

	hiddenPlayer = "[player]"
	hiddenSecret = "[secret]"
)

// A redactor removes what identifies a player or grants access.
type redactor struct {
	secrets []string          // longest first
	hider   *strings.Replacer // of secrets; nil until there are any
	// When players is full it becomes earlier, so the names that are forgotten
	// are those that have not been seen for longest. Both are in lower case.
	players, earlier map[string]bool
}

// redact returns text inert, and without anything known or shaped to be private.
func (r *redactor) redact(text string) string {
	return r.withoutPlayers(withoutShapes(r.withoutSecrets(plain(text))))
}

func (r *redactor) withoutKnown(text string) string {
	return r.withoutPlayers(r.withoutSecrets(text))
}

// plain drops what could split a private value without showing.
func plain(text string) string { return inert.Line(colour.ReplaceAllString(text, "")) }

func (r *redactor) hide(secrets []string) {
	for _, secret := range secrets {
		if secret = strings.TrimSpace(plain(secret)); secret != "" && !slices.Contains(r.secrets, secret) {
			r.secrets = append(r.secrets, secret)
		}
	}
	slices.SortStableFunc(r.secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, secret := range r.secrets {
		pairs = append(pairs, secret, hiddenSecret)
	}
	r.hider = strings.NewReplacer(pairs...)
}

func (r *redactor) withoutSecrets(text string) string {
	if r.hider == nil {
		return text
	}
	return r.hider.Replace(text)
}

// learn remembers the player that l names, if it is a line that Paper prints
// about one.
func (r *redactor) learn(l line) {
	if len(l.logger) > 0 && string(l.logger) != "Not Secure" {
		return
	}
	first, rest, _ := bytes.Cut(l.message, []byte(" "))
	switch {
	case hasPrefix(l.message, "UUID of player "):
		name, _, _ := bytes.Cut(l.message[len("UUID of player "):], []byte(" "))
		r.remember(name)
	case hasPrefix(rest, "logged in with entity id"):
		name, _, _ := bytes.Cut(first, []byte("["))
		r.remember(name)
	case hasPrefix(first, "<") && bytes.HasSuffix(first, []byte(">")),
		hasPrefix(rest, playerDeeds...):
		r.remember(first)
	}
}

// playerDeeds follow a player's name at the start of Paper's lines.
var playerDeeds = []string{
	"joined the game", "left the game", "lost connection", "issued server command",
	"moved too quickly", "moved wrongly", "was kicked", "(formerly known as",
	"has made the advancement", "has reached the goal", "has completed the challenge",
}

func (r *redactor) remember(name []byte) {
	// Bedrock players have a mark before their name, which plugins may drop.
	name = bytes.Trim(name, "<>.*")
	if len(name) == 0 || len(name) > maxPlayerName {
		return
	}
	key := strings.ToLower(string(name))
	if r.players[key] {
		return
	}
	if r.players == nil || len(r.players) >= playerGeneration {
		r.players, r.earlier = map[string]bool{}, r.players
	}
	r.players[key] = true
}

func (r *redactor) isPlayer(name string) bool {
	key := strings.ToLower(name)
	return r.players[key] || r.earlier[key]
}

// withoutPlayers hides each known name that is not part of a longer run of
// letters and digits.
func (r *redactor) withoutPlayers(text string) string {
	if len(r.players) == 0 {
		return text
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		if n := r.playerAt(text, i); n > 0 {
			out.WriteString(hiddenPlayer)
			i += n
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}

// playerAt returns the length of the longest name that starts at text[i], or 0.
// A placeholder stands for itself, whatever players are called.
func (r *redactor) playerAt(text string, i int) int {
	isBoundary := func(i int) bool {
		return i == 0 || i == len(text) || !isAlphanumeric(text[i-1]) || !isAlphanumeric(text[i])
	}
	if !isBoundary(i) || i > 0 && hasPrefix(text[i-1:], hiddenPlayer) {
		return 0
	}
	for end := min(i+maxPlayerName, len(text)); end > i; end-- {
		if isBoundary(end) && r.isPlayer(text[i:end]) {
			return end - i
		}
	}
	return 0
}
