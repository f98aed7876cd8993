package serverlog

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func readSaved(t *testing.T, log string) *Scanner {
	t.Helper()
	var s Scanner
	if err := s.ReadSaved(strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	return &s
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestLogReadsTheSameHoweverItWasSaved(t *testing.T) {
	lines := enableFailure[1:]
	log := strings.Join(lines, "\n") + "\n"
	each := func(format string) (out string) {
		for i, line := range lines {
			out += fmt.Sprintf(format, 10+i, line)
		}
		return out
	}
	header := func(other string) string { return strings.ReplaceAll(log, errorHeader, other) }
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(each("%[2]s\r\n"))
		return text
	}
	for name, saved := range map[string]string{
		"CRLF":             each("%[2]s\r\n"),
		"CR":               each("%[2]s\r"),
		"trailing spaces":  each("%[2]s  \n"),
		"no final newline": strings.TrimSuffix(log, "\n"),
		"BOM":              "\ufeff" + log,
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"invalid UTF-8":    strings.Replace(log, "disk", "di\xe9sk", 1),
		"gzip":             zipped(log),
		"colour":           each("\x1b[31;1m%[2]s\x1b[m\n"),
		"console":          header("[12:00:02 ERROR]: "),
		"prompt":           header(">....\r\x1b[K[12:00:02 ERROR]: "),
		"spaces for tabs":  strings.ReplaceAll(log, "\t", "    "),
		"quoted":           each("> %[2]s\n"),
		"Docker":           each("2026-01-02T12:00:02.1234567%dZ %s\n"),
		"Compose":          each("mc-1  | %[2]s\n"),
		"journald":         each("Jan 02 12:00:%d host java[812]: %s\n"),
		"panel":            each("[12:00:%d] %s\n"),
		"Multicraft":       header("02.01 12:00:02 [Server] Server thread/ERROR "),
		"Multicraft, all":  "02.01 12:00:02 [Server] [ERROR] " + strings.Join(append([]string{lines[0][len(errorHeader):]}, lines[1:]...), "\n02.01 12:00:02 [Server] [INFO] "),
		"with dates":       header("[2026-01-02 12:00:02.123] [Server thread/ERROR]: "),
		"with the logger":  header("[02Jan2026 12:00:02.123] [Server thread/ERROR] [Minecraft/]: "),
		"old":              header("2012-01-02 12:00:02 [SEVERE] "),
	} {
		if diff := cmp.Diff(scan(lines...).Findings(), readSaved(t, saved).Findings()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTraceAloneIsAFinding(t *testing.T) {
	if diff := cmp.Diff([]string{"other homes 1"}, summary(readSaved(t, strings.Join(enableFailure[2:], "\n")))); diff != "" {
		t.Error(diff)
	}
}

func TestHeaderWithinALineIsNoMargin(t *testing.T) {
	if got := summary(readSaved(t, infoHeader+"<Eve> one\ntwo "+errorHeader+"boom\n")); got != nil {
		t.Error(got)
	}
}

func TestWhatIsNoWholeLogIsRefused(t *testing.T) {
	for text, want := range map[string]error{
		"":                                nil,
		"motd=hello\n":                    ErrNotALog,
		"PK\x03\x04":                      ErrNotALog,
		zipped(infoHeader + "hello")[:30]: io.ErrUnexpectedEOF,
	} {
		if err := new(Scanner).ReadSaved(strings.NewReader(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzReadSaved(f *testing.F) {
	log := strings.Join(enableFailure, "\n")
	for _, seed := range []string{log, zipped(log), "\xff\xfe[\x00", "mc | " + log, "12:00:00 [SEVERE] ## a ##\n" + errorHeader + scriptTitle} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, log string) {
		var s Scanner
		_ = s.ReadSaved(strings.NewReader(log))
		assertSafe(t, s.Findings())
	})
}
