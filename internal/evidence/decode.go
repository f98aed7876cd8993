package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// timeShape holds the rules for times that package time does not enforce.
var timeShape = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

// A decoder reads lines so strictly that no two verifiers can take one line
// to say different things. The zero value is ready for use.
type decoder struct {
	json jsontext.Decoder
}

func (d *decoder) line(text []byte) (line, error) {
	var r Record
	var kind string
	recordErr := d.document(text, []member{
		{"v", &r.Version},
		{"seq", &r.Seq},
		{"eventName", &r.EventName},
		{"timestamp", &r.Timestamp},
		{"event", &r.Event},
		{"prevHash", &r.PrevHash},
		{"hash", &r.Hash},
	}, member{"type", &kind})
	if recordErr == nil && kind != checkpointType {
		return line{record: r}, nil
	}

	var c checkpoint
	err := d.document(text, []member{
		{"v", &c.Version},
		{"type", &c.Type},
		{"seq", &c.Seq},
		{"hash", &c.Hash},
		{"count", &c.Count},
		{"issuedAt", &c.IssuedAt},
		{"keyId", &c.KeyID},
		{"signature", &c.Signature},
	})
	switch {
	case c.Type != checkpointType:
		return line{}, cmp.Or(recordErr, err)
	case err != nil:
		return line{}, err
	}
	return line{checkpoint: &c}, nil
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
		return 0, errors.New("not an object")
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
			err = d.value(members[i].field)
		}
		if err != nil {
			return 0, err
		}
	}
}

func (d *decoder) value(field any) error {
	switch field := field.(type) {
	case *Event:
		_, err := d.object(field.members())
		return err
	case *time.Time:
		var text []byte
		if raw, err := d.json.ReadValue(); err == nil {
			text, _ = jsontext.AppendUnquote(nil, raw) // Anything but a string fails timeShape.
		}
		if !timeShape.Match(text) {
			return errors.New("a time is not in RFC 3339 form")
		}
		return field.UnmarshalText(text)
	}
	return json.UnmarshalDecode(&d.json, field)
}
