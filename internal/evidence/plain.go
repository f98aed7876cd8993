package evidence

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A plainDecoder is the fast way to decode a record as writers write it: with
// defined members only, none of them null. It never judges a line. What it
// declines goes to [decoder.anyLine], and FuzzPlainDecoder holds that the two
// agree on the rest.
type plainDecoder struct {
	text string
	at   int

	decoded       Record
	recordMembers []member
	eventMembers  []member
}

func newPlainDecoder() *plainDecoder {
	d := new(plainDecoder)
	d.recordMembers, d.eventMembers = d.decoded.members(), d.decoded.Event.members()
	return d
}

// record sets r to the record in text, or declines. The strings of a record
// share one allocation.
func (d *plainDecoder) record(text []byte, r *Record) bool {
	d.text, d.at, d.decoded = string(text), 0, Record{}
	found, ok := d.object(d.recordMembers)
	if !ok || found != 1<<len(d.recordMembers)-1 || d.at != len(d.text) {
		return false
	}
	*r = d.decoded
	return true
}

func (d *plainDecoder) object(members []member) (found uint32, ok bool) {
	if !d.take('{') {
		return 0, false
	}
	for i := 0; ; i++ {
		if i == len(members) || !d.name(members[i].name) {
			i = slices.IndexFunc(members, func(m member) bool { return d.name(m.name) })
		}
		if i < 0 || found&(1<<i) != 0 || !d.take(':') || !d.value(members[i].field) {
			return 0, false
		}
		found |= 1 << i
		if !d.take(',') {
			return found, d.take('}')
		}
	}
}

// name passes over want in quotes, if that comes next.
func (d *plainDecoder) name(want string) bool {
	rest, end := d.text[d.skipSpace():], len(want)+1
	if len(rest) <= end || rest[0] != '"' || rest[end] != '"' || rest[1:end] != want {
		return false
	}
	d.at += end + 1
	return true
}

func (d *plainDecoder) value(field any) (ok bool) {
	var err error
	switch field := field.(type) {
	case *string:
		*field, ok = d.string()
		return ok
	case *time.Time:
		text, ok := d.string()
		return ok && parseTime(text, field)
	case *Event:
		_, ok = d.object(d.eventMembers)
		return ok
	case *bool:
		*field = d.word("true")
		return *field || d.word("false")
	case *int:
		*field, err = strconv.Atoi(d.integer())
	case *int64:
		*field, err = strconv.ParseInt(d.integer(), 10, 64)
	case *uint64:
		*field, err = strconv.ParseUint(d.integer(), 10, 64)
	}
	return err == nil
}

// literal says which bytes stand for themselves in a string and need no check.
var literal = func() (is [256]bool) {
	for b := ' '; b <= '~'; b++ {
		is[b] = b != '"' && b != '\\'
	}
	return is
}()

func (d *plainDecoder) string() (string, bool) {
	if !d.take('"') {
		return "", false
	}
	text, start, end := d.text, d.at, d.at
	for end < len(text) && literal[text[end]] {
		end++
	}
	plainEnd := end
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	if end >= len(text) {
		return "", false
	}
	if d.at = end + 1; end == plainEnd {
		return text[start:end], true
	}
	unquoted, err := jsontext.AppendUnquote(nil, text[start-1:d.at])
	return string(unquoted), err == nil
}

// integer returns the sign and the digits that come next, or nothing if they
// have a leading zero.
func (d *plainDecoder) integer() string {
	start := d.skipSpace()
	d.take('-')
	first := d.at
	for d.at < len(d.text) && '0' <= d.text[d.at] && d.text[d.at] <= '9' {
		d.at++
	}
	if d.at-first > 1 && d.text[first] == '0' {
		return ""
	}
	return d.text[start:d.at]
}

func (d *plainDecoder) word(w string) bool {
	found := strings.HasPrefix(d.text[d.skipSpace():], w)
	if found {
		d.at += len(w)
	}
	return found
}

// take passes over white space, and then over b if that comes next.
func (d *plainDecoder) take(b byte) bool {
	found := d.skipSpace() < len(d.text) && d.text[d.at] == b
	if found {
		d.at++
	}
	return found
}

func (d *plainDecoder) skipSpace() (at int) {
	const space = 1<<' ' | 1<<'\t' | 1<<'\n' | 1<<'\r'
	for d.at < len(d.text) && uint64(space)>>d.text[d.at]&1 != 0 {
		d.at++
	}
	return d.at
}
