package ctl

import (
	"os"
	"strings"
	"testing"
)

func TestLogIsExplainedWithoutAnAppliance(t *testing.T) {
	const log = "[12:00:00 ERROR]: Error occurred while enabling Homes v1\njava.io.IOException: no \x1b]0;x\adisk for 203.0.113.9\n\tat a.B.c(B.java:1)"
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"latest.log": log, "empty.log": "", "notes.txt": "hello", "cut.log.gz": "\x1f\x8b\x08"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for args, want := range map[string]struct {
		code int
		says string
	}{
		"latest.log":        {exitOK, "enable_failed in Homes (1x, last at 12:00:00"},
		"-":                 {exitOK, "disk for [address]\n  |   at a.B.c(B.java:1)\n"},
		"latest.log --json": {exitOK, `"plugin": "Homes"`},
		"empty.log":         {exitOK, "no errors"},
		"empty.log --json":  {exitOK, "{\n  \"findings\": []\n}\n"},
		"absent.log":        {exitError, "there is no file absent.log"},
		".":                 {exitError, "such as latest.log"},
		"notes.txt":         {exitError, "notes.txt is not a log"},
		"cut.log.gz":        {exitError, "cut short"},
	} {
		got := (&fakeAppliance{coreDown: true}).garctl(t, "log explain "+args, log)
		if got.code != want.code || !strings.Contains(got.out+got.err, want.says) || strings.Contains(got.out, "\x1b") {
			t.Errorf("%s: %+v", args, got)
		}
	}
}
