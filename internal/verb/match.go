package verb

import (
	"slices"
	"strconv"
	"strings"

	"gar/internal/fault"
	"gar/internal/inert"
)

const seeVerbs = "list_verbs gives the commands that there are; the owner adds one with: garctl policy edit"

// Match returns the command that an admin would mean by what was typed. A
// leading slash, the game's namespace, spacing and the case of keywords make
// no difference. A refusal says what comes nearest.
func (c Catalogue) Match(typed string) (Command, error) {
	typed = strings.ReplaceAll(typed, "\t", " ")
	if err := Permitted(typed); err != nil {
		return Command{}, err
	}
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(typed), "/"))
	words[0] = strings.TrimPrefix(strings.ToLower(words[0]), vanilla)

	var nearest []miss
	for _, v := range c.verbs {
		values, m := v.bind(words)
		switch {
		case m == nil:
			return v.build(values)
		case len(nearest) == 0 || m.at > nearest[0].at:
			nearest = []miss{*m}
		case m.at == nearest[0].at:
			nearest = append(nearest, *m)
		}
	}
	return Command{}, noMatch(words, nearest)
}

// A miss is the first word at which a verb does not fit.
type miss struct {
	verb Verb
	at   int
}

// bind returns the value of each of v's arguments, or where words do not fit it.
func (v Verb) bind(words []string) (map[string]string, *miss) {
	values := map[string]string{}
	slots := v.slots()
	for i, s := range slots {
		if i == len(words) {
			if s.Optional {
				return values, nil
			}
			return nil, &miss{v, i}
		}
		if s.Type == Text {
			words = append(words[:i:i], strings.Join(words[i:], " "))
		}
		value, ok := s.read(words[i])
		if !ok {
			return nil, &miss{v, i}
		}
		values[s.name] = value
	}
	if len(words) > len(slots) {
		return nil, &miss{v, len(slots)}
	}
	return values, nil
}

// maxSuggestions bounds the verbs that a refusal names.
const maxSuggestions = 6

func noMatch(words []string, nearest []miss) error {
	if len(nearest) == 0 || nearest[0].at == 0 {
		nearest = slices.DeleteFunc(nearest, func(m miss) bool { return !alike(bare(words[0]), m.verb.slots()[0].Values[0]) })
	}
	if len(nearest) == 0 {
		return fault.New(fault.NotFound, "no verb has the command %s", quote(words[0])).WithHint(seeVerbs)
	}
	var usages []string
	for _, m := range nearest[:min(len(nearest), maxSuggestions)] {
		usage := m.verb.Usage()
		if slots := m.verb.slots(); m.at < len(slots) && slots[m.at].name != "" {
			usage += ", where " + slots[m.at].name + " is " + inert.Clip(slots[m.at].String(), 120)
		}
		usages = append(usages, usage)
	}
	return fault.New(fault.NotFound, "no verb matches that; nearest: %s", strings.Join(usages, "; ")).WithHint(seeVerbs)
}

// alike reports whether two words are the same but for a slip of two letters in a row.
func alike(a, b string) bool {
	longer := max(len(a), len(b))
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= min(2, longer/3)
}

// quote makes what someone typed fit in a message.
func quote(typed string) string { return strconv.Quote(inert.Clip(typed, 64)) }
