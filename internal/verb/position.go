package verb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// top stands for a verb's index in the keys that come before any verb.
const top = -1

// positions has the first line of each key in a file, and of each table that leads to one.
type positions map[position]int

type position struct {
	verb int
	key  string
}

// locate takes a file that has been decoded.
func locate(text string) positions {
	at := positions{}
	var p unstable.Parser
	p.Reset([]byte(text))
	verb, table := top, []string(nil)
	for p.NextExpression() {
		e := p.Expression()
		var keys []string
		var line int
		for k := e.Key(); k.Next(); {
			keys, line = append(keys, string(k.Node().Data)), p.Shape(k.Node().Raw).Start.Line
		}
		if e.Kind == unstable.ArrayTable {
			verb++
		}
		if e.Kind != unstable.KeyValue {
			table, keys = keys[1:], nil
		}
		keys = slices.Concat(table, keys)
		for n := range len(keys) + 1 {
			if where := (position{verb, strings.Join(keys[:n], ".")}); at[where] == 0 {
				at[where] = line
			}
		}
	}
	return at
}

// errorf blames the line of a key or, if it has none of its own, of the nearest table around it.
func (at positions) errorf(verb int, key, format string, args ...any) error {
	line := max(1, at[position{top, "verb"}])
	keys := strings.Split(key, ".")
	for n := range len(keys) + 1 {
		if found, ok := at[position{verb, strings.Join(keys[:n], ".")}]; ok {
			line = found
		}
	}
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}
