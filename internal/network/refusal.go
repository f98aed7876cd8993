package network

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Attempts counts how often the server was refused each destination, which is
// text that it chose.
type Attempts map[string]int

// Add counts n more attempts. Past MaxEntries destinations, new ones are
// counted together.
func (a Attempts) Add(destination string, n int) {
	if _, known := a[destination]; !known && len(a) >= MaxEntries {
		destination = ""
	}
	a[destination] += n
}

// AddAll counts other's attempts too.
func (a Attempts) AddAll(other Attempts) {
	for destination, n := range other {
		a.Add(destination, n)
	}
}

// Summary describes a for the evidence log. It gives a few domains, and no
// address or host: plugins look players up with names like 4.3.2.1.blocklist.example.
func (a Attempts) Summary() string {
	const shown = 5
	total, names := 0, []string{}
	for _, text := range slices.Sorted(maps.Keys(a)) {
		total += a[text]
		if d, ok := allowable(text); ok && d.Name != "" && len(names) < shown {
			labels := strings.Split(d.Name, ".")
			if domain := strings.Join(labels[max(len(labels)-2, 0):], "."); !slices.Contains(names, domain) {
				names = append(names, domain)
			}
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%d attempts at %d destinations: %s", total, len(a), strings.Join(names, ", ")), ": ")
}

// A Refusal is a destination that the server wanted and the owner could allow.
type Refusal struct {
	Destination Destination `json:"destination"`
	Count       int         `json:"count"`
	LastSeen    time.Time   `json:"last_seen"`
}

// Merge returns known with fresh attempts added: the newest first, and
// MaxEntries at most.
func Merge(known []Refusal, fresh Attempts, now time.Time) []Refusal {
	var merged []Refusal
	known = slices.Clone(known)
	for text, n := range fresh {
		d, ok := allowable(text)
		if !ok {
			continue
		}
		if i := slices.IndexFunc(known, func(r Refusal) bool { return r.Destination == d }); i >= 0 {
			n += known[i].Count
			known = slices.Delete(known, i, i+1)
		}
		merged = append(merged, Refusal{d, n, now.UTC()})
	}
	slices.SortFunc(merged, func(a, b Refusal) int { return cmp.Compare(a.Destination.String(), b.Destination.String()) })
	merged = append(merged, known...)
	return merged[:min(len(merged), MaxEntries)]
}

// allowable takes no wildcard and no range, so that the server cannot have
// one suggested by looking it up.
func allowable(text string) (d Destination, ok bool) {
	ok = !strings.ContainsAny(text, "*/") && d.UnmarshalText([]byte(text)) == nil
	return d, ok
}
