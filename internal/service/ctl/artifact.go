package ctl

import (
	"context"
	"fmt"

	"gar/internal/api"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

type artifactCmd struct {
	Add     artifactAddCmd     `cmd:"" help:"Trust jars in the inbox, so that they can be installed or proposed."`
	Inspect artifactInspectCmd `cmd:"" help:"Say what a jar is, and whether Paper could load it."`
	List    artifactListCmd    `cmd:"" help:"List the jars that can be installed."`
	Trust   artifactTrustCmd   `cmd:"" help:"Trust a jar that was staged from a catalogue, so that it can be installed or proposed."`
	Remove  artifactRemoveCmd  `cmd:"" help:"Delete jars that nothing uses."`
}

type artifactAddCmd struct {
	Files []string `arg:"" name:"file" help:"The jars, by their names in the inbox."`
}

func (c artifactAddCmd) Run(ctx context.Context, o *owner) error {
	var added []plugin.Artifact
	for _, file := range c.Files {
		artifact, err := call(ctx, o, api.ArtifactAdd, file)
		if err != nil {
			return err
		}
		o.say("Added %s as %s.", artifact, artifact.ID())
		added = append(added, artifact)
	}
	if o.json {
		return o.printJSON(briefs(added))
	}
	return nil
}

type artifactListCmd struct{}

func (artifactListCmd) Run(ctx context.Context, o *owner) error {
	artifacts, err := call(ctx, o, api.ArtifactList, rpc.None{})
	if err != nil {
		return err
	}
	if o.json {
		return o.printJSON(briefs(artifacts))
	}
	var rows table
	for _, a := range artifacts {
		trust := "trusted"
		if !a.Trusted {
			trust = "waits"
		}
		rows.add(a.Descriptor.Name, a.Descriptor.Version, a.ID(), trust, a.Source)
	}
	o.list("NAME VERSION ID TRUST SOURCE", rows, "No artifacts. Put a jar in the inbox, then: garctl artifact add FILE")
	return nil
}

type artifactTrustCmd struct {
	Artifact string `arg:"" help:"NAME, NAME@VERSION, or an artifact's ID."`
}

func (c artifactTrustCmd) Run(ctx context.Context, o *owner) error {
	named, err := o.artifacts(ctx, c.Artifact)
	if err != nil {
		return err
	}
	a := named[0]
	if !a.Trusted {
		if err := o.vet(ctx, a); err != nil {
			return err
		}
	}
	if a, err = call(ctx, o, api.ArtifactTrust, a.ID()); err != nil {
		return err
	}
	return o.result(tool.ArtifactOf(a), fmt.Sprintf("%s is trusted. Nothing is installed until you approve a change.", a))
}

// vet shows where an untrusted jar came from, and returns nil if the owner trusts it.
func (o *owner) vet(ctx context.Context, a plugin.Artifact) error {
	all, err := call(ctx, o, api.CatalogList, rpc.None{})
	if err != nil {
		return err
	}
	var rows table
	rows.add("Jar", a)
	rows.add("SHA-256", a.SHA256)
	rows.add("Source", a.Source)
	for _, w := range all.Waiting {
		if w.Artifact == a.ID() {
			rows.add("Page", w.Project.Page)
			rows.add("Staged", fmt.Sprintf("by %s at %s", w.By, when(w.At)))
			rows.add("Waits because", w.Doubt)
		}
	}
	o.print(rows)
	o.say("A plugin can do all that the server can, and anyone can publish one under any name.")
	return o.agreed(ctx, "Trust this jar?")
}

type artifactRemoveCmd struct {
	Artifacts []string `arg:"" name:"artifact" help:"NAME, NAME@VERSION, or an artifact's ID."`
}

func (c artifactRemoveCmd) Run(ctx context.Context, o *owner) error {
	named, err := o.artifacts(ctx, c.Artifacts...)
	if err != nil {
		return err
	}
	for _, a := range named {
		if _, err := call(ctx, o, api.ArtifactRemove, a.ID()); err != nil {
			return err
		}
		o.say("Removed %s.", a)
	}
	if o.json {
		return o.printJSON(briefs(named))
	}
	return nil
}

// artifacts returns the one artifact that each name can mean.
func (o *owner) artifacts(ctx context.Context, names ...string) ([]plugin.Artifact, error) {
	all, err := call(ctx, o, api.ArtifactList, rpc.None{})
	named := make([]plugin.Artifact, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		named[i], err = pick(all, names[i])
	}
	return named, err
}

// briefs returns artifacts in the form that agents see too.
func briefs(artifacts []plugin.Artifact) (list []tool.Artifact) {
	for _, a := range artifacts {
		list = append(list, tool.ArtifactOf(a))
	}
	return list
}
