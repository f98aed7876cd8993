package core

import (
	"context"

	"gar/internal/rpc"
)

type catalogState struct{}

func (c *core) offerCatalog(toolbox) {}

func (c *core) ownCatalog(rpc.Mux) {}

func (c *core) tendCatalog(context.Context) {}
