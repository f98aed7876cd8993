package core

import (
	"iter"

	"github.com/go-json-experiment/json"

	"gar/internal/fault"
	"gar/internal/tool"
)

// pageBytes leaves room for a result to be sent twice, as structure and as text,
// and for what it has beside its list.
const pageBytes = tool.MaxResponse / 3

var errCursor = fault.New(fault.InvalidRequest, "cursor must be a next_cursor from this tool")

// take returns as many entries as limit and the size of a response allow, at
// least one, and reports whether more follow.
func take[T any](entries iter.Seq[T], limit int) (page []T, more bool) {
	size := 0
	for entry := range entries {
		encoded, _ := json.Marshal(entry) // an error shows when the page is sent
		size += sentSize(encoded)
		if len(page) == limit || size > 2*pageBytes && len(page) > 0 {
			return page, true
		}
		page = append(page, entry)
	}
	return page, false
}

// sentSize bounds the bytes that some JSON takes in a response. That holds it
// twice, as structure and quoted as text, and may escape what HTML reserves.
func sentSize(encoded []byte) int {
	size := 2 * len(encoded)
	for _, c := range encoded {
		switch c {
		case '"', '\\':
			size++
		case '<', '>', '&':
			size += len(`\u003c\\u003c`) - 2
		}
	}
	return size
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
