package api

import (
	"gar/internal/finding"
	"gar/internal/observe"
	"gar/internal/rpc"
)

// ReadPreviousRun asks the reader how the run before the given one ended. Given
// no run, it tells of the last one that left a log.
const ReadPreviousRun rpc.Method[observe.Process, finding.Run] = "/log/previous"
