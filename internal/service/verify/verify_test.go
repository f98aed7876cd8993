//go:build unix

package verify

import (
	"errors"
	"fmt"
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

func bundle(t *testing.T, lines []string) string {
	t.Helper()
	var b strings.Builder
	err := evidence.WriteBundle(&b, evidence.Bundle{Source: evidence.Head{Seq: 6, Hash: lastHash(lines)}}, func(yield func(evidence.Line, error) bool) {
		evidence.Lines(strings.NewReader(strings.Join(lines, "")))(yield)
	})
	if err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func lastHash(lines []string) (hash string) {
	for r, err := range evidence.Read(strings.NewReader(strings.Join(lines, ""))) {
		if err == nil {
			hash = r.Hash
		}
	}
	return hash
}

func TestOnlyASignedRecordAccountsForMissingSegments(t *testing.T) {
	t.Chdir(t.TempDir())
	older := writeLog(t, "ours")
	log, err := evidence.Open("ours")
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(log.Append(evidence.PruneEvent, evidence.Event{ResourceID: "3:" + lastHash(older[:3])}), log.Close())
	text, readErr := os.ReadFile("ours/000001.jsonl")
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(text)))
	for kept, want := range map[[2]int]string{
		{4, 10}: "Record 7 says that the appliance deleted the records before 4.",
		{5, 10}: "The records before 5 are not here, and no signed record says",
		{4, 9}:  "The records before 4 are not here, and no signed record says",
	} {
		if err := os.WriteFile("kept", []byte(strings.Join(lines[kept[0]:kept[1]], "")), 0o600); err != nil {
			t.Fatal(err)
		}
		for args, exit := range map[string]int{"kept --key ours/key.pub": exitDamaged, "kept --key ours/key.pub --partial": exitIntact} {
			var out strings.Builder
			if got := Main(strings.Fields(args), &out, &out); got != exit || !strings.Contains(out.String(), want) {
				t.Errorf("%s exited with %d, want %d and %q:\n%s", args, got, exit, want, &out)
			}
		}
	}
}

func TestLogMayComeThroughAPipe(t *testing.T) {
	t.Chdir(t.TempDir())
	log := writeLog(t, "ours")
	for text, want := range map[string]string{strings.Join(log, ""): "INTACT\nrecords             6", bundle(t, log): "save it as a file"} {
		r, w, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		if _, err := w.WriteString(text); errors.Join(err, w.Close()) != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		Main([]string{fmt.Sprint("/dev/fd/", r.Fd()), "--key", "ours/key.pub"}, &out, &out)
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q:\n%s", want, &out)
		}
	}
}

func TestResultsAndExitCodes(t *testing.T) {
	t.Chdir(t.TempDir())
	other := writeLog(t, "other")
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
		"1.jsonl":  log[:2],
		"2.jsonl":  log[2:4],
		"3.jsonl":  log[4:],
		"cut":      log[:4],
		"resaved":  {"\ufeff", strings.Join(log, "")},
		"bundle":   {bundle(t, log)},
		"range":    {bundle(t, log[4:])},
		"filtered": {bundle(t, slices.Concat(log[:1], log[2:]))},
		"anchor3":  log[3:4],
		"anchor6":  {"GAR: the backup is done.\r\n`", strings.TrimSpace(log[7]), "`\r\n"},
		"foreign":  other[7:],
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
		{"*.jsonl --key ours/key.pub", 0, intact},
		{"bundle --key ours/key.pub", 0, intact},
		{"bundle --key ours/key.pub --anchor anchor3 --anchor anchor6", 0, intact + "anchors             2\n"},
		{"whole --key ours/key.pub --partial", 0, intact},
		{"range --key ours/key.pub", 0, "PARTIAL: records 4 to 6 of a longer log are intact\n"},
		{"3.jsonl --key ours/key.pub --partial --json", 0, `"first_seq":4,"partial":true`},
		{"--help", 0, "Usage: gar-verify FILE..."},

		{"edited --key ours/key.pub", 2, "content@2: the record does not match its hash"},
		{"second first --key ours/key.pub", 2, "sequence@3"},
		{"1.jsonl 3.jsonl 2.jsonl --key ours/key.pub", 2, "Name them oldest first: 1.jsonl 2.jsonl 3.jsonl\n"},
		{"3.jsonl 1.jsonl 2.jsonl --key ours/key.pub --partial", 2, "out of order"},
		{"1.jsonl 3.jsonl --key ours/key.pub", 2, "3.jsonl does not begin where 1.jsonl ends"},
		{"2.jsonl 3.jsonl --key ours/key.pub", 2, "The records before 3 are not here"},
		{"cut --key ours/key.pub --anchor anchor6", 2, "rollback@3: the log ends here"},
		{"empty --key ours/key.pub --anchor anchor6", 2, "rollback@0"},
		{"whole --key ours/key.pub --anchor foreign", 2, "anchor_invalid@6"},
		{"filtered --key ours/key.pub", 2, "it was filtered"},
		{"bundle --key other/key.pub", 2, "checkpoint@3"},
		{"resaved --key ours/key.pub", 2, "resaved starts with a byte-order mark"},
		{"unsigned --key ours/key.pub", 2, "unanchored@3"},
		{"whole --key other/key.pub", 2, "the key is not its appliance's key.pub"},
		{"noise --key ours/key.pub", 2, "Why the first is malformed: it is not an object."},
		{"deleted --json --key ours/key.pub", 2, `{"intact":false,"records":5,"checkpoints":2,"head_seq":6,"signed_through":6,` +
			`"unanchored_records":0,"problems":[{"kind":"sequence","seq":3},{"kind":"chain","seq":3}],"first_seq":1,"partial":false,"empty":false}` + "\n"},

		{"", 1, "error: no log was named"},
		{"whole", 1, "error: --key is missing"},
		{"whole --key ours/key.pub --x", 1, "error: flag provided but not defined"},
		{"whole --key ours/key.pub --anchor first", 1, "error: first holds no checkpoint"},
		{"bundle whole --key ours/key.pub", 1, "error: bundle is a bundle, which is checked by itself"},
		{"bundle --key bundle", 1, "error: bundle does not hold 32 bytes"},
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
