package ctl

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/tool"
)

type catalogUpdatesCmd struct {
	somePlugins
	Notes bool `help:"Show each version's change notes."`
}

func (c catalogUpdatesCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.CatalogUpdates, pluginIDs(c.Plugins), func(all tool.Updates) {
		var rows, notes table
		for _, u := range all.Plugins {
			if len(u.Versions) == 0 {
				rows.add(u.Plugin, u.Installed, withoutUpdate(u), "", "", "")
			}
			for _, v := range u.Versions {
				rows.add(u.Plugin, u.Installed, v.Number, v.Channel, v.Published.Local().Format(time.DateOnly), fmt.Sprintf("%s@%s", v.Project, v.ID))
			}
			notes.addAll(string(u.Plugin), remarks(u))
		}
		o.list("PLUGIN INSTALLED NEWER CHANNEL PUBLISHED ID", rows, "No plugins are installed.")
		o.print(notes)
		for _, u := range all.Plugins {
			for _, v := range u.Versions {
				if c.Notes && v.Notes != "" {
					o.say("%s %s, in its makers' words:", u.Plugin, v.Number)
					o.quote(v.Notes)
				}
			}
		}
		if slices.ContainsFunc(all.Plugins, func(u tool.Update) bool { return len(u.Versions) > 0 }) {
			o.say("For the newest stable ones: garctl catalog upgrade. For another: garctl catalog stage ID")
		}
	})
}

func withoutUpdate(u tool.Update) string {
	switch {
	case !u.OK():
		return "not known"
	case u.Match == tool.Unmatched:
		return "in neither catalogue"
	}
	return "none"
}

// remarks returns what the table of updates has no column for.
func remarks(u tool.Update) (lines []string) {
	if u.Problem != nil {
		lines = append(lines, fmt.Sprintf("%s: %s", u.Availability, u.Problem.Message))
	}
	if u.Note != "" {
		lines = append(lines, u.Note)
	}
	if len(u.Versions) > 0 && !u.Trusted {
		lines = append(lines, "its project is not trusted: garctl catalog trust "+string(u.Plugin))
	}
	for _, v := range u.Versions {
		if v.Obstacle != nil {
			lines = append(lines, v.Number+": "+v.Obstacle.Message)
		}
		for _, d := range v.Requires {
			if !d.Installed {
				lines = append(lines, v.Number+": needs "+describeDependency(d))
			}
		}
	}
	return lines
}

func describeDependency(d tool.Dependency) string {
	if d.Project == "" {
		return d.Name + ", which is not in the catalogue"
	}
	return fmt.Sprintf("%s: garctl catalog stage %s", d.Name, d.Project)
}

type catalogStageCmd struct {
	ID     string `arg:"" help:"PROJECT@VERSION from: garctl catalog updates. A project alone, such as modrinth:luckperms or hangar:ViaVersion, means its newest stable version."`
	Plugin string `help:"The plugin that the jar must be."`
}

func (c catalogStageCmd) Run(ctx context.Context, o *owner) error {
	project, version, _ := strings.Cut(c.ID, "@")
	wish := catalog.Wish{Project: catalog.ProjectID(project), Version: version, Plugin: plugin.IDOf(c.Plugin)}
	return show(ctx, o, api.CatalogStage, wish, func(s tool.Staged) {
		a := s.Artifact
		o.say("Staged %s %s as %s.", a.Plugin, a.Version, a.ID)
		var rows table
		rows.add("Source", s.Source)
		rows.addAll("Missing", s.Missing)
		for _, d := range s.Requires {
			if !d.Installed {
				rows.add("Needs", describeDependency(d))
			}
		}
		if !a.Trusted {
			rows.add("To trust it", "garctl artifact trust "+a.ID)
		}
		rows.add("To use it", "garctl plugin update, or install, "+a.ID)
		o.print(rows)
	})
}

type catalogUpgradeCmd struct {
	somePlugins
	approval
}

// Run leaves out, and says so, each plugin that it cannot update, unless that was named.
func (c catalogUpgradeCmd) Run(ctx context.Context, o *owner) error {
	all, err := call(ctx, o, api.CatalogUpdates, pluginIDs(c.Plugins))
	if err != nil {
		return err
	}
	var wishes []intent.Wish
	var leftOut error
	for _, u := range all.Plugins {
		switch a, err := o.stageNewest(ctx, u); {
		case err != nil && (len(c.Plugins) > 0 || ctx.Err() != nil):
			return err
		case err != nil:
			o.say("Left out %s: %v", u.Plugin, err)
			leftOut = err
		case a != nil:
			wishes = append(wishes, intent.Wish{Action: plugin.Update, Plugin: a.Plugin, Artifact: a.ID})
		case u.Match == tool.Unmatched:
			o.say("Left out %s: neither catalogue has its jar", u.Plugin)
		}
	}
	if len(wishes) == 0 {
		return o.done(leftOut, "No matched plugin has a newer stable version.")
	}
	return c.change(ctx, o, wishes)
}

// stageNewest returns the newest stable update that the server can load, or nil if there is no update.
func (o *owner) stageNewest(ctx context.Context, u tool.Update) (_ *tool.Artifact, refusal error) {
	stable := slices.DeleteFunc(slices.Clone(u.Versions), func(v tool.Version) bool { return !v.Stable })
	switch {
	case u.Problem != nil:
		return nil, u.Problem
	case len(stable) == 0:
		return nil, nil
	case u.Note != "":
		return nil, fault.New(fault.PreconditionUnavailable, "%s: %s", u.Plugin, u.Note).WithHint("choose one: garctl catalog updates %s", u.Plugin)
	case !u.Trusted:
		return nil, fault.New(fault.ApprovalRequired, "the project of %s is not trusted", u.Plugin).WithHint("garctl catalog trust %s, or --all", u.Plugin)
	}
	for _, v := range stable {
		s, err := call(ctx, o, api.CatalogStage, catalog.Wish{Project: v.Project, Version: v.ID, Plugin: u.Plugin})
		switch {
		case fault.Is(err, fault.UnsupportedPluginTransition):
			o.say("Passed over %s %s: %v", u.Plugin, v.Number, err)
			refusal = err
		case err != nil:
			return nil, err
		case !s.Artifact.Trusted:
			return nil, fault.New(fault.ApprovalRequired, "%s %s waits for your trust", u.Plugin, v.Number).WithHint("garctl artifact trust %s", s.Artifact.ID)
		default:
			return s.Artifact, nil
		}
	}
	return nil, refusal
}
