// Command gar-gate keeps the admission lease and answers the closed game port,
// as two units.
package main

import (
	"gar/internal/daemon"
	"gar/internal/service/keeper"
	"gar/internal/service/listener"
)

func main() { daemon.Main(daemon.Roles{"keep": keeper.Run, "listen": listener.Run}) }
