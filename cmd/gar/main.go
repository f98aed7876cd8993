// Command gar is the MCP front door for agents.
package main

import (
	"gar/internal/daemon"
	"gar/internal/service/front"
)

func main() { daemon.Main(daemon.Roles{"serve": front.Run}) }
