package core

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/finding"
	"gar/internal/observe"
	"gar/internal/operation"
	"gar/internal/rpc"
	"gar/internal/tool"
)

func TestErrorsPageStablyAndFitAResponseWhileTheLogGrows(t *testing.T) {
	// JSON doubles each of these, and doubles it again when a page is sent as text.
	text := strings.Repeat(`"`, 220)
	const total = 500
	var logged atomic.Int32
	mux, socket := rpc.NewMux(os.Getuid()), filepath.Join(t.TempDir(), "s")
	long := finding.Finding{Message: text, Cause: text, Trace: []string{text, text}}
	answer(mux, api.HostProcess, observe.Process{State: observe.Running, RunID: "run"})
	answer(mux, api.ReadPreviousRun, finding.Run{Ending: finding.Crashed, Findings: []finding.Finding{long, long, long, long, long}})
	api.ReadLog.Handle(mux, func(context.Context, observe.Process) (log observe.Log, _ error) {
		for i := range min(logged.Add(100), total) {
			f := long
			f.Signature = fmt.Sprint(i)
			log.Findings = append(log.Findings, f)
		}
		log.Complete = true
		return log, nil
	})
	l, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = mux.Serve(t.Context(), l) }()
	peer := rpc.NewClient("peer", socket, time.Minute)
	c := &core{host: peer, reader: peer}

	seen := 0
	for page := (tool.Page{Cursor: "earlier-run:7", Limit: new(tool.MaxLimit)}); page.Cursor != ""; {
		got, err := c.recentErrors(t.Context(), page)
		structured, _ := json.Marshal(got)
		asText, _ := json.Marshal(string(structured))
		if size := len(structured) + len(asText); err != nil || size > tool.MaxResponse || (got.Previous.Ending != "") != (seen == 0) {
			t.Fatalf("after %d errors: %d bytes, previous run %q, %v", seen, size, got.Previous.Ending, err)
		}
		for _, f := range got.Errors {
			if f.Signature != fmt.Sprint(seen) {
				t.Fatalf("error %d is %s", seen, f.Signature)
			}
			seen++
		}
		page.Cursor = got.NextCursor
	}
	if seen != total {
		t.Errorf("saw %d errors", seen)
	}
	refused(t, fault.InvalidRequest)(c.recentErrors(t.Context(), tool.Page{Cursor: "nonsense"}))
}

func TestFailedStepNamesNoPlayersFile(t *testing.T) {
	for message, want := range map[string]string{
		"open world/playerdata/123e4567.dat: no space left": "open world/playerdata/[file]: no space left",
		"chown /data/plugins/Homes/of/Zed Z.yml: read-only": "chown /data/plugins/Homes/[file]: read-only",
		"plugins/homes.jar is not the approved jar":         "plugins/homes.jar is not the approved jar",
	} {
		failure := fault.New(fault.NotFound, "%s", message)
		op := tool.Operation{Failure: failure, Steps: []operation.Step{{Outcome: operation.Outcome{Detail: message, Failure: failure}}}}
		got := withoutFileNames(op)
		if step := got.Steps[0]; got.Failure.Message != want || step.Detail != want || step.Failure.Message != want || op.Steps[0].Detail != message {
			t.Errorf("%q became %+v", message, got)
		}
	}
}
