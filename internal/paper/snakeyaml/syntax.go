package snakeyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
)

// maxMarks bounds the characters that can begin a value, and with them the
// nodes that package yaml builds before any can be counted. Tabs count too,
// since tighten writes much for each.
const maxMarks = 60_000

// compose returns the top node of the one document in text. Package yaml does
// the parsing; where its syntax is not SnakeYAML's, it is given other text.
func (d Dialect) compose(encoded []byte) (*yaml.Node, error) {
	text, err := d.decode(encoded)
	if err != nil {
		return nil, err
	}
	if marks(text) > maxMarks {
		return nil, errBomb
	}
	top, err := d.document(text)
	if err != nil && loosen(text) != text {
		text = loosen(text)
		top, err = d.document(text)
	}
	if tight := d.tighten(text); err == nil && tight != text {
		_, err = d.document(tight)
	}
	if err != nil {
		return nil, explain(err, text)
	}
	return top, nil
}

// decode returns text in UTF-8, with \n for every line end.
func (d Dialect) decode(text []byte) (_ string, err error) {
	switch utf16 := bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff")); {
	case utf16 && d == Configurate:
		return "", errors.New("it is in UTF-16, and Paper reads it as UTF-8")
	case utf16:
		text, err = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM).NewDecoder().Bytes(text)
	case d == Configurate:
		text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	case !utf8.Valid(text):
		return "", errors.New("it is not in UTF-8, so Paper cannot read it")
	}
	return lineEnds.Replace(strings.TrimPrefix(string(text), "\uFEFF")), err
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func marks(text string) (n int) {
	for _, mark := range []string{":", ",", "[", "{", "?", "- ", "\t", "-\n", "-\u0085", "-\u2028", "-\u2029"} {
		n += strings.Count(text, mark)
	}
	return n
}

func (d Dialect) document(text string) (*yaml.Node, error) {
	if d == Configurate {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, ErrEmpty
	} else if err != nil {
		return nil, err
	}
	if err := decoder.Decode(new(yaml.Node)); err == nil {
		return nil, errors.New("it holds more than one YAML document")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return document.Content[0], nil
}

var (
	// An unquoted message with a colour code, such as &cNo!, is an anchor.
	anchor    = regexp.MustCompile(`(?:[:-] +|[\[,] *)[&*][^\s:,\[\]{}/.*&"]+(?:\s|$)`)
	notInName = regexp.MustCompile(`[^\w\s&*:,\[-]`)
	surrogate = regexp.MustCompile(`\\u[dD][89a-fA-F][[:xdigit:]]{2}`)
	blockTab  = regexp.MustCompile(`([|>][-+]? *\n+ +)\t`)
	directive = regexp.MustCompile(`\A(?:%.*\n)+---`)
)

// loosen rewrites what SnakeYAML allows and package yaml does not: an anchor
// with any name, an escaped surrogate, a block that begins with a tab, and any directive.
func loosen(text string) string {
	text = anchor.ReplaceAllStringFunc(text, func(s string) string { return notInName.ReplaceAllString(s, "_") })
	text = surrogate.ReplaceAllLiteralString(text, `\uFFFD`)
	text = blockTab.ReplaceAllString(text, "${1}_")
	return directive.ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) + "---" })
}

var (
	leadingTab = regexp.MustCompile(`(?m)^( *)\t[ \t]*`)
	innerTab   = regexp.MustCompile(`\t[ \t]*`)
	escapes    = strings.NewReplacer(`\/`, `\@/`, `\'`, `\@'`, "\\\t", `\@`)
)

// tighten returns text that package yaml refuses if text has what only
// SnakeYAML does: a tab before a token, or an escaped /, ' or tab. It puts an @ in
// those places, which is harmless within a scalar or a comment, and can neither
// begin a token nor be escaped. The colon keeps it from continuing a scalar.
//
// Configurate refuses a tab only in the indent of a line that would continue a
// plain scalar. A comment before that line has the same effect.
func (d Dialect) tighten(text string) string {
	switch text = escapes.Replace(text); {
	case !strings.Contains(text, "\t"):
		return text
	case d == Configurate:
		return leadingTab.ReplaceAllString(text, "$1#\n$0")
	}
	return innerTab.ReplaceAllLiteralString(leadingTab.ReplaceAllString(text, "$1@: "), " @ ")
}

var (
	errorLine   = regexp.MustCompile(`^yaml: line (\d+): `)
	placeholder = regexp.MustCompile(`@[\w.-]+@|\$\{[\w.-]+\}`)
)

// explain names the usual causes of a syntax error, if its line has one.
func explain(err error, text string) error {
	match := errorLine.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	// Package yaml counts from 0 in some errors, and from 1 in others.
	reported, _ := strconv.Atoi(match[1])
	number := 0
	for line := range strings.Lines(text) {
		switch number++; {
		case number < reported || number > reported+1:
		case strings.Contains(line, "\t"):
			return fmt.Errorf("line %d has a tab, where Paper takes only spaces (%w)", number, err)
		case placeholder.MatchString(line):
			return fmt.Errorf("line %d has %s, which the plugin's build should have filled in (%w)", number, placeholder.FindString(line), err)
		}
	}
	return err
}
