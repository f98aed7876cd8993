package core

import (
	"iter"

	"github.com/go-json-experiment/json"

	"gar/internal/fault"
	"gar/internal/tool"
)

// pageBytes leaves room for a result to be sent twice, as structure and as text.
const pageBytes = tool.MaxResponse / 3

var errCursor = fault.New(fault.InvalidRequest, "cursor must be a next_cursor from this tool")

// take returns as many entries as limit and the size of a response allow, at
// least one, and reports whether more follow.
func take[T any](entries iter.Seq[T], limit int) (page []T, more bool) {
	size := 0
	for entry := range entries {
		encoded, _ := json.Marshal(entry) // an error shows when the page is sent
		size += len(encoded)
		if len(page) == limit || size > pageBytes && len(page) > 0 {
			return page, true
		}
		page = append(page, entry)
	}
	return page, false
}

// views yields the view of each entry that has one.
func views[T, V any](entries iter.Seq[T], view func(T) (V, bool)) iter.Seq[V] {
	return func(yield func(V) bool) {
		for entry := range entries {
			if v, ok := view(entry); ok && !yield(v) {
				return
			}
		}
	}
}
