// Command garctl is the owner's command line and console.
package main

import (
	"os"

	"gar/internal/service/ctl"
)

func main() { os.Exit(ctl.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
