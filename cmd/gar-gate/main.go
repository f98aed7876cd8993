// Command gar-gate keeps the admission lease, answers the closed game port and
// resolves the server's names, as three units.
package main

import (
	"gar/internal/daemon"
	"gar/internal/service/keeper"
	"gar/internal/service/listener"
	"gar/internal/service/resolver"
)

func main() {
	daemon.Main(daemon.Roles{"keep": keeper.Run, "listen": listener.Run, "resolve": resolver.Run})
}
