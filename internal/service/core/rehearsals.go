package core

import (
	"context"

	"gar/internal/rpc"
)

type rehearsalState struct{}

func (c *core) offerRehearsals(toolbox) {}

func (c *core) ownRehearsals(rpc.Mux) {}

func (c *core) tendRehearsals(context.Context) {}
