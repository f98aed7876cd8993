package settings

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFile is the size of the largest settings file, in bytes.
const MaxFile = 64 << 10

// Text returns a settings file as it is kept: in UTF-8 with no byte-order mark,
// and with Unix line ends.
func Text(file []byte) string {
	decoded, _, _ := transform.Bytes(xunicode.BOMOverride(encoding.Nop.NewDecoder()), file) // it replaces what it cannot decode
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded))
}

// Parse reads a settings file. What the file leaves out keeps its default. An
// error names the line that is at fault.
func Parse(file []byte) (Settings, error) {
	if len(file) > MaxFile {
		return Settings{}, fmt.Errorf("it is larger than %d KiB", MaxFile>>10)
	}
	text := Text(file)
	s, err := decode(text)
	if err != nil {
		return Settings{}, explain(text, err)
	}
	if err := s.validate(); err != nil {
		return Settings{}, blame(text, err)
	}
	return s, nil
}

func decode(text string) (Settings, error) {
	s := Default()
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&s)
	return s, err
}

// A lineError is what is wrong with a line.
type lineError struct {
	line  int
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }

// explain words an error of decode for whoever wrote text.
func explain(text string, err error) error {
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return &lineError{line, errUnknown(strings.Join(unknown.Errors[0].Key(), "."))}
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return err
	}
	line, _ := bad.Position()
	if lines := strings.Split(text, "\n"); line <= len(lines) {
		if cause := Unseen(lines[line-1]); cause != nil {
			return &lineError{line, cause}
		}
	}
	if f, err := find(strings.Join(bad.Key(), ".")); err == nil && strings.Contains(bad.Error(), "cannot decode") {
		return &lineError{line, f.errKind()}
	}
	return &lineError{line, errors.New(strings.TrimPrefix(bad.Error(), "toml: "))}
}

// Unseen returns what is wrong with a line that looks right, or nil.
func Unseen(line string) error {
	code, _, _ := strings.Cut(line, "#")
	switch {
	case !utf8.ValidString(line), strings.ContainsRune(line, 0):
		return errors.New("it is not in UTF-8; save the file with that encoding")
	case strings.ContainsAny(code, "“”„‘’«»"):
		return errors.New(`it has typographic quotes; type straight ones, as in "30s"`)
	}
	for _, r := range code {
		if r >= utf8.RuneSelf && (unicode.IsSpace(r) || !unicode.IsGraphic(r)) {
			return fmt.Errorf("it has a non-breaking space or an invisible character, %U; type the line again", r)
		}
	}
	return nil
}

// blame adds to an error of validate the first line with which it comes about.
func blame(text string, invalid error) error {
	for _, e := range entries(text) {
		if s, err := decode(text[:e.end]); err == nil {
			if err := s.validate(); err != nil && err.Error() == invalid.Error() {
				return &lineError{1 + strings.Count(text[:e.start], "\n"), invalid}
			}
		}
	}
	return invalid
}
