// Command gar-verify checks an evidence log or bundle on any computer.
package main

import (
	"os"
	"runtime/debug"

	"gar/internal/service/verify"
)

// heapLimit keeps the garbage of very long lines from piling up beyond the
// 64 MB that the program may take.
const heapLimit = 40 << 20

func main() {
	debug.SetMemoryLimit(heapLimit)
	os.Exit(verify.Main(os.Args[1:], os.Stdout, os.Stderr))
}
