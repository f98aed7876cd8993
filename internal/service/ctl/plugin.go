package ctl

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/intent"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

type pluginCmd struct {
	List    pluginListCmd    `cmd:"" help:"List the installed plugins."`
	Install pluginInstallCmd `cmd:"" help:"Install plugins, in one guarded restart."`
	Update  pluginUpdateCmd  `cmd:"" help:"Change plugins to other versions, in one guarded restart."`
	Remove  pluginRemoveCmd  `cmd:"" help:"Remove plugins' jars, in one guarded restart. Their data stays."`
	Change  pluginChangeCmd  `cmd:"" help:"Install, update and remove plugins together, in one guarded restart."`
	Strays  pluginStraysCmd  `cmd:"" help:"List the jars that plugins left in plugins/, and that were set aside."`
	Adopt   pluginAdoptCmd   `cmd:"" help:"Trust one of those, and install it in a guarded restart."`
}

type pluginListCmd struct{}

func (pluginListCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.PluginList, rpc.None{}, func(list tool.Plugins) {
		var rows table
		for _, p := range list.Plugins {
			state := "not enabled"
			if !list.OK() {
				state = "unknown"
			} else if p.Enabled {
				state = "enabled"
			}
			rows.add(p.Name, p.Version, state, p.Attribution, short(p.SHA256))
		}
		o.list("NAME VERSION STATE ATTRIBUTION SHA256", rows, "No plugins are installed.")
	})
}

func short(sha256 string) string { return sha256[:min(12, len(sha256))] }

// jars are the arguments of a command that puts jars in place.
type jars struct {
	Plugins []string `arg:"" name:"plugin" help:"NAME, NAME@VERSION, an artifact's ID, or a .jar file in the inbox."`
	approval
}

type (
	pluginInstallCmd struct{ jars }
	pluginUpdateCmd  struct{ jars }
)

func (c pluginInstallCmd) Run(ctx context.Context, o *owner) error {
	return pluginChangeCmd{Install: c.Plugins, approval: c.approval}.Run(ctx, o)
}

func (c pluginUpdateCmd) Run(ctx context.Context, o *owner) error {
	return pluginChangeCmd{Update: c.Plugins, approval: c.approval}.Run(ctx, o)
}

type pluginChangeCmd struct {
	Install []string `placeholder:"PLUGIN" sep:"none" help:"Install this: NAME, NAME@VERSION, an artifact's ID, or a .jar file in the inbox. Repeat for more."`
	Update  []string `placeholder:"PLUGIN" sep:"none" help:"Change a plugin to this version, given likewise."`
	Remove  []string `placeholder:"NAME" sep:"none" help:"Remove this plugin's jar. Its data stays."`
	approval
}

func (c pluginChangeCmd) Run(ctx context.Context, o *owner) error {
	if len(c.Install)+len(c.Update)+len(c.Remove) == 0 {
		return fault.New(fault.InvalidRequest, "nothing is to be changed").WithHint("give --install, --update or --remove, each as often as you need")
	}
	var wishes []intent.Wish
	for i, name := range slices.Concat(c.Install, c.Update) {
		artifact, err := artifactNamed(ctx, o, name)
		if err != nil {
			return err
		}
		action := plugin.Install
		if i >= len(c.Install) {
			action = plugin.Update
		}
		wishes = append(wishes, intent.Wish{Action: action, Plugin: artifact.Plugin(), Artifact: artifact.ID()})
	}
	for _, name := range c.Remove {
		wishes = append(wishes, intent.Wish{Action: plugin.Remove, Plugin: plugin.IDOf(name)})
	}
	return c.change(ctx, o, wishes)
}

// artifactNamed returns the artifact that the owner means, adding it if it is a file.
func artifactNamed(ctx context.Context, o *owner, name string) (plugin.Artifact, error) {
	if strings.HasSuffix(name, ".jar") {
		return call(ctx, o, api.ArtifactAdd, name)
	}
	artifacts, err := call(ctx, o, api.ArtifactList, rpc.None{})
	if err != nil {
		return plugin.Artifact{}, err
	}
	return pick(artifacts, name)
}

// pick returns the one artifact that name can mean.
func pick(artifacts []plugin.Artifact, name string) (plugin.Artifact, error) {
	id, version, pinned := strings.Cut(name, "@")
	matches := slices.DeleteFunc(slices.Clone(artifacts), func(a plugin.Artifact) bool {
		return a.ID() != name && (a.Plugin() != plugin.IDOf(id) || pinned && a.Descriptor.Version != version)
	})
	switch len(matches) {
	case 0:
		return plugin.Artifact{}, fault.New(fault.NotFound, "there is no artifact of %s", name).
			WithHint("put its jar in the inbox, then: garctl artifact add FILE")
	case 1:
		return matches[0], nil
	}
	return plugin.Artifact{}, fault.New(fault.InvalidRequest, "%d artifacts match %s", len(matches), name).
		WithHint("give NAME@VERSION or an ID from: garctl artifact list")
}

type pluginRemoveCmd struct {
	Plugins []string `arg:"" name:"plugin" help:"The plugins' names."`
	approval
}

func (c pluginRemoveCmd) Run(ctx context.Context, o *owner) error {
	return pluginChangeCmd{Remove: c.Plugins, approval: c.approval}.Run(ctx, o)
}

type pluginStraysCmd struct{}

func (pluginStraysCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.StrayList, rpc.None{}, func(names []string) {
		var rows table
		for _, name := range names {
			rows.add(name)
		}
		o.list("STRAY", rows, "Nothing has been set aside.")
		if len(names) > 0 {
			o.say("A plugin wrote these, and nobody has checked them. To install one: garctl plugin adopt STRAY")
		}
	})
}

type pluginAdoptCmd struct {
	Stray string `arg:"" help:"From: garctl plugin strays"`
	approval
}

func (c pluginAdoptCmd) Run(ctx context.Context, o *owner) error {
	a, err := call(ctx, o, api.StrayAdopt, c.Stray)
	if err != nil {
		return err
	}
	return c.change(ctx, o, []intent.Wish{{Action: intent.UpdateOrInstall, Plugin: a.Plugin(), Artifact: a.ID()}})
}

// change proposes as the owner, and offers that for approval.
func (a approval) change(ctx context.Context, o *owner, wishes []intent.Wish) error {
	card, err := call(ctx, o, api.IntentPropose, intent.Request{
		ClientRequestID: rand.Text(), Rationale: "the owner's own change", Wishes: wishes,
	})
	if err != nil {
		return err
	}
	return a.offer(ctx, o, card)
}
