package notice

import (
	"fmt"
	"strings"
	"time"

	"gar/internal/chore"
	"gar/internal/operation"
	"gar/internal/plugin"
	"gar/internal/session"
)

// Facts are how the appliance stands at one moment.
type Facts struct {
	BootID string
	// Proposals are those of agents that wait for the owner, oldest first.
	Proposals []Proposal
	// Chores are the open commands and requests for access.
	Chores []Chore
	// Operations are the latest, and those that [Ledger.Following] names.
	Operations []operation.Operation
	// Suspended are the sessions that are.
	Suspended []session.Session
	// Warnings holds their messages by topic.
	Warnings map[string]string
	// Gate is nil while that is not known.
	Gate *Gate
}

// A Proposal is an intent that waits for a decision.
type Proposal struct {
	ID, Author string
	Changes    []plugin.Change
}

// A Chore is a request with the name of its session.
type Chore struct {
	chore.Request
	Author string
}

// notice names the verbs of c and never its arguments, which can be players' names.
func (c Chore) notice() (_ Notice, needsOwner bool) {
	n := Notice{Event: Approval, Hint: "garctl review", Detail: fmt.Sprintf("%s, from %s: %s", c.ID(), c.Author, strings.Join(c.VerbNames(), ", "))}
	switch {
	case c.Status == chore.Provisional:
		n.Title, n.Hint = "A command will be undone unless it is kept", "garctl provisional list"
	case c.IsCommand():
		n.Title = "A command waits for your approval"
	default:
		n.Title = "An agent asks for access"
	}
	return n, c.Status == chore.Waiting || c.Status == chore.Provisional
}

// A Gate is the state of admission.
type Gate struct {
	Open bool
	// Meant says that the owner closed it, or something that they asked for did.
	Meant  bool
	Reason string
}

// warningRest is how long a warning must have been gone to be news again. It
// outlasts a restart, which clears them all, and a disk that hovers at its limit.
const warningRest = time.Hour

// warnings are those worth a notice.
var warnings = []struct {
	topic string
	Notice
}{
	{"backup", Notice{Event: BackupFailed, Title: "A backup failed", Hint: "garctl status", Urgent: true}},
	{"backup check", Notice{Event: BackupFailed, Title: "A check of the backups failed", Hint: "garctl status", Urgent: true}},
	{"data room", Notice{Event: DiskLow, Title: "The data volume is nearly full", Hint: "garctl backup list", Urgent: true}},
	{"state room", Notice{Event: DiskLow, Title: "The state partition is nearly full", Hint: "garctl doctor", Urgent: true}},
	{"state filling", Notice{Event: DiskLow, Title: "The state partition is filling up", Hint: "garctl doctor"}},
	{"undo", Notice{Event: UndoLate, Title: "A provisional command is not undone yet", Hint: "garctl provisional list", Urgent: true}},
	{"pruned", Notice{Event: DiskLow, Title: "Restore points were deleted early, to make room", Hint: "garctl backup list"}},
}

// WarningTopics returns the topics that [Facts] should hold.
func WarningTopics() (topics []string) {
	for _, w := range warnings {
		topics = append(topics, w.topic)
	}
	return topics
}

// A condition is told once, however long it lasts.
type condition struct {
	key string
	// rest is how long it must have been over to be told again.
	rest time.Duration
	// ended says that it needs nothing more of the owner.
	ended bool
	Notice
}

func (f Facts) conditions() (all []condition) {
	for _, p := range f.Proposals {
		all = append(all, condition{key: p.ID, Notice: Notice{
			Event: Approval, Title: "A change waits for your approval", Hint: "garctl review",
			Detail: fmt.Sprintf("%s, from %s: %s", p.ID, p.Author, describe(p.Changes)),
		}})
	}
	for _, c := range f.Chores {
		if n, needsOwner := c.notice(); needsOwner {
			all = append(all, condition{key: c.ID(), Notice: n})
		}
	}
	for _, op := range f.Operations {
		if op.Status.AtRest() {
			all = append(all, condition{key: op.ID + " " + string(op.Status), ended: op.Status.Ended(), Notice: outcome(op)})
		}
	}
	for _, s := range f.Suspended {
		if s.Suspension.Automatic {
			all = append(all, condition{key: s.ID + " " + s.Suspension.At.Format(time.RFC3339Nano), Notice: Notice{
				Event: Suspended, Title: "An agent kept being refused, and is suspended", Hint: "garctl audit show --agent " + s.ID,
				Detail: fmt.Sprintf("%s (%s)", s.ID, s.Name),
			}})
		}
	}
	for _, w := range warnings {
		if w.Detail = f.Warnings[w.topic]; w.Detail != "" {
			all = append(all, condition{key: w.topic, rest: warningRest, Notice: w.Notice})
		}
	}
	return all
}

func outcome(op operation.Operation) Notice {
	n := Notice{Event: Outcome, Detail: describe(op.Changes), Hint: "garctl operation show " + op.ID}
	switch {
	case op.Restore != nil:
		n.Detail = "a restore"
	case op.Server != nil:
		n.Detail = "an update of the server"
	case len(op.Changes) == 0:
		n.Detail = "a restart"
	}
	if op.Failure != nil {
		n.Detail += "; " + op.Failure.Message
	}
	switch op.Status {
	case operation.Succeeded:
		n.Title, n.Hint = op.ID+" succeeded", ""
	case operation.Aborted:
		n.Title = op.ID + " was called off"
	case operation.RolledBack:
		n.Title = op.ID + " failed, and was rolled back"
	case operation.GaveUp:
		n.Title, n.Urgent = op.ID+" failed", true
	default:
		n.Title, n.Hint, n.Urgent = op.ID+" waits for your decision", "garctl operation resolve", true
	}
	return n
}

func describe(changes []plugin.Change) string {
	var parts []string
	for _, c := range changes {
		parts = append(parts, fmt.Sprint(c))
	}
	return strings.Join(parts, ", ")
}
