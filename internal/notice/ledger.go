package notice

import (
	"hash/crc32"
	"slices"
	"strconv"
	"time"
)

const (
	// MaxQueue is how many notices wait at most. Beyond that the oldest is dropped.
	MaxQueue = 50
	// MaxBatch is how many go in a message, which with its anchor then fits Discord's 2,000 characters.
	MaxBatch = 3
)

// A Ledger holds what has been told, and what is still to be. The zero Ledger
// tells of all that stands, but not of what has ended before it.
type Ledger struct {
	BootID string `json:"kernel_boot_id"`
	// Told holds the conditions that have been queued, by their keys.
	Told map[string]Told `json:"told"`
	// Following are the operations that were last seen under way.
	Following []string `json:"following"`
	// Open is whether the gate was, and Alarmed whether it has closed by itself since.
	Open    bool `json:"open"`
	Alarmed bool `json:"alarmed"`

	Queue   []Notice `json:"queue"`
	Dropped int      `json:"dropped"`
	// Delivered is when the webhook last took a message.
	Delivered time.Time `json:"delivered,omitzero"`
}

// Told says when a condition is forgotten.
type Told struct {
	RestMS int64 `json:"rest_ms"`
	// Over is since when the condition has not held.
	Over time.Time `json:"over,omitzero"`
}

// Observe returns l with the notices that f calls for.
func (l Ledger) Observe(f Facts, now time.Time) Ledger {
	before, first := l.Told, l.BootID == ""
	l.Told, l.Following = map[string]Told{}, nil
	for _, op := range f.Operations {
		if !op.Status.Ended() {
			l.Following = append(l.Following, op.ID)
		}
	}
	for _, c := range f.conditions() {
		l.Told[c.key] = Told{RestMS: c.rest.Milliseconds()}
		if _, told := before[c.key]; !told && (!first || !c.ended) {
			l.add(c.Notice, now)
		}
	}
	for key, told := range before {
		if told.Over.IsZero() {
			told.Over = now
		}
		if _, holds := l.Told[key]; !holds && now.Sub(told.Over).Abs().Milliseconds() < told.RestMS {
			l.Told[key] = told
		}
	}
	if f.Gate != nil || first {
		l.observeGate(f, now)
	}
	return l
}

func (l *Ledger) observeGate(f Facts, now time.Time) {
	var gate Gate
	if f.Gate != nil {
		gate = *f.Gate
	}
	rebooted := f.BootID != l.BootID
	if rebooted {
		gate.Reason = "the appliance restarted"
	}
	if l.Open && (rebooted || !gate.Open) && !gate.Meant {
		l.Alarmed = true
		l.add(Notice{Event: GateClosed, Title: "The gate closed by itself", Detail: gate.Reason, Hint: "garctl status", Urgent: true}, now)
	}
	if l.Alarmed && gate.Open {
		l.Alarmed = false
		l.add(Notice{Event: GateOpened, Title: "The gate is open again"}, now)
	}
	l.Open, l.BootID = gate.Open, f.BootID
}

// add queues n, in the place of one with the same title that still waits.
func (l *Ledger) add(n Notice, now time.Time) {
	l.Queue = slices.Clone(l.Queue)
	if i := slices.IndexFunc(l.Queue, func(q Notice) bool { return q.Title == n.Title }); i >= 0 {
		n.Count = l.Queue[i].Count
		l.Queue = slices.Delete(l.Queue, i, i+1)
	}
	if len(l.Queue) == MaxQueue {
		l.Dropped, l.Queue = l.Dropped+l.Queue[0].Count, l.Queue[1:]
	}
	l.Queue = append(l.Queue, Stamped(n, now))
}

// Stamped returns n as it is sent, having happened once more.
func Stamped(n Notice, now time.Time) Notice {
	n.Count++
	n.At, n.Detail = now.UTC(), Harmless(n.Detail)
	n.ID = strconv.FormatInt(now.UnixNano(), 36) + "-" + strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(n.Title+n.Detail))), 36)
	return n
}

// Next returns the message that is to be sent. It has no notices if none is.
func (l Ledger) Next() Message {
	return Message{Notices: l.Queue[:min(len(l.Queue), MaxBatch)], Dropped: l.Dropped}
}

// Sent returns l without what m has told. A notice that came meanwhile stays.
func (l Ledger) Sent(m Message, now time.Time) Ledger {
	queue := slices.Clone(l.Queue)
	for _, sent := range m.Notices {
		queue = slices.DeleteFunc(queue, func(q Notice) bool { return q.ID == sent.ID })
		if i := slices.IndexFunc(queue, func(q Notice) bool { return q.Title == sent.Title }); i >= 0 {
			queue[i].Count = max(queue[i].Count-sent.Count, 1)
		}
	}
	l.Queue, l.Dropped, l.Delivered = queue, max(l.Dropped-m.Dropped, 0), now.UTC()
	return l
}

// Backoff returns how long to wait after a number of failures in a row, the
// last of which asked for a wait of its own.
func Backoff(failures int, asked time.Duration) time.Duration {
	const longest, longestAsked = 15 * time.Minute, time.Hour
	return max(min(time.Second<<min(failures, 10), longest), min(asked, longestAsked))
}
