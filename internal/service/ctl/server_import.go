package ctl

import (
	"cmp"
	"context"
	"errors"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/migration"
	"gar/internal/network"
	"gar/internal/plugin"
)

type serverImportCmd struct {
	Source          string   `arg:"" help:"A folder, zip, tar, tar.gz or tar.zst, by its name in the inbox."`
	Folder          string   `placeholder:"PATH" help:"The server's folder, if the source holds several."`
	Jar             string   `placeholder:"JAR" help:"Paper's jar, in the server's folder or the inbox, if there are several or none."`
	CodePage        string   `placeholder:"437" help:"The encoding of file names that are not UTF-8."`
	DespiteDatabase []string `placeholder:"PLUGIN" help:"Go on although these plugins' databases are on localhost."`
	OpenPorts       bool     `help:"Forward the extra ports that are found. --yes does not."`
	AllowDatabases  bool     `help:"Let the server reach the databases that are found. --yes does not."`
	Outbound        string   `enum:",listed,public" default:"" placeholder:"listed|public" help:"What else the server may reach. --yes leaves that as it is."`
	eula
	approval
}

// imported is what an import tells a program.
type imported struct {
	api.Import
	Opened  []network.Port        `json:"opened_ports"`
	Allowed []network.Destination `json:"allowed"`
}

func (c serverImportCmd) Run(ctx context.Context, o *owner) (err error) {
	if c.Rehearse {
		return fault.New(fault.InvalidRequest, "an import cannot be rehearsed").WithHint("leave out --rehearse")
	}
	req := migration.Request{Source: c.Source, Folder: c.Folder, Jar: c.Jar, CodePage: cmp.Or(c.CodePage, "437")}
	for _, name := range c.DespiteDatabase {
		req.Despite = append(req.Despite, plugin.IDOf(name))
	}
	if err := o.login(ctx); err != nil {
		return err
	}
	if req.AcceptEULA, err = c.accepted(ctx, o); err != nil {
		return err
	}
	var result imported
	if result.Import, err = call(ctx, o, api.ServerImport, req); err != nil {
		return err
	}
	o.importReport(result.Report)
	if len(result.Stops) > 0 {
		o.waysOut(result.Stops)
		return cmp.Or(o.result(result, "Nothing was imported."), errUndone)
	}
	if err := c.moveIn(ctx, o, result.Import); err != nil {
		return err
	}
	if err := c.offerNetwork(ctx, o, &result); err != nil {
		return err
	}
	return o.result(result, c.closing(result))
}

func (c serverImportCmd) closing(result imported) string {
	done := "Imported " + c.Source + ", which you can now delete from the inbox. "
	switch {
	case !result.Replaces:
		return done + "Next: garctl server start"
	case c.WhenEmpty || c.At != nil || c.NoWait:
		return c.Source + " replaces the server once that operation has run."
	case result.Allowed != nil:
		return done + "For its plugins to reach their databases: garctl server restart. Then: garctl gate open"
	}
	return done + "The server before it is kept as a restore point. Next: garctl plugin list, then garctl gate open"
}

// moveIn makes an import the server if the owner agrees, and discards it if not.
func (c serverImportCmd) moveIn(ctx context.Context, o *owner, in api.Import) (err error) {
	if in.Replaces {
		// The report is this command's one result, so the operation is told in words.
		quiet, words := *o, *o.terminal
		words.json, words.out, quiet.terminal = false, o.people(), &words
		err = restoring{approval: c.approval}.restore(ctx, &quiet, in.Point)
	} else {
		err = o.agreed(ctx, "Import it?")
	}
	if err == nil {
		_, err = call(ctx, o, api.ImportAccept, in.Point)
	}
	if err != nil && !errors.Is(err, errUndone) {
		// gar-core keeps the restore point while an operation needs it, and prunes it later.
		_, _ = call(context.WithoutCancel(ctx), o, api.ImportDiscard, api.Discard{Point: in.Point, NewJars: in.NewJars})
	}
	return err
}

// offerNetwork opens and allows what the owner says to, by a flag or an answer.
func (c serverImportCmd) offerNetwork(ctx context.Context, o *owner, result *imported) error {
	if ports := result.Ports(); len(ports) > 0 {
		list := join(ports, " ", network.Port.String)
		yes, err := o.offer(ctx, c.OpenPorts, "Forward "+list+" while the gate is open?", "garctl gate port add "+list)
		if yes {
			result.Opened = ports
			_, err = call(ctx, o, api.GateConfigure, api.GateChange{AddPorts: ports})
		}
		if err != nil {
			return err
		}
	}
	if databases := result.Destinations(); len(databases) > 0 {
		list := join(databases, ", ", network.Destination.String)
		if yes, err := o.offer(ctx, c.AllowDatabases, "Let the server reach "+list+"?", allowCommand(databases)); err != nil {
			return err
		} else if yes {
			result.Allowed = databases
		}
	}
	public, err := c.outbound(ctx, o)
	if err == nil && (public != nil || result.Allowed != nil) {
		_, err = call(ctx, o, api.EgressEdit, api.EgressChange{Allow: result.Allowed, Public: public})
	}
	return err
}

// outbound returns whether the server may reach the public internet, or nil for no answer.
func (c serverImportCmd) outbound(ctx context.Context, o *owner) (_ *bool, err error) {
	if c.Outbound == "" && !o.yes {
		o.say("The server may reach only what is listed, which is safer, or the public internet, which some plugins expect.")
		o.say("With listed, garctl egress suggest offers what it was refused.")
		c.Outbound, err = o.choose(ctx, "Which?", "listed", "public")
	}
	if c.Outbound == "" {
		return nil, err
	}
	return new(c.Outbound == "public"), nil
}

// offer asks about widening access, unless a flag has answered. --yes is no answer.
func (t *terminal) offer(ctx context.Context, flag bool, question, later string) (yes bool, err error) {
	if yes = flag; !flag && !t.yes {
		yes, err = t.confirm(ctx, question)
	}
	if !yes && err == nil {
		t.say("For later: %s", later)
	}
	return yes, err
}
