package ctl

import (
	"context"
	"path"
	"strings"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/rpc"
	"gar/internal/settings"
	"gar/internal/verb"
)

type policyCmd struct {
	List    policyListCmd    `cmd:"" default:"withargs" help:"List the verbs in force."`
	Explain policyExplainCmd `cmd:"" help:"Say what would become of an agent's command, and do nothing."`
	Edit    policyEditCmd    `cmd:"" help:"Edit your own verbs."`
	Put     policyPutCmd     `cmd:"" help:"Replace your own verbs with a file from the inbox."`
}

type policyListCmd struct {
	verbsFlag
}

func (c policyListCmd) Run(ctx context.Context, o *owner) (err error) {
	var p api.Policy
	if onAppliance() && c.Verbs == "" {
		p, err = call(ctx, o, api.PolicyShow, rpc.None{})
	} else {
		var catalogue verb.Catalogue
		p.File, catalogue, err = c.read(ctx, o)
		p.Verbs = catalogue.Verbs()
	}
	if err != nil {
		return err
	}
	if o.json {
		return o.printJSON(p)
	}
	var rows table
	for _, v := range p.Verbs {
		rows.add(v.Name, v.Usage(), v.Class, v.Outlook(verb.Widest()).Decision, v.Origin)
	}
	o.list("VERB COMMAND CLASS DECISION FROM", rows, "No verb is in force.")
	if p.Mistake != "" {
		o.say("Your file is not in force: %s. To mend it: garctl policy edit", p.Mistake)
	}
	return nil
}

type policyExplainCmd struct {
	Command []string `arg:"" help:"The command, as an admin would type it."`
	Agent   string   `placeholder:"ID" help:"Decide with this session's mode, scope and grants."`
	verbsFlag
}

// Run succeeds whatever the decision is.
func (c policyExplainCmd) Run(ctx context.Context, o *owner) error {
	e, err := c.explain(ctx, o)
	if err != nil {
		return err
	}
	if o.json {
		return o.printJSON(e)
	}
	var rows table
	rows.add("Decision", e.Decision)
	rows.add("Source", e.Source)
	if e.Verb != "" {
		rows.add("Verb", e.Verb)
		rows.add("Line", e.Line)
	}
	rows.add("Why", e.Reason)
	rows.add("Next", e.Next)
	o.print(rows)
	return nil
}

func (c policyExplainCmd) explain(ctx context.Context, o *owner) (api.Explanation, error) {
	typed := strings.Join(c.Command, " ")
	file, catalogue, err := c.read(ctx, o)
	switch {
	case err != nil:
		return api.Explanation{}, err
	case onAppliance():
		return call(ctx, o, api.PolicyExplain, api.PolicyQuery{Command: typed, Agent: c.Agent, File: []byte(file)})
	case c.Agent != "":
		return api.Explanation{}, errNoSessionsHere
	}
	command, err := catalogue.Match(typed)
	if err != nil {
		return api.Explanation{Trace: verb.Refused(err)}, nil
	}
	return api.Explanation{Trace: command.Verb.Outlook(verb.Widest()), Line: command.Line}, nil
}

type policyEditCmd struct {
	resumable
}

func (c policyEditCmd) Run(ctx context.Context, o *owner) error {
	before, err := call(ctx, o, api.PolicyShow, rpc.None{})
	if err != nil {
		return err
	}
	return o.editText(ctx, editing{
		name: path.Base(appliance.VerbsFile), text: before.File, from: c.From, command: "garctl policy edit",
		save: func(text string) error { return o.writeVerbs(ctx, before, []byte(text)) },
	})
}

type policyPutCmd struct {
	File string `arg:"" help:"The file, by its name in the inbox."`
}

func (c policyPutCmd) Run(ctx context.Context, o *owner) error {
	before, err := call(ctx, o, api.PolicyShow, rpc.None{})
	if err != nil {
		return err
	}
	file, err := o.readInbox(c.File, settings.MaxFile)
	if err != nil {
		return err
	}
	return o.writeVerbs(ctx, before, file)
}

func (o *owner) writeVerbs(ctx context.Context, before api.Policy, file []byte) error {
	return show(ctx, o, api.PolicyWrite, api.SettingsChange{Before: before.File, After: file}, func(p api.Policy) {
		o.say("Saved. Verbs in force: %d.", len(p.Verbs))
	})
}
