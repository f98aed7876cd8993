// Package roster reads the server's lists of players, such as whitelist.json.
package roster

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Entry is one player on a list. The server goes by the UUID, and the name
// is the one that the player had when listed.
type Entry struct {
	UUID string `json:"uuid"`
	Name string `json:"name"`
	// Expires is a ban's end, or "forever".
	Expires string `json:"expires"`
}

// A List is a file's entries.
type List []Entry

var errNoList = errors.New("it is not a whole list of players")

// Parse reads a list. The server rewrites these files in place, so an empty or
// unfinished one is an error, and not an empty list. The entries before a flaw
// are returned with the error, which does not quote the file.
func Parse(text []byte) (List, error) {
	var list List
	err := json.Unmarshal([]byte(strings.TrimPrefix(string(text), "\ufeff")), &list, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil || list == nil {
		return list, errNoList
	}
	return list, nil
}

// Of returns the entries of the player who has a name, in any case. Through
// known, the server's usercache.json, it finds a player who has been renamed.
func (l List) Of(name string, known List) List {
	named := func(e Entry) bool { return strings.EqualFold(e.Name, name) }
	var id string
	if i := slices.IndexFunc(known, named); i >= 0 {
		id = known[i].UUID
	}
	return slices.DeleteFunc(slices.Clone(l), func(e Entry) bool {
		return !named(e) && (id == "" || !strings.EqualFold(e.UUID, id))
	})
}

// End returns when a ban ends. Like the server, it takes one whose end it cannot read to have none.
func (e Entry) End() (end time.Time, temporary bool) {
	end, err := time.Parse("2006-01-02 15:04:05 -0700", e.Expires)
	return end, err == nil
}
