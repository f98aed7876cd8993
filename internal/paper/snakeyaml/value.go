package snakeyaml

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Mapping holds values: nil, a bool, an Awareness, a []any, another Mapping,
// or a string. Numbers and dates are held as the text that Java prints for them.
type Mapping map[string]any

// NullKey stands in a Mapping for the key ~ or null.
const NullKey = "\x00"

// An Awareness is a value whose tag starts with !@, as only plugin.yml allows.
type Awareness string

// merge adds the keys that m lacks from a mapping or a list of mappings.
func (m Mapping) merge(sources any) error {
	for _, source := range List(sources) {
		source, ok := source.(Mapping)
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

// Keys returns the keys of m in order.
func (m Mapping) Keys() []string { return slices.Sorted(maps.Keys(m)) }

func (m Mapping) keys() (list []any) {
	for _, key := range m.Keys() {
		list = append(list, key)
	}
	return list
}

// List returns value if it is a list, and otherwise a list of it alone.
func List(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// String returns what Java's toString makes of a value, except that the keys
// of a mapping are sorted.
func String(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	var b strings.Builder
	write(&b, value)
	return b.String()
}

func write(b *strings.Builder, value any) {
	separator := ""
	switch value := value.(type) {
	case nil:
		b.WriteString("null")
	case []any:
		b.WriteString("[")
		for _, item := range value {
			b.WriteString(separator)
			write(b, item)
			separator = ", "
		}
		b.WriteString("]")
	case Mapping:
		b.WriteString("{")
		for _, key := range value.Keys() {
			b.WriteString(separator + key + "=")
			write(b, value[key])
			separator = ", "
		}
		b.WriteString("}")
	default:
		fmt.Fprint(b, value)
	}
}
