package ctl

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
)

type auditCmd struct {
	Tail   auditTailCmd   `cmd:"" help:"Show the latest records."`
	Show   auditShowCmd   `cmd:"" help:"Show all records that match, or tell one change's story."`
	Verify auditVerifyCmd `cmd:"" help:"Check that no signed record was changed, removed or moved."`
	Export auditExportCmd `cmd:"" help:"Write the evidence and its public key to the outbox, for gar-verify."`
	Anchor auditAnchorCmd `cmd:"" help:"Print a signature of the log up to now. Kept elsewhere, it shows if the end is cut off."`
	Key    auditKeyCmd    `cmd:"" help:"Print the public key that verifies the evidence."`
	Prune  auditPruneCmd  `cmd:"" help:"Delete the oldest segments, to make room."`
}

type spanFlags struct {
	Since string `placeholder:"TIME" help:"From this time: 90m, '2 days ago', yesterday, 14:30, 2027-01-31 or '2027-01-31 14:30'."`
	Until string `placeholder:"TIME" help:"Up to and including this time."`
}

func (f spanFlags) span() (audit.Span, error) { return audit.ParseSpan(f.Since, f.Until, time.Now()) }

type filterFlags struct {
	spanFlags
	Agent    []string `placeholder:"ID" help:"Only what these did: a session's ID or name, owner, or appliance."`
	Decision string   `placeholder:"deny" help:"Only this decision: allow, deny, observed, or a status such as ROLLED_BACK."`
	Event    string   `placeholder:"NAME" help:"Only this kind of record, such as tool.call, owner, intent or gate."`
	Intent   string   `placeholder:"ID" help:"Only one change, by the ID of its intent or its operation."`
}

var decisionWords = map[string]string{"allowed": "allow", "denied": "deny", "refused": "deny"}

func (f filterFlags) filter() (audit.Filter, error) {
	span, err := f.span()
	intent := strings.ToLower(f.Intent)
	if number := strings.TrimPrefix(intent, "op-"); number != "" && strings.Trim(number, "0123456789") == "" {
		intent = "intent-" + number
	}
	return audit.Filter{
		Span: span, Agents: f.Agent, Event: f.Event, Intent: intent,
		Decision: cmp.Or(decisionWords[strings.ToLower(f.Decision)], f.Decision),
	}, err
}

type auditTailCmd struct {
	Lines  uint16 `short:"n" default:"20" help:"How many of the last records to show."`
	Follow bool   `short:"f" help:"Go on showing new records until Ctrl-C."`
	filterFlags
}

func (c auditTailCmd) Run(ctx context.Context, o *owner) error {
	filter, err := c.filter()
	if err != nil {
		return err
	}
	shown, err := o.records(ctx, api.AuditQuery{Filter: filter, Last: new(int(c.Lines))}, c.Follow, o.record)
	if err == nil && shown == 0 && !c.Follow {
		o.say("No record matches.")
	}
	return err
}

type auditShowCmd struct{ filterFlags }

func (c auditShowCmd) Run(ctx context.Context, o *owner) error {
	filter, err := c.filter()
	if err != nil {
		return err
	}
	each := o.record
	if filter.Intent != "" && filter.Event == "" {
		story := &timeline{terminal: o.terminal}
		defer story.end(filter.Intent)
		each = story.add
	}
	switch shown, err := o.records(ctx, api.AuditQuery{Filter: filter}, false, each); {
	case err != nil || shown > 0:
		return err
	case filter.Intent != "":
		return fault.New(fault.NotFound, "no record of %q matches", inert.Clip(c.Intent, 64)).WithHint("garctl intent list --all")
	}
	o.say("No record matches.")
	return nil
}

// records prints all that q selects, with forPeople unless JSON is wanted, and returns how many.
func (o *owner) records(ctx context.Context, q api.AuditQuery, follow bool, forPeople func(evidence.Record)) (shown int, _ error) {
	malformed := false
	page, err := call(ctx, o, api.AuditRead, q)
	for ; err == nil; page, err = patiently(ctx, o, api.AuditRead, q) {
		for _, r := range page.Records {
			if !o.json {
				forPeople(r)
			} else if err := o.printJSONLine(r); err != nil {
				return shown, err
			}
		}
		if page.Malformed > 0 && !malformed {
			malformed = true
			fmt.Fprintln(o.err, "garctl: some lines of the log are no records; run: garctl audit verify")
		}
		if shown += len(page.Records); !page.More && !follow {
			return shown, nil
		}
		q.After, q.Last, q.Wait = page.Through, nil, follow
	}
	if follow && ctx.Err() != nil {
		return shown, nil // that is how following ends
	}
	return shown, err
}

func (t *terminal) printJSONLine(v any) error {
	encoded, err := json.Marshal(v)
	if err == nil {
		_, err = fmt.Fprintln(t.out, inert.JSON(string(encoded)))
	}
	return err
}
