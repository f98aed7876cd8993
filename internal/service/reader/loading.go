package reader

import (
	"context"

	"gar/internal/paper/bukkit"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

func (f *folder) loading(context.Context, rpc.None) (plugin.Loading, error) {
	return bukkit.Loading(f.dir), nil
}
