package ctl

import (
	"cmp"
	"context"

	"gar/internal/api"
	"gar/internal/finding"
	"gar/internal/tool"
)

type serverErrorsCmd struct {
	Cursor string `help:"Continue an earlier list."`
}

func (c serverErrorsCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.ServerErrors, tool.Page{Cursor: c.Cursor}, func(e tool.Errors) {
		o.previousRun(e.Previous)
		o.findings(e.Errors)
		switch {
		case !e.OK():
			o.say("The log of this run could not be read in full.")
		case len(e.Errors) == 0:
			o.say("This run has logged no errors.")
		case e.NextCursor != "":
			o.say("More: garctl server errors --cursor %s", e.NextCursor)
		}
	})
}

func (t *terminal) findings(findings []finding.Finding) {
	for _, f := range findings {
		t.finding(f)
	}
}

func (t *terminal) finding(f finding.Finding) {
	last := ""
	if f.LastSeen != "" {
		last = ", last at " + f.LastSeen
	}
	t.say("The log shows %s in %s (%dx%s, signature %s):", f.Kind, cmp.Or(f.Plugin, "the server"), f.Count, last, f.Signature)
	t.quote(f.Message)
	if f.Cause != f.Message {
		t.quote(f.Cause)
	}
}

func (t *terminal) previousRun(run finding.Run) {
	switch run.Ending {
	case finding.Crashed:
		t.say("The previous run crashed.")
	case finding.CutOff:
		t.say("The previous run's log ends without a stop: it was killed, or the machine went down.")
	default:
		return
	}
	t.findings(run.Findings)
	t.say("")
}

type (
	serverMuteCmd struct {
		Signatures []string `arg:"" optional:"" name:"signature" help:"From: garctl server errors"`
	}
	serverUnmuteCmd struct {
		Signatures []string `arg:"" name:"signature" help:"From: garctl server mute"`
	}
)

func (c serverMuteCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.ServerMute, api.Mute{Add: c.Signatures}, o.muted)
}

func (c serverUnmuteCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.ServerMute, api.Mute{Remove: c.Signatures}, o.muted)
}

func (t *terminal) muted(signatures []string) {
	var rows table
	for _, signature := range signatures {
		rows.add(signature)
	}
	t.list("MUTED", rows, "No error is muted.")
}
