package reader

import (
	"context"

	"gar/internal/paper/bukkit"
	"gar/internal/paper/serverlog"
	"gar/internal/plugin"
	"gar/internal/rpc"
)

// loading redacts the names of worlds, since agents see them, and some plugins
// make a world for each player.
func (f *folder) loading(context.Context, rpc.None) (plugin.Loading, error) {
	l := bukkit.Loading(f.dir)
	if len(l.Generators) > 0 {
		var s serverlog.Scanner
		hidePlayers(&s, f.dir)
		for i, g := range l.Generators {
			l.Generators[i].World = s.Redact(g.World)
		}
	}
	return l, nil
}
