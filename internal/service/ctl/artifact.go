package ctl

import (
	"context"

	"gar/internal/api"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/tool"
)

type artifactCmd struct {
	Add     artifactAddCmd     `cmd:"" help:"Trust jars in the inbox, so that they can be installed or proposed."`
	Inspect artifactInspectCmd `cmd:"" help:"Say what a jar is, and whether Paper could load it."`
	List    artifactListCmd    `cmd:"" help:"List the jars that can be installed."`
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
		rows.add(a.Descriptor.Name, a.Descriptor.Version, a.ID())
	}
	o.list("NAME VERSION ID", rows, "No artifacts. Put a jar in the inbox, then: garctl artifact add FILE")
	return nil
}

// briefs returns artifacts in the form that agents see too.
func briefs(artifacts []plugin.Artifact) (list []tool.Artifact) {
	for _, a := range artifacts {
		list = append(list, tool.ArtifactOf(a))
	}
	return list
}
