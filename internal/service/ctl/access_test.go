package ctl

import (
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/chore"
)

func waiting(id, line string) api.Chore {
	return api.Chore{ID: id, Request: chore.Request{Digest: "digest", Status: chore.Waiting, Frozen: chore.Frozen{
		ID: id, Principal: "agent-1", Line: line, Ask: chore.Ask{Rationale: "Trust me.\x1b[2J\nDigest  forged"},
	}}}
}

func TestAccessSendsOnlyWhatTheOwnerChose(t *testing.T) {
	request, command := waiting("access-1", ""), waiting("command-2", "kick Steve")
	for _, c := range []struct {
		chores             []api.Chore
		args, input, calls string
	}{
		{[]api.Chore{request, command}, "review", "r\ny\n", "/access/deny access-1; /access/approve {command-2 digest {0 0}}"},
		{[]api.Chore{request, command}, "review", "n\n\n", ""},
		{[]api.Chore{request, command}, "--yes review", "", ""},
		{[]api.Chore{command}, "--yes review", "", ""},
		{[]api.Chore{request}, "--yes review", "", ""},
		{[]api.Chore{command}, "--yes review command-2", "", "/access/approve {command-2 digest {0 0}}"},
		{[]api.Chore{command}, "--yes review command-2 --at 04:00", "", ""},
		{[]api.Chore{command}, "--yes review command-2 --when-empty", "", ""},
		{[]api.Chore{command}, "--yes review command-2 --rehearse", "", ""},
		{[]api.Chore{request, command}, "--yes access approve", "", ""},
		{[]api.Chore{request}, "access approve --uses 3 --for 1s", "y\n", "/access/approve {access-1 digest {3 1000}}"},
		{[]api.Chore{request}, "access approve --once", "n\n", ""},
		{[]api.Chore{request}, "--yes access approve --uses 0", "", ""},
		{[]api.Chore{request}, "--yes access approve --for 721h", "", ""},
		{[]api.Chore{command}, "--yes access approve --uses 2", "", ""},
	} {
		got := (&fakeAppliance{chores: c.chores}).garctl(t, c.args, phrase+"\n"+c.input)
		if got.calls != c.calls || strings.Contains(got.out, "\x1b") || strings.Contains(got.out, "\nDigest  forged") {
			t.Errorf("%s: %+v", c.args, got)
		}
	}
}
