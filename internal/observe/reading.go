package observe

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A ReadingKind is a sort of thing that a command's check and undo can read.
type ReadingKind string

// The kinds, each with its key and its values.
const (
	// Whitelisted has a player's name, in any case: "true" or "false".
	Whitelisted ReadingKind = "whitelist"
	// WhitelistOn has no key: "true" or "false".
	WhitelistOn ReadingKind = "whitelist-on"
	// Banned has a player's name, in any case: "true", "false", or "temporary"
	// for a ban with an end, which no command of the game can set again.
	Banned ReadingKind = "ban"
	// GameRule has a rule as this server's gamerule command spells it: "true",
	// "false" or a number, in the world where the console's commands act.
	GameRule ReadingKind = "gamerule"
	// Difficulty has no key: "peaceful", "easy", "normal" or "hard", in that world.
	Difficulty ReadingKind = "difficulty"
	// Setting has a file in the server's folder and a key in it, as in
	// "plugins/Homes/config.yml:limits.default": the value as a plugin reads it.
	Setting ReadingKind = "setting"
)

// ReadingKinds are all the kinds.
var ReadingKinds = []ReadingKind{Whitelisted, WhitelistOn, Banned, GameRule, Difficulty, Setting}

// Keyed reports whether a reading of this kind has a key.
func (k ReadingKind) Keyed() bool { return k != WhitelistOn && k != Difficulty }

const maxReadingKey = 256

// A ReadingName says what to read. Its key can be a player's name, so it is not for evidence.
type ReadingName struct {
	Kind ReadingKind `json:"kind"`
	Key  string      `json:"key,omitzero"`
}

// Check returns nil if n names something that could be read. An error does not repeat the key.
func (n ReadingName) Check() error {
	file, key := n.Setting()
	switch {
	case !slices.Contains(ReadingKinds, n.Kind):
		return fmt.Errorf("a reading is one of %v", ReadingKinds)
	case !n.Kind.Keyed() && n.Key != "":
		return fmt.Errorf("the reading %s has no key", n.Kind)
	case n.Kind.Keyed() && (n.Key == "" || len(n.Key) > maxReadingKey):
		return fmt.Errorf("the reading %s needs a key of at most %d bytes", n.Kind, maxReadingKey)
	case n.Kind == Setting && (key == "" || !fs.ValidPath(file) || !slices.Contains([]string{".yml", ".yaml", ".properties"}, path.Ext(file))):
		return errors.New("a setting is a .yml, .yaml or .properties file in the server's folder and a key, as in plugins/Homes/config.yml:limits.default")
	}
	return nil
}

// Setting returns the two parts of a [Setting]'s key.
func (n ReadingName) Setting() (file, key string) {
	file, key, _ = strings.Cut(n.Key, ":")
	return file, key
}

// The reasons that only a [Reading] has.
const (
	// Unreadable is a file that is missing, too large, half written or not what it should be.
	Unreadable Reason = "FILE_UNREADABLE"
	// NoSuchKey is a rule or a setting that this server does not have.
	NoSuchKey Reason = "NO_SUCH_KEY"
	// NotReported is something that GARGuard cannot get from this server.
	NotReported Reason = "NOT_REPORTED"
	// Private is a setting that holds a secret, a host or a player.
	Private Reason = "VALUE_PRIVATE"
	// NotAWord is a value that no command could be trusted to set again.
	NotAWord Reason = "VALUE_NOT_A_WORD"
)

// A Reading is a value that the server had, or why none is known. The zero
// value is not OK. Any plugin could forge one.
type Reading struct {
	Provenance `json:",inline"`
	// Value is empty unless the reading is OK. Then it is one word of at most
	// 64 ASCII letters, digits and "_.+-".
	Value string `json:"value,omitzero"`
}

var word = regexp.MustCompile(`^[\w.+-]{1,64}$`)

// NewReading returns the reading of a value, which it drops unless p is OK
// and the value is a word.
func NewReading(p Provenance, value string) Reading {
	switch {
	case !p.OK():
		return Reading{Provenance: p}
	case !word.MatchString(value):
		return Reading{Provenance: From(p.Source, p.ObservedAt, NotAWord)}
	}
	return Reading{Provenance: p, Value: value}
}

// Is reports whether r is known to be value. That it is not known to be one
// value never shows that it is another.
func (r Reading) Is(value string) bool { return r.OK() && r.Value == value }
