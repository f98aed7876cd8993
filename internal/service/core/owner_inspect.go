package core

import (
	"context"

	"gar/internal/api"
	"gar/internal/plugin"
)

// inspectArtifact describes a jar in the inbox, and neither stores nor trusts it.
func (c *core) inspectArtifact(ctx context.Context, name string) (plugin.Artifact, error) {
	return api.InspectOnly.Call(ctx, c.inspector, name)
}
