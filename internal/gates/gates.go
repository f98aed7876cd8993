// Package gates names the checks by which an appliance qualifies itself.
package gates

// A Tuple identifies the software that a qualification, or an intent, is about.
type Tuple struct {
	RuntimeImage string `json:"runtime_image"`
	ServerJar    string `json:"server_jar_sha256"`
	Guard        string `json:"guard_sha256"`
}

// NotRun is the status of a gate that has no recorded run.
const NotRun = "NOT_RUN"

// A Gate is one check and its status for the current tuple.
type Gate struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Status string `json:"status"`
}

// Unqualified returns the gates of an appliance that has run none of them.
func Unqualified() []Gate {
	return []Gate{
		{"G-01", "the server starts twice, with evidence that agrees", NotRun},
		{"G-02", "closing the gate cuts logins, and a reboot leaves it closed", NotRun},
		{"G-03", "a stop is clean, and its restore point reads back equal", NotRun},
		{"G-04", "every enabled plugin is tied to a jar hash", NotRun},
		{"G-05", "a canary is updated, and a broken one rolled back", NotRun},
		{"G-06", "a change survives the death of the executor", NotRun},
		{"G-07", "each user reaches only what the design gives it", NotRun},
	}
}
