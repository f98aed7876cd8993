package ctl

import (
	"cmp"
	"context"

	"gar/internal/api"
	"gar/internal/finding"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

const eulaURL = "https://aka.ms/MinecraftEULA"

type serverCmd struct {
	Install serverInstallCmd `cmd:"" help:"Make a new server from a jar in the inbox."`
	Start   serverStartCmd   `cmd:"" help:"Start the server, with the gate closed, and keep it running."`
	Stop    serverStopCmd    `cmd:"" help:"Close the gate and stop the server."`
	Errors  serverErrorsCmd  `cmd:"" help:"Show the errors of the server's latest run."`
}

type serverInstallCmd struct {
	File       string `required:"" placeholder:"JAR" help:"The server's jar, by its name in the inbox."`
	AcceptEULA bool   `name:"accept-eula" help:"Accept the Minecraft EULA. --yes does not."`
}

func (c serverInstallCmd) Run(ctx context.Context, o *owner) error {
	if err := o.login(ctx); err != nil {
		return err
	}
	if !c.AcceptEULA {
		answer, err := o.choose(ctx, "Do you accept the Minecraft EULA, "+eulaURL+"?", "yes", "no")
		if err != nil {
			return err
		}
		c.AcceptEULA = answer == "yes"
	}
	return show(ctx, o, api.ServerInstall, api.Install{File: c.File, AcceptEULA: c.AcceptEULA}, func(s plugin.Server) {
		o.say("Installed a server for Minecraft %s. Next: garctl server start", s.MinecraftVersion)
	})
}

type serverStartCmd struct {
	Repair bool `help:"First put back the jars that the journal records."`
}

func (c serverStartCmd) Run(ctx context.Context, o *owner) error {
	_, err := call(ctx, o, api.ServerStart, c.Repair)
	return o.done(err, "The server is ready. To let players in: garctl gate open")
}

type serverStopCmd struct {
	Force bool `help:"Kill it, losing what it has not saved."`
}

func (c serverStopCmd) Run(ctx context.Context, o *owner) error {
	down, err := o.coreIsDown(ctx)
	if err != nil {
		return err
	}
	if down {
		_, closeErr := api.KeeperLatch.Call(ctx, o.keeper, api.ClosedByOwner)
		_, stopErr := api.ExecStop.Call(ctx, o.exec, api.OwnerMark)
		if c.Force {
			_, err := api.ExecKill.Call(ctx, o.exec, rpc.None{})
			return o.done(cmp.Or(err, closeErr), "The server has been killed.")
		}
		return o.done(cmp.Or(stopErr, closeErr), "The server has been asked to stop.")
	}
	_, err = call(ctx, o, api.ServerStop, c.Force)
	return o.done(err, "The server has stopped.")
}

type serverErrorsCmd struct {
	Cursor string `help:"Continue an earlier list."`
}

func (c serverErrorsCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.ServerErrors, tool.Page{Cursor: c.Cursor}, func(e tool.Errors) {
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
		t.say("The log shows %s in %s (%dx, last at %s):", f.Kind, cmp.Or(f.Plugin, "the server"), f.Count, f.LastSeen)
		t.quote(f.Message)
		t.quote(f.Cause)
	}
}
