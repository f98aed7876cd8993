package ctl

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gar/internal/evidence"
)

func TestRecordsAreShownAsInertText(t *testing.T) {
	at := time.Date(2027, 1, 4, 12, 0, 0, 0, time.Local)
	const change = "update homes 1 to 2; remove shop 3"
	records := []evidence.Record{
		{EventName: "intent", Event: evidence.Event{AgentID: "agent-1", Action: "propose", Decision: "AWAITING_APPROVAL", DecisionID: "d1", Risk: change}},
		{EventName: "intent", Event: evidence.Event{AgentID: "owner", Action: "approve", Decision: "APPROVED", Risk: "now: " + change}},
		{EventName: "operation", Event: evidence.Event{Action: "outcome", ResourceID: "op-1", Decision: "ABORTED", ReasonCode: "X", Risk: "a\n\x1b[2Jb\u202e"}},
	}
	var out strings.Builder
	story := timeline{terminal: &terminal{out: &out}}
	for i := range records {
		records[i].Seq, records[i].Timestamp, records[i].Event.TraceID = uint64(i+1), at, "intent-1"
		story.add(records[i])
	}
	story.add(evidence.Record{EventName: "tool.call", Event: evidence.Event{Action: "get_operation", Decision: "allow"}})
	story.end("intent-1")
	story.record(records[2])
	want := `intent-1 with the digest d1
Monday, 2027-01-04 (` + at.Format("MST") + `)
     1  12:00:00.000  agent-1    propose -> AWAITING_APPROVAL
        update homes 1 to 2
        remove shop 3
     2  12:00:00.000  owner      approve -> APPROVED
        now
     3  12:00:00.000  -          operation outcome op-1 -> ABORTED X
        a [2Jb
Calls that only looked: 1. To list them: garctl audit show --intent intent-1 --event tool.call
     3  2027-01-04 12:00:00  -          operation outcome intent-1 op-1 -> ABORTED X (a [2Jb)
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestAuditRefusesBadFlagsBeforeItAsksForThePassphrase(t *testing.T) {
	for args, want := range map[string]string{
		"audit tail --since soon":          `"soon" is not a time`,
		"audit show --since 1h --until 2h": "--since must be before --until",
		"audit export all.json --plain":    "ends in .jsonl",
	} {
		if got := new(fakeAppliance).garctl(t, args, ""); got.code != exitError || !strings.Contains(got.err, want) {
			t.Errorf("%s: %+v", args, got)
		}
	}
}
