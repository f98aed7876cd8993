package evidence

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"
)

const (
	// maxEventText keeps a record below maxLine however its text is escaped.
	maxEventText = 128 << 10

	defaultProducer = "enforced:gar-core"
)

// An Entry is an event that has no place in the chain yet.
type Entry struct {
	Name  string `json:"name"`
	Event Event  `json:"event"`
}

// Checked returns the entry as it would be recorded, and refuses what could not
// be written or read back. An empty EventID becomes a random one, and an empty
// Producer becomes "enforced:gar-core". Invalid UTF-8 is replaced.
func (entry Entry) Checked() (Entry, error) {
	name, e := entry.Name, entry.Event
	if e.EventID == "" {
		e.EventID = rand.Text()
	}
	e.Producer = cmp.Or(e.Producer, defaultProducer)
	if !strings.HasPrefix(e.Producer, "enforced:") && !strings.HasPrefix(e.Producer, "observed:") {
		return Entry{}, errors.New(`the producer starts with neither "enforced:" nor "observed:"`)
	}
	size := 0
	for _, m := range append(e.members(), member{"eventName", &name}) {
		switch field := m.field.(type) {
		case *string:
			*field = strings.ToValidUTF8(*field, "\uFFFD")
			size += len(*field)
		case *time.Time:
			*field = field.UTC()
			if _, err := field.MarshalText(); err != nil {
				return Entry{}, fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	if size > maxEventText {
		return Entry{}, fmt.Errorf("the event holds %d bytes of text, and the limit is %d", size, maxEventText)
	}
	return Entry{name, e}, nil
}
