package serverlog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const (
	readSize = 128 << 10
	// maxMargin is how much another program can have put before each line.
	maxMargin = 128
	// maxStrange is how many lines in a row are searched for a margin or a
	// foreign header before only one in that many is.
	maxStrange = 1000
)

// ErrNotALog says that text has neither a line of a server's log nor a stack trace.
var ErrNotALog = errors.New("no line of it is from a Minecraft server's log")

// ReadSaved reads a whole log as it was rotated or as someone saved it: plain or
// in gzip, in UTF-8 or marked UTF-16, and with what a panel, Docker or journald
// put before each line. On an error, s keeps what was read before it.
func (s *Scanner) ReadSaved(r io.Reader) error {
	buffered := bufio.NewReaderSize(r, readSize)
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" { // An error returns on the next read.
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return err
		}
		buffered = bufio.NewReaderSize(unzipped, readSize)
	}
	start, _ := buffered.Peek(maxLine)
	r = buffered
	if hasPrefix(start, "\xef", "\xfe", "\xff") { // Only a byte order mark is worth the copying.
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	if bytes.Contains(start, []byte("\r")) && !bytes.Contains(start, []byte("\n")) {
		r = transform.NewReader(r, runes.Map(returnToFeed))
	}

	s.copied = new(copied)
	defer func() { s.copied = nil }()
	_, err := io.CopyBuffer(s, struct{ io.Reader }{r}, make([]byte, readSize))
	_, _ = s.Write([]byte("\n"))
	if err == nil && s.copied.written && !s.started && !s.record.open {
		return ErrNotALog
	}
	return err
}

func returnToFeed(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// foreignHeader matches the headers of older servers, of other logging settings
// and of hosting panels. It captures the time, the thread and the level.
var foreignHeader = regexp.MustCompile(`^\[?(?:[\w./-]{5,11}[ T])?(\d\d:\d\d:\d\d)(?:[.,]\d+)?\]? (?:\[Server\] )?\[?(?:([^\]/]+)/)?` +
	`(INFO|WARN(?:ING)?|ERROR|SEVERE|FATAL)\b\]?(?: \[[^\]]*\]:|:)?(?: |$)`)

// copied undoes what was done to the lines of a log on their way to a file.
type copied struct {
	written bool // whether there was any text
	// native reports that lines begin with Paper's header. No other is then
	// looked for, so that no text within a line can pass for one.
	native  bool
	margin  []byte // what stood before the last header
	strange int    // lines since the last header
	room    []byte
}

// original returns text as the server would have written it.
func (c *copied) original(text []byte) []byte {
	if len(text) == 0 {
		return text
	}
	c.written = true
	if c.native || c.margin != nil && fits(text, c.margin) {
		return withoutPrompt(text[len(c.margin):])
	}
	if c.strange++; c.strange > maxStrange && c.strange%maxStrange != 0 && !hasHeader(text) {
		return text
	}
	for i := range min(len(text), maxMargin) {
		if text[i] == '[' && hasHeader(text[i:]) {
			c.native, c.margin, c.strange = i == 0, bytes.Clone(text[:i]), 0
			return text[i:]
		}
	}
	if match := foreignHeader.FindSubmatchIndex(text); match != nil {
		message := text[match[1]:]
		if string(text[match[6]:match[7]]) == "INFO" && (isTraceLine(message) || opensException(message)) {
			c.strange = 0
			return message // Multicraft gives this header to every line that had none.
		}
		template := "[$1] [$2/$3]: "
		if match[4] < 0 {
			template = "[$1 $3]: "
		}
		c.room, c.strange = append(foreignHeader.Expand(c.room[:0], []byte(template), text, match), message...), 0
		return c.room
	}
	return text
}

// withoutPrompt drops what the console redraws before a line, and the byte order
// mark of a file that was joined to another.
func withoutPrompt(text []byte) []byte {
	if hasPrefix(text, ">", ".", "\r", "\ufeff") {
		if rest := bytes.TrimLeft(text, ">. \r\ufeff"); hasHeader(rest) {
			return rest
		}
	}
	return text
}

func hasHeader(text []byte) bool { return new(line).parse(text) }

// fits reports whether text starts like margin, whatever its digits are.
func fits(text, margin []byte) bool {
	if len(text) < len(margin) {
		return false
	}
	for i, c := range margin {
		if text[i] != c && (!isDigit(c) || !isDigit(text[i])) {
			return false
		}
	}
	return true
}
