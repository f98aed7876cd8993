// Command gar-core holds all authority on the appliance, and drives its operations.
package main

import (
	"gar/internal/daemon"
	"gar/internal/service/core"
)

func main() { daemon.Main(daemon.Roles{"serve": core.Run}) }
