// Package finding describes the errors of one run of the server, grouped so
// that two runs can be compared.
package finding

// A Kind says what went wrong.
type Kind string

// The kinds of finding.
const (
	MissingDependency       Kind = "missing_dependency"
	UnsupportedAPIVersion   Kind = "unsupported_api_version"
	UnsupportedClassVersion Kind = "unsupported_class_version"
	DuplicatePlugin         Kind = "duplicate_plugin"
	EnableFailed            Kind = "enable_failed"
	DisableFailed           Kind = "disable_failed"
	EventException          Kind = "event_exception"
	TaskException           Kind = "task_exception"
	CommandException        Kind = "command_exception"
	Watchdog                Kind = "watchdog"
	OutOfMemory             Kind = "out_of_memory"
	Crash                   Kind = "crash"
	Other                   Kind = "other"
)

// A Finding stands for every log entry that shares a signature. Its text is
// redacted and inert, but plugins and players chose it, so it is untrusted.
type Finding struct {
	// Signature is equal for the same fault in another run, or in another
	// version of the same plugin.
	Signature string `json:"signature"`
	Kind      Kind   `json:"kind"`
	// Plugin is the name of the plugin at fault, if the log shows one.
	Plugin  string `json:"plugin,omitzero"`
	Message string `json:"message"`
	// Cause is the root exception and its message.
	Cause string   `json:"cause,omitzero"`
	Trace []string `json:"trace"`
	Count int      `json:"count"`
	// FirstSeen and LastSeen are times of day: the log has no dates.
	FirstSeen string `json:"first_seen"`
	LastSeen  string `json:"last_seen"`
}

// An Ending is how a run's log ends.
type Ending string

// The endings.
const (
	Stopped Ending = "stopped"
	Crashed Ending = "crashed"
	// CutOff is a log that just ends: the process was killed, or the machine went down.
	CutOff Ending = "cut_off"
)

// A Run is one that is over. The zero value stands for one that left no log.
type Run struct {
	Ending Ending `json:"ending"`
	// Findings may explain an ending other than Stopped. The likeliest is first.
	Findings []Finding `json:"errors"`
}

// Grave reports whether a finding of this kind can end a run.
func (k Kind) Grave() bool { return k == Crash || k == OutOfMemory || k == Watchdog }
