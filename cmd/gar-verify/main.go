// Command gar-verify checks an evidence log or bundle on any computer.
package main

import (
	"os"
	"runtime/debug"

	"gar/internal/service/verify"
)

// Little of the heap is ever live, so by default the collector would run all the
// time. It runs less often, but keeps within the 64 MB that the program may take.
const (
	gcPercent = 400
	heapLimit = 40 << 20
)

func main() {
	debug.SetGCPercent(gcPercent)
	debug.SetMemoryLimit(heapLimit)
	os.Exit(verify.Main(os.Args[1:], os.Stdout, os.Stderr))
}
