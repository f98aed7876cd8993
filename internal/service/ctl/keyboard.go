package ctl

import (
	"os"
	"time"

	"gar/internal/fault"
)

// errIdle ends a read at a console that has been left alone.
var errIdle = fault.New(fault.Unauthenticated, "the console was left alone, and has locked")

// A keyboard is standard input, with a limit on how long it may be silent.
type keyboard struct {
	file *os.File
	// limit is zero for none. It runs from the last key, also while no one reads.
	limit time.Duration
	last  time.Time
	// until, if set, is a terminal whose hanging up ends the input.
	until *os.File
}

// allow sets the limit, and starts it anew.
func (k *keyboard) allow(limit time.Duration) { k.limit, k.last = limit, time.Now() }

func (k *keyboard) Read(p []byte) (int, error) {
	if err := k.await(); err != nil {
		return 0, err
	}
	n, err := k.file.Read(p)
	k.last = time.Now()
	return n, err
}
