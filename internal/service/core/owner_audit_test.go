package core

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/fault"
	"gar/internal/network"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/store"
)

// told returns the records that f selects, one to a line.
func (r *rig) told(f audit.Filter) string {
	r.t.Helper()
	r.index.Dir = filepath.Join(r.stateDir, "index")
	page, err := r.readEvidence(r.t.Context(), api.AuditQuery{Filter: f})
	r.must(err)
	var lines []string
	for _, record := range page.Records {
		e := record.Event
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(e.AgentID, e.Action, e.ResourceID, e.Decision, e.ReasonCode, e.Risk)), " "))
	}
	return strings.Join(lines, "\n")
}

func (r *rig) tells(f audit.Filter, want ...string) {
	r.t.Helper()
	if got := r.told(f); got != strings.Join(want, "\n") {
		r.t.Errorf("the log says:\n%s\nwant:\n%s", got, strings.Join(want, "\n"))
	}
}

func TestIntentsRecordsSayWhatItChangesAndWhyItFailed(t *testing.T) {
	r := newRig(t)
	d := r.proposed(r.issue().Session, "r1")
	_, err := r.approve(t.Context(), d)
	r.must(err)
	change := fmt.Sprintf("update homes 1 to 2; old %s; new %s", homes1.SHA256, homes2.SHA256)
	proposal := "agent-1 propose intent-1 AWAITING_APPROVAL " + change
	r.tells(audit.Filter{Intent: d.ID}, proposal, "owner approve intent-1 APPROVED now: "+change)
	r.tells(audit.Filter{Agents: []string{"Agent"}}, proposal)

	op, err := r.operation("op-1")
	r.must(err)
	driver := &driver{core: r.core, op: &op}
	r.must(r.commit(driver.advance))
	r.must(driver.settle(operation.Failed(operation.NotApplied,
		fault.New(fault.BackupNotReady, "from 203.0.113.9: open world/playerdata/Notch.dat: no room"))))
	if got := r.told(audit.Filter{Intent: d.ID}); !strings.Contains(got, "BACKUP_NOT_READY from [address]: open world/playerdata/[file]: no room") {
		t.Errorf("the log says:\n%s", got)
	}
}

func TestRefusedLookupOfAPlayerIsRecordedWithoutThem(t *testing.T) {
	r := newRig(t)
	r.must(r.commit(func(tx *change) error {
		r.noteRefusals(tx, network.Attempts{"9.113.0.203.list.example.org": 1, "notch.skins.example.org": 2, "203.0.113.9:80": 1}, time.Now())
		return nil
	}))
	r.tells(audit.Filter{Event: "egress"}, "server connect 4 attempts at 3 destinations: example.org deny")
}

func TestLoginsAreRecordedAndWorkWithoutTheLog(t *testing.T) {
	const phrase = "correct horse battery staple"
	r := newRig(t)
	r.logins = logins{file: store.OwnerFile(filepath.Join(r.stateDir, "owner")), refusals: &r.refusals}
	r.must(r.logins.claim(phrase, func() error { return nil }))
	refused(t, fault.Unauthenticated)(r.login(t.Context(), "hunter2"))
	_, err := r.login(t.Context(), phrase)
	r.must(err)
	r.tells(audit.Filter{Event: "owner"}, "owner login deny UNAUTHENTICATED", "owner login allow")

	r.must(r.log.Close())
	_, err = r.login(t.Context(), phrase)
	r.must(err)
}

func TestGateThatClosedUnwatchedIsRecordedOnce(t *testing.T) {
	r := newRig(t)
	answer(r.mux, api.KeeperStatus, api.OrderStatus{Reason: "the guard fell silent"})
	r.must(r.record("gate", decided(r.gateEvent(itself, "open", "run-1"), nil)))
	for range 2 {
		r.must(r.noteUnseenLapse(t.Context()))
	}
	r.tells(audit.Filter{Event: "gate"}, "appliance open run-1 allow", "appliance closed the guard fell silent observed")
}

func TestFollowerIsGivenTheNextRecordThatMatches(t *testing.T) {
	r := newRig(t)
	anchor, err := r.anchorEvidence(t.Context(), rpc.None{})
	r.must(err)
	go func() {
		r.recordAnyway("disk", ownerEvent("other", ""))
		r.recordAnyway("owner", ownerEvent("awaited", ""))
	}()
	page, err := r.readEvidence(t.Context(), api.AuditQuery{Filter: audit.Filter{Event: "owner"}, Wait: true})
	if err != nil || len(page.Records) != 1 || page.Records[0].Event.Action != "awaited" || len(anchor.Key) == 0 {
		t.Errorf("%+v, %v", page, err)
	}
}
