package ctl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

type catalogCmd struct {
	List    catalogListCmd    `cmd:"" help:"Show each plugin's project, and what you trust. Asks no catalogue."`
	Match   catalogMatchCmd   `cmd:"" help:"Find the installed jars on Modrinth and Hangar, by their hashes."`
	Trust   catalogTrustCmd   `cmd:"" help:"Trust the projects that the installed jars came from, for their later versions."`
	Untrust catalogUntrustCmd `cmd:"" help:"Stop trusting plugins' projects. What is installed stays."`
	Updates catalogUpdatesCmd `cmd:"" help:"List the newer versions that suit this server."`
	Stage   catalogStageCmd   `cmd:"" help:"Download and check one version, without installing it."`
	Upgrade catalogUpgradeCmd `cmd:"" help:"Update plugins to the newest stable versions of their trusted projects, in one guarded restart."`
}

// somePlugins are the arguments of a command that is about all plugins unless some are named.
type somePlugins struct {
	Plugins []string `arg:"" optional:"" name:"plugin" help:"The plugins' names; all if none is given."`
}

// chosenPlugins are those of a command that is about all plugins only if it is told so.
type chosenPlugins struct {
	Plugins []string `arg:"" optional:"" name:"plugin" help:"The plugins' names."`
	All     bool     `help:"Every plugin that has such a project."`
}

func (c chosenPlugins) check() error {
	if c.All == (len(c.Plugins) > 0) {
		return fault.New(fault.InvalidRequest, "either name plugins, or give --all").WithHint("garctl catalog list")
	}
	return nil
}

func pluginIDs(names []string) (ids []plugin.ID) {
	for _, name := range names {
		ids = append(ids, plugin.IDOf(name))
	}
	return ids
}

type catalogListCmd struct{}

func (catalogListCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.CatalogList, rpc.None{}, o.catalog)
}

type catalogMatchCmd struct{ somePlugins }

func (c catalogMatchCmd) Run(ctx context.Context, o *owner) error {
	all, err := call(ctx, o, api.CatalogMatch, pluginIDs(c.Plugins))
	switch {
	case err != nil:
		return err
	case o.json && len(all.Problems) == 0:
		return o.printJSON(all)
	}
	o.catalog(all)
	if len(all.Problems) > 0 {
		return all.Problems[0]
	}
	return nil
}

func (t *terminal) catalog(all api.Catalog) {
	var rows, waiting table
	var hint string
	for _, p := range all.Plugins {
		project, page, trust := "not installed", "", "no"
		switch {
		case p.Project != nil:
			project, page = string(p.Project.ID), p.Project.Page
		case p.Match == tool.Unmatched:
			project = "in neither catalogue"
		case p.Match == tool.Unknown:
			project, hint = "not known", cmp.Or(hint, "To ask the catalogues, which tells them your jars' hashes: garctl catalog match")
		}
		switch {
		case p.Trusted != nil && string(p.Trusted.ID) == project:
			trust = "yes"
		case p.Trusted != nil:
			trust = "only " + string(p.Trusted.ID)
		case p.Project != nil:
			hint = "To trust these projects' later versions: garctl catalog trust --all"
		}
		rows.add(p.Plugin, p.Version, project, trust, page)
	}
	t.list("PLUGIN VERSION PROJECT TRUSTED PAGE", rows, "No plugins are installed.")
	for _, w := range all.Waiting {
		waiting.add("Waiting", fmt.Sprintf("%s, from %s", w.Name, w.Project.Page))
		waiting.add("", "garctl artifact trust "+w.Artifact)
	}
	t.print(waiting)
	if hint != "" {
		t.say("%s", hint)
	}
}

type catalogTrustCmd struct{ chosenPlugins }

// Run sends the projects that it printed, so what the owner read is what is trusted.
func (c catalogTrustCmd) Run(ctx context.Context, o *owner) error {
	if err := c.check(); err != nil {
		return err
	}
	all, err := call(ctx, o, api.CatalogMatch, pluginIDs(c.Plugins))
	if err != nil {
		return err
	}
	var trusts []catalog.Trust
	var rows table
	for _, p := range all.Plugins {
		switch {
		case p.Match == tool.Unknown && len(all.Problems) > 0 && !c.All:
			return all.Problems[0]
		case p.Project == nil && !c.All:
			return fault.New(fault.NotFound, "neither catalogue has the installed jar of %s", p.Plugin).
				WithHint("to move to a catalogue's jar: garctl catalog stage modrinth:SLUG")
		case p.Project != nil && (p.Trusted == nil || p.Trusted.ID != p.Project.ID):
			trusts = append(trusts, catalog.Trust{Plugin: p.Plugin, Project: *p.Project})
			rows.add(p.Plugin, p.Project.ID, p.Project.Page)
		}
	}
	if len(trusts) == 0 && len(all.Problems) > 0 {
		return all.Problems[0]
	}
	if len(trusts) == 0 {
		return o.result(trusts, "No matched project is left to trust.")
	}
	var warnings table
	warnings.warn(all.Problems)
	o.print(warnings)
	o.list("PLUGIN PROJECT PAGE", rows, "")
	o.say("Each has published your very jar, but anyone can upload a copy: check that the pages are the makers' own.")
	o.say("Their versions can then be proposed and rehearsed at once. Installing one still takes your approval.")
	if err := o.agreed(ctx, "Trust these projects?"); err != nil {
		return err
	}
	if _, err := call(ctx, o, api.CatalogTrust, trusts); err != nil {
		return err
	}
	return o.result(trusts, "Trusted. To see what is new: garctl catalog updates")
}

type catalogUntrustCmd struct{ chosenPlugins }

func (c catalogUntrustCmd) Run(ctx context.Context, o *owner) error {
	if err := c.check(); err != nil {
		return err
	}
	ids := pluginIDs(c.Plugins)
	if c.All {
		all, err := call(ctx, o, api.CatalogList, rpc.None{})
		if err != nil {
			return err
		}
		for _, p := range slices.DeleteFunc(all.Plugins, func(p api.Sourced) bool { return p.Trusted == nil }) {
			ids = append(ids, p.Plugin)
		}
	}
	rejected, err := call(ctx, o, api.CatalogUntrust, ids)
	if err != nil {
		return err
	}
	words := "No longer trusted. What was staged from there, and is not installed, waits for you."
	if len(ids) == 0 {
		words = "No project was trusted."
	}
	if len(rejected) > 0 {
		words += " Rejected with it: " + strings.Join(rejected, ", ") + "."
	}
	return o.result(map[string][]string{"rejected_intents": rejected}, words)
}
