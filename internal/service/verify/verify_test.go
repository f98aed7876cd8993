//go:build unix

package verify

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"gar/internal/evidence"
)

// writeLog has the appliance's own writer put a log into dir, and returns its
// lines: three records, a checkpoint, three records and a checkpoint.
func writeLog(t *testing.T, dir string) []string {
	t.Helper()
	log, err := evidence.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, action := range []string{"one", "two", "three", "four", "five", "six"} {
		err = errors.Join(err, log.Append("owner", evidence.Event{Action: action, Producer: "enforced:test"}))
		if action == "three" {
			err = errors.Join(err, log.Checkpoint())
		}
	}
	if err := errors.Join(err, log.Close()); err != nil {
		t.Fatal(err)
	}
	text, err := os.ReadFile(dir + "/000001.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return slices.Collect(strings.Lines(string(text)))
}

func TestResultsAndExitCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	writeLog(t, "other")
	log := writeLog(t, "ours")
	key, err := os.ReadFile("ours/key.pub")
	if err != nil {
		t.Fatal(err)
	}
	for name, lines := range map[string][]string{
		"whole":    log,
		"edited":   {strings.Replace(strings.Join(log, ""), `"two"`, `"2"`, 1)},
		"deleted":  slices.Concat(log[:1], log[2:]),
		"unsigned": log[:3],
		"tail":     log[:7],
		"first":    {log[0], strings.TrimSpace(log[1])},
		"second":   log[2:],
		"empty":    nil,
		"noise":    {"\x1b[2J\n"},
		"crlf.pub": {" ", strings.TrimSpace(string(key)), "\r\n"},
		"half.pub": {string(key[:24])},
	} {
		if err := os.WriteFile(name, []byte(strings.Join(lines, "")), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	const intact = "INTACT\nrecords             6\ncheckpoints         2\nlast record         6\nsigned through      6\nunanchored records  0\n"
	for _, c := range []struct {
		args string
		exit int
		want string
	}{
		{"whole --key ours/key.pub", 0, intact},
		{"--key=crlf.pub whole", 0, intact},
		{"first --key ours/key.pub second", 0, intact},
		{"tail --key ours/key.pub", 0, "unanchored records  3\nNo signature covers the records after 3"},
		{"empty --key ours/key.pub", 0, "EMPTY"},
		{"empty --key ours/key.pub --json", 0, `"problems":[],"first_seq":0,"partial":false,"empty":true}`},
		{"--help", 0, "Usage: gar-verify FILE..."},

		{"edited --key ours/key.pub", 2, "content@2: the record does not match its hash"},
		{"second first --key ours/key.pub", 2, "sequence@3"},
		{"unsigned --key ours/key.pub", 2, "unanchored@3"},
		{"whole --key other/key.pub", 2, "the key is not its appliance's key.pub"},
		{"noise --key ours/key.pub", 2, "NOT INTACT"},
		{"deleted --json --key ours/key.pub", 2, `{"intact":false,"records":5,"checkpoints":2,"head_seq":6,"signed_through":6,` +
			`"unanchored_records":0,"problems":[{"kind":"sequence","seq":3},{"kind":"chain","seq":3}],"first_seq":1,"partial":false,"empty":false}` + "\n"},

		{"", 1, "error: no log was named"},
		{"whole", 1, "error: --key is missing"},
		{"whole --key ours/key.pub --anchor x", 1, "error: flag provided but not defined"},
		{"whole --key half.pub", 1, "error: half.pub does not hold 32 bytes in base64"},
		{"whole --key whole", 1, "hint: --key takes the appliance's key.pub"},
		{"whole absent --key ours/key.pub", 1, "error: open absent: no such file"},
		{"ours --key ours/key.pub", 1, "is a directory"},
	} {
		var stdout, stderr strings.Builder
		exit := Main(strings.Fields(c.args), &stdout, &stderr)
		said, other := stdout.String(), stderr.String()
		if c.exit == exitUnchecked {
			said, other = other, said
		}
		if exit != c.exit || !strings.Contains(said, c.want) || other != "" || strings.Contains(said, "\x1b") {
			t.Errorf("gar-verify %s exited with %d, want %d and %q:\n%s%s", c.args, exit, c.exit, c.want, &stdout, &stderr)
		}
	}
}
