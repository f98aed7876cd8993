// Command gar-exec carries out the fixed verbs that change the server.
package main

import (
	"gar/internal/daemon"
	"gar/internal/service/exec"
)

func main() { daemon.Main(daemon.Roles{"serve": exec.Run, "shutdown": exec.Shutdown}) }
