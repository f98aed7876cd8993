package verb

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Type is the sort of value that an argument takes.
type Type string

// The types. All but Text are one word.
const (
	Player  Type = "player"
	Integer Type = "integer"
	Boolean Type = "boolean"
	Choice  Type = "choice"
	// Word is a name, as of a warp or an item.
	Word Type = "word"
	// Text is the rest of the command.
	Text Type = "text"
)

// maxText is the most that the game takes as a chat message, in characters.
const maxText = 256

var (
	// A dot begins the name of a player who comes through Floodgate.
	playerName = regexp.MustCompile(`^\.?\w{1,16}$`)
	// A word never begins as an option or a path does.
	plainWord = regexp.MustCompile(`^\w[\w.:-]{0,63}$`)
)

// An Arg is the values that an argument may have.
type Arg struct {
	Type Type `json:"type" toml:"type"`
	// Min and Max bound an Integer. Max also bounds the characters of a Text.
	Min *int64 `json:"min,omitzero" toml:"min"`
	Max *int64 `json:"max,omitzero" toml:"max"`
	// Values are those of a Choice.
	Values   []string `json:"values,omitempty" toml:"values"`
	Optional bool     `json:"optional,omitzero" toml:"optional"`
}

// String completes "it must be".
func (a Arg) String() string {
	switch a.Type {
	case Player:
		return "a player's name: 1 to 16 letters, digits and underscores"
	case Integer:
		return fmt.Sprintf("a whole number from %d to %d", *a.Min, *a.Max)
	case Boolean:
		return "true or false"
	case Choice:
		return "one of " + strings.Join(a.Values, ", ")
	case Word:
		return "one word of at most 64 letters, digits and _.:-"
	default:
		return fmt.Sprintf("text of at most %d characters", a.length())
	}
}

func (a Arg) length() int { return int(*cmp.Or(a.Max, new(int64(maxText)))) }

// choices returns every value of a, or nil if they are not listed.
func (a Arg) choices() []string {
	if a.Type == Boolean {
		return []string{"true", "false"}
	}
	return a.Values
}

// read returns what was typed as it goes in a line, if it is a value of a.
func (a Arg) read(typed string) (value string, ok bool) {
	switch a.Type {
	case Player:
		return typed, playerName.MatchString(typed)
	case Integer:
		n, err := strconv.ParseInt(typed, 10, 64)
		return strconv.FormatInt(n, 10), err == nil && *a.Min <= n && n <= *a.Max
	case Word:
		return typed, plainWord.MatchString(typed)
	case Text:
		return typed, utf8.RuneCountInString(typed) <= a.length()
	default:
		choices := a.choices()
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, typed) }); i >= 0 {
			return choices[i], true
		}
		return "", false
	}
}

// samples returns values of a: all of them if they are listed, and otherwise
// one that any other type has too if the two share any.
func (a Arg) samples() []string {
	switch a.Type {
	case Boolean, Choice:
		return a.choices()
	case Integer:
		return []string{strconv.FormatInt(min(max(0, *a.Min), *a.Max), 10), strconv.FormatInt(*a.Min, 10)}
	default:
		return []string{"x"}
	}
}

// shared returns a word that is a value of both a and b, if there is one.
func (a Arg) shared(b Arg) (string, bool) {
	for _, word := range slices.Concat(a.samples(), b.samples()) {
		_, inA := a.read(word)
		if _, inB := b.read(word); inA && inB {
			return word, true
		}
	}
	return "", false
}

func (a Arg) check() error {
	switch {
	case !slices.Contains([]Type{Player, Integer, Boolean, Choice, Word, Text}, a.Type):
		return errors.New("its type must be player, integer, boolean, choice, word or text")
	case a.Type == Integer && (a.Min == nil || a.Max == nil || *a.Min > *a.Max):
		return errors.New("an integer needs a min, and a max that is no less")
	case a.Type == Text && (a.Min != nil || a.Max != nil && (*a.Max < 1 || *a.Max > maxText)):
		return fmt.Errorf("text may have a max of 1 to %d characters, and no min", maxText)
	case a.Type != Integer && a.Type != Text && (a.Min != nil || a.Max != nil):
		return fmt.Errorf("a %s has no min or max", a.Type)
	case (a.Type == Choice) != (len(a.Values) > 0):
		return errors.New("a choice needs values, and no other type has them")
	case len(a.Values) > maxChoices:
		return fmt.Errorf("a choice has at most %d values", maxChoices)
	}
	for _, value := range a.Values {
		if !plainWord.MatchString(value) {
			return fmt.Errorf("%s is not %s", quote(value), Arg{Type: Word})
		}
	}
	return nil
}
