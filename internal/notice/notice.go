// Package notice decides what the owner is told through their webhook, and when.
package notice

import (
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/inert"
)

// An Event is a kind of notice. The names are public.
type Event string

// The events.
const (
	Approval     Event = "approval_waiting"
	Outcome      Event = "outcome"
	GateClosed   Event = "gate_closed"
	GateOpened   Event = "gate_opened"
	BackupFailed Event = "backup_failed"
	DiskLow      Event = "disk_low"
	Damaged      Event = "state_damaged"
	Suspended    Event = "agent_suspended"
	UndoLate     Event = "undo_late"
	Test         Event = "test"
)

// maxDetail bounds a detail, in bytes.
const maxDetail = 220

// A Notice is one thing to tell. Its Title and Hint are GAR's own words.
type Notice struct {
	// ID is the same each time that the notice is sent.
	ID    string    `json:"id"`
	Event Event     `json:"event"`
	At    time.Time `json:"at"`
	Title string    `json:"title"`
	// Detail may hold words of a plugin's or an agent's choosing, made [Harmless].
	Detail string `json:"detail"`
	Hint   string `json:"hint"`
	// Urgent says that players or the world may suffer until the owner acts.
	Urgent bool `json:"urgent"`
	// Count is how many notices with this title it stands for. It is the latest.
	Count int `json:"count"`
}

// A Message is what one request to the webhook carries.
type Message struct {
	// Appliance is the machine's name.
	Appliance string   `json:"appliance"`
	Notices   []Notice `json:"notices"`
	// Dropped is how many older notices did not fit in the queue.
	Dropped int `json:"dropped"`
	// Anchor is the evidence log's latest checkpoint, if the log is open.
	Anchor jsontext.Value `json:"anchor,omitzero"`
}

// Damage returns the notice that a part of the state partition will not open.
func Damage(part string, now time.Time) Notice {
	return Stamped(Notice{Event: Damaged, Title: "The appliance's state is damaged, and all changes are refused", Detail: part, Hint: "garctl doctor", Urgent: true}, now)
}

// A Failure is why a message was not taken. It holds nothing of the URL or of
// the answer, which may repeat the URL.
type Failure struct {
	Cause string `json:"cause"`
	// RetryAfterMS is how long the service asked to be left alone.
	RetryAfterMS int64 `json:"retry_after_ms"`
}

var (
	// joint matches what holds together a link, an address or an emoji's name.
	joint = regexp.MustCompile(`([.:])([^\s\d])`)
	quad  = regexp.MustCompile(`\d+(\.\d+){3,}`)
	tight = regexp.MustCompile(`:(\d)`)
)

// Harmless returns text as words that no chat service or phone makes a mention,
// a link or markup of. Versions such as 1.2.3 stay as they are.
func Harmless(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(`.,:;()'"%+-=?`, r) {
			return r
		}
		return ' '
	}, inert.Clip(text, 4*maxDetail))
	for joint.MatchString(text) { // matches may overlap
		text = joint.ReplaceAllString(text, "$1 $2")
	}
	text = tight.ReplaceAllString(text, ": $1")
	text = quad.ReplaceAllStringFunc(text, func(address string) string { return strings.ReplaceAll(address, ".", "(.)") })
	return inert.Clip(strings.Join(strings.Fields(text), " "), maxDetail)
}
