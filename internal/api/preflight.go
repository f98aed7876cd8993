package api

import (
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// Methods that tell what a jar is, and whether it could load.
const (
	// ArtifactInspect, of gar-core, describes a file in the inbox, and stores nothing.
	ArtifactInspect rpc.Method[string, plugin.Artifact] = "/artifact/inspect"
	// InspectOnly is the inspection job's part in that.
	InspectOnly rpc.Method[string, plugin.Artifact] = "/only"
	// ReadLoading, of gar-reader, gives what the server's settings ask of its plugins.
	ReadLoading rpc.Method[rpc.None, plugin.Loading] = "/loading"
)
