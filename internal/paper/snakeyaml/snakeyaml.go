// Package snakeyaml reads YAML as Paper does: in version 1.1, with the quirks
// of Java's SnakeYAML. The last of two equal keys wins, and merge keys are honoured.
//
// The text is hostile, so the memory that it can claim is bounded. Values and
// errors may quote it: the caller makes them inert.
package snakeyaml

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Dialect is one of the ways in which Paper sets SnakeYAML up.
type Dialect int

// The dialects.
const (
	// Bukkit is SnakeYAML 2.2 as it reads plugin.yml. Decimals stay as written,
	// the encoding must be valid, and a tab may not stand for a space.
	Bukkit Dialect = iota
	// Configurate reads paper-plugin.yml. Decimals are numbers, so 1.20 is 1.2;
	// bytes that are not UTF-8 are replaced, and a tab is a space.
	Configurate
)

// MaxSize is the length in bytes of the longest text that a caller should read.
const MaxSize = 1 << 20

const (
	// SnakeYAML's own limits. Only aliases of lists and mappings count.
	maxDepth   = 50
	maxAliases = 50

	// maxExpanded bounds a document once its aliases are expanded. A value
	// costs its text and valueCost.
	maxExpanded = 4 * MaxSize
	valueCost   = 32
)

// ErrEmpty is the error for text that holds no document.
var ErrEmpty = errors.New("it is empty")

var errBomb = errors.New("it expands too far or nests too deeply: it may be a YAML bomb")

// Parse returns the mapping that is the one document in text.
func (d Dialect) Parse(text []byte) (Mapping, error) {
	top, err := d.compose(text)
	if err != nil {
		return nil, err
	}
	if aliases(top) > maxAliases {
		return nil, fmt.Errorf("it has more than %d aliases of lists and mappings: it may be a YAML bomb", maxAliases)
	}
	e := expander{dialect: d, room: maxExpanded}
	value, err := e.value(top, 0)
	if err != nil {
		return nil, err
	}
	root, ok := value.(Mapping)
	if !ok {
		return nil, errors.New("it is not a mapping of keys to values")
	}
	return root, nil
}

func aliases(n *yaml.Node) (count int) {
	if n.Kind == yaml.AliasNode && n.Alias.Kind != yaml.ScalarNode {
		return 1
	}
	for _, child := range n.Content {
		count += aliases(child)
	}
	return count
}

// An expander turns nodes into values, for as long as it has room.
type expander struct {
	dialect Dialect
	room    int
}

func (e *expander) value(n *yaml.Node, depth int) (any, error) {
	if e.room -= valueCost + len(n.Value); e.room < 0 || depth > maxDepth {
		return nil, errBomb
	}
	switch tagged := n.Style&yaml.TaggedStyle != 0; {
	case n.Kind == yaml.AliasNode:
		return e.value(n.Alias, depth)
	case tagged && e.dialect == Bukkit && strings.HasPrefix(n.Tag, "!@"):
		return Awareness(n.Tag), nil
	case tagged && standardTags[n.Tag] != n.Kind:
		return nil, fmt.Errorf("line %d: Paper refuses the tag %s: text that starts with ! needs quotes", n.Line, n.Tag)
	case n.Kind == yaml.ScalarNode:
		return e.dialect.scalar(n)
	case n.Kind == yaml.SequenceNode:
		return e.list(n, depth)
	case n.Tag == "!!set":
		members, err := e.mapping(n, depth)
		return members.keys(), err
	default:
		return e.mapping(n, depth)
	}
}

var standardTags = map[string]yaml.Kind{
	"!!str": yaml.ScalarNode, "!!int": yaml.ScalarNode, "!!float": yaml.ScalarNode, "!!bool": yaml.ScalarNode,
	"!!null": yaml.ScalarNode, "!!binary": yaml.ScalarNode, "!!timestamp": yaml.ScalarNode,
	"!!seq": yaml.SequenceNode, "!!omap": yaml.SequenceNode, "!!pairs": yaml.SequenceNode,
	"!!map": yaml.MappingNode, "!!set": yaml.MappingNode,
}

func (e *expander) list(n *yaml.Node, depth int) (_ []any, err error) {
	items := make([]any, len(n.Content))
	for i, child := range n.Content {
		if items[i], err = e.value(child, depth+1); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (e *expander) mapping(n *yaml.Node, depth int) (Mapping, error) {
	m := Mapping{}
	for i := 0; i < len(n.Content); i += 2 {
		value, err := e.value(n.Content[i+1], depth+1)
		switch key := n.Content[i]; {
		case err != nil:
		case key.ShortTag() == "!!merge":
			err = m.merge(value)
		default:
			var name string
			name, err = e.key(key, depth+1)
			m[name] = value
		}
		if err != nil {
			return nil, err
		}
	}
	return m, nil
}

func (e *expander) key(n *yaml.Node, depth int) (string, error) {
	switch key, err := e.value(n, depth); {
	case err != nil:
		return "", err
	case key != nil:
		text := String(key)
		e.room -= len(text) // Keys within keys are printed once for each level.
		return text, nil
	case e.dialect == Configurate:
		return "", fmt.Errorf("line %d: a key is null", n.Line)
	}
	return NullKey, nil
}
