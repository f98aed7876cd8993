package jar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 50 // as in SnakeYAML
	// maxExpanded bounds a document once its aliases are expanded. A value
	// costs its text and valueCost.
	maxExpanded = 4 * maxDescriptor
	valueCost   = 16
	// maxResolved is the longest scalar that SnakeYAML takes for a number.
	maxResolved = 1024
)

// The scalars of YAML 1.1, which Paper reads and package yaml does not.
var (
	nullScalar  = regexp.MustCompile(`^(~|null|Null|NULL|)$`)
	trueScalar  = regexp.MustCompile(`^(yes|Yes|YES|true|True|TRUE|on|On|ON)$`)
	falseScalar = regexp.MustCompile(`^(no|No|NO|false|False|FALSE|off|Off|OFF)$`)
	intScalar   = regexp.MustCompile(`^[-+]?(0b_*[01][01_]*|0_*[0-7][0-7_]*|0x_*[0-9a-fA-F][0-9a-fA-F_]*|0|[1-9][0-9_]*(:[0-5]?[0-9])*)$`)
	timeScalar  = regexp.MustCompile(`^\d{4}-(\d\d-\d\d$|\d\d?-\d\d?[Tt ])`)
)

// A mapping holds YAML values: nil, a string, a []any or another mapping.
// A scalar is held as the text that Java prints for it.
type mapping map[string]any

// parseYAML reads one document as Paper's SnakeYAML does: the last of two
// equal keys wins, merge keys are honoured, and decimals stay as written.
func parseYAML(text []byte) (mapping, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(new(yaml.Node)); !errors.Is(err, io.EOF) {
		return nil, errors.New("it holds more than one YAML document")
	}

	e := expander{room: maxExpanded}
	value, err := e.value(document.Content[0], 0)
	if err != nil {
		return nil, err
	}
	root, ok := value.(mapping)
	if !ok {
		return nil, errors.New("it is not a mapping of keys to values")
	}
	return root, nil
}

// An expander turns nodes into values, for as long as it has room.
type expander struct{ room int }

func (e *expander) value(n *yaml.Node, depth int) (any, error) {
	if e.room -= valueCost + len(n.Value); e.room < 0 || depth > maxDepth {
		return nil, errors.New("it expands too far or nests too deeply: it may be a YAML bomb")
	}
	switch n.Kind {
	case yaml.AliasNode:
		return e.value(n.Alias, depth)
	case yaml.ScalarNode:
		return scalar(n), nil
	default:
		return e.collection(n, depth)
	}
}

// collection returns the value of a sequence or a mapping.
func (e *expander) collection(n *yaml.Node, depth int) (any, error) {
	children := make([]any, len(n.Content))
	for i, child := range n.Content {
		var err error
		if children[i], err = e.value(child, depth+1); err != nil {
			return nil, err
		}
	}
	if n.Kind == yaml.SequenceNode {
		return children, nil
	}

	m := mapping{}
	for i := 0; i < len(children); i += 2 {
		if n.Content[i].ShortTag() != "!!merge" {
			m[javaString(children[i])] = children[i+1]
		} else if err := m.merge(children[i+1]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// merge adds the keys that m lacks from a mapping or a list of mappings.
func (m mapping) merge(sources any) error {
	for _, source := range asList(sources) {
		source, ok := source.(mapping)
		if !ok {
			return errors.New("<< merges something that is not a mapping")
		}
		for key, value := range source {
			if _, taken := m[key]; !taken {
				m[key] = value
			}
		}
	}
	return nil
}

// asList returns value if it is a list, and otherwise a list of it alone.
func asList(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

func scalar(n *yaml.Node) any {
	var t time.Time
	switch plain := n.Style == 0 && len(n.Value) <= maxResolved; {
	case !plain:
		return n.Value
	case nullScalar.MatchString(n.Value):
		return nil
	case trueScalar.MatchString(n.Value):
		return "true"
	case falseScalar.MatchString(n.Value):
		return "false"
	case intScalar.MatchString(n.Value):
		return decimal(n.Value)
	case timeScalar.MatchString(n.Value) && n.Decode(&t) == nil:
		return t.UTC().Format("Mon Jan 02 15:04:05 MST 2006")
	}
	return n.Value
}

// decimal rewrites a match of intScalar in base 10. Colons part the digits of
// a number in base 60.
func decimal(text string) string {
	digits := strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
	n, _ := new(big.Int).SetString(digits[0], 0)
	for _, text := range digits[1:] {
		digit, _ := new(big.Int).SetString(text, 10)
		n.Mul(n, big.NewInt(60)).Add(n, digit)
	}
	if text[0] == '-' {
		n.Neg(n)
	}
	return n.String()
}

// javaString returns what Java's toString makes of a value, except that the
// keys of a mapping are sorted.
func javaString(value any) string {
	var parts []string
	switch value := value.(type) {
	case string:
		return value
	case []any:
		for _, item := range value {
			parts = append(parts, javaString(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case mapping:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, fmt.Sprintf("%s=%s", key, javaString(value[key])))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "null"
}
