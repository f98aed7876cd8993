package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A decoder reads lines so strictly that no two verifiers can take one line
// to say different things.
type decoder struct {
	json  jsontext.Decoder
	plain *plainDecoder
}

func newDecoder() *decoder { return &decoder{plain: newPlainDecoder()} }

// line decodes text into l, which is zero after an error.
func (d *decoder) line(text []byte, l *Line) (err error) {
	if l.Checkpoint = nil; !d.plain.record(text, &l.Record) {
		*l, err = d.anyLine(text)
	}
	return err
}

// anyLine is the definition of a line that is not malformed.
func (d *decoder) anyLine(text []byte) (Line, error) {
	var c Checkpoint
	err := d.document(text, c.members())
	if err == nil && c.Type == checkpointType {
		return Line{Checkpoint: &c}, nil
	}

	var r Record
	var kind any // On a record it may have any type.
	recordErr := d.document(text, r.members(), member{"type", &kind})
	switch {
	case kind == checkpointType, c.Type == checkpointType:
		return Line{}, err
	case recordErr != nil:
		return Line{}, recordErr
	}
	return Line{Record: r}, nil
}

// document decodes text, which must be exactly one object.
func (d *decoder) document(text []byte, required []member, optional ...member) error {
	d.json.Reset(bytes.NewBuffer(text))
	found, err := d.object(slices.Concat(required, optional))
	if err != nil {
		return err
	}
	for i, m := range required {
		if found&(1<<i) == 0 {
			return fmt.Errorf("%s is missing", m.name)
		}
	}
	if _, err := d.json.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("text follows the object")
	}
	return nil
}

// object decodes the next object into members and skips names that are not
// among them. Bit i of found says that members[i] was there and not null.
func (d *decoder) object(members []member) (found uint32, err error) {
	if open, err := d.json.ReadToken(); err != nil || open.Kind() != '{' {
		return 0, errors.New("it is not an object")
	}
	for {
		token, err := d.json.ReadToken()
		if err != nil || token.Kind() == '}' {
			return found, err
		}
		name := token.String()
		i := slices.IndexFunc(members, func(m member) bool { return strings.EqualFold(m.name, name) })
		switch {
		case i >= 0 && members[i].name != name:
			err = fmt.Errorf("%s is in the wrong case", members[i].name)
		case i < 0 || d.json.PeekKind() == 'n':
			err = d.json.SkipValue()
		default:
			found |= 1 << i
			err = d.value(members[i])
		}
		if err != nil {
			return 0, err
		}
	}
}

func (d *decoder) value(m member) error {
	switch field := m.field.(type) {
	case *Event:
		_, err := d.object(field.members())
		return err
	case *time.Time:
		token, err := d.json.ReadToken()
		if err != nil || token.Kind() != '"' || !parseTime(token.String(), field) {
			return fmt.Errorf("%s is not a time like 2026-09-01T12:00:00Z", m.name)
		}
		return nil
	case *any:
		if d.json.PeekKind() != '"' {
			return d.json.SkipValue()
		}
	}
	err := json.UnmarshalDecode(&d.json, m.field)
	if _, mismatch := errors.AsType[*json.SemanticError](err); mismatch {
		return fmt.Errorf("%s has the wrong type, or is out of range", m.name)
	}
	return err
}

// parseTime sets t to the time in text. It adds the rules of the format that
// package time does not enforce.
func parseTime(text string, t *time.Time) bool {
	const seconds, offset = len("2006-01-02T15:04:05"), len("+07:00")
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil || text[len("2006-01-02T15")] != ':' {
		return false
	}
	fraction, utc := strings.CutSuffix(text[seconds:], "Z")
	if !utc {
		zone := text[len(text)-offset:]
		if fraction = strings.TrimSuffix(fraction, zone); zone[1:3] > "23" || zone[4:] > "59" {
			return false
		}
	}
	*t = parsed
	return fraction == "" || fraction[0] == '.' && len(fraction) <= len(".999999999")
}
