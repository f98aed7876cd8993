package core

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"gar/internal/api"
	"gar/internal/clock"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/network"
	"gar/internal/notice"
	"gar/internal/session"
	"gar/internal/store"
)

// After a burst of messages, one goes each minute with what has gathered.
const (
	messageBurst = 10
	messageEvery = time.Minute
)

// sendGrace is how long an attempt may hold up the end of gar-core.
const sendGrace = 2 * time.Second

// A notifier is the ledger of notices, and how their delivery is going. Nothing
// but the owner's notify commands ever waits for it.
type notifier struct {
	// looking keeps observations in the order in which they were made.
	looking sync.Mutex

	mu sync.Mutex
	// ledger is ahead of saved while the journal cannot be written, which is
	// when the owner most needs to hear.
	ledger, saved notice.Ledger
	loaded        bool

	failures int
	problem  string
	retryAt  time.Time
}

// forgive has the next attempt made at once.
func (n *notifier) forgive() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failures, n.problem, n.retryAt = 0, "", time.Time{}
}

// notifyOften watches the appliance and tells the owner, until ctx ends.
func (c *core) notifyOften(ctx context.Context) {
	var courier sync.WaitGroup
	defer courier.Wait()
	courier.Go(func() {
		for pace := rate.NewLimiter(rate.Every(messageEvery), messageBurst); clock.Sleep(ctx, tick) == nil; {
			if pace.Tokens() >= 1 && c.deliver(ctx, c.send) {
				pace.Allow()
			}
		}
	})
	for ctx.Err() == nil {
		changed := c.changed()
		c.takeNotice(ctx)
		select {
		case <-changed:
		case <-time.After(tick):
		case <-ctx.Done():
		}
	}
}

// editLedger returns the ledger as f leaves it, and saves that if it is new.
func (c *core) editLedger(f func(notice.Ledger) notice.Ledger) notice.Ledger {
	n := &c.notifier
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.loaded {
		_ = c.store.View(func(tx *store.Tx) error { // one that is damaged begins anew
			n.ledger = tx.Notices()
			return nil
		})
		n.saved, n.loaded = n.ledger, true
	}
	if n.ledger = f(n.ledger); reflect.DeepEqual(n.ledger, n.saved) {
		return n.ledger
	}
	// This is no commit, since nothing that awaits a change has a use for it.
	if err := c.store.Update(func(tx *store.Tx) error {
		tx.SetNotices(n.ledger)
		return nil
	}); err != nil {
		slog.Error("notices are not saved yet", "error", err)
	} else {
		n.saved = n.ledger
	}
	return n.ledger
}

func (c *core) ledger() notice.Ledger {
	return c.editLedger(func(l notice.Ledger) notice.Ledger { return l })
}

// takeNotice queues whatever is news.
func (c *core) takeNotice(ctx context.Context) {
	c.notifier.looking.Lock()
	defer c.notifier.looking.Unlock()
	hook, err := c.hookFile().Read()
	if c.warnings.set("webhook", err); err != nil {
		return
	}
	if hook == nil {
		c.editLedger(func(notice.Ledger) notice.Ledger { return notice.Ledger{} })
		c.warnings.set("notify", nil)
		return
	}
	if facts, err := c.noticeFacts(ctx, c.ledger().Following); err == nil {
		c.editLedger(func(l notice.Ledger) notice.Ledger { return l.Observe(facts, time.Now()) })
	}
}

func (c *core) noticeFacts(ctx context.Context, following []string) (notice.Facts, error) {
	f := notice.Facts{BootID: c.bootID, Warnings: c.warnings.messages(notice.WarningTopics())}
	// An operation may begin or end while the keeper is asked.
	before, err := c.state()
	order, keeperErr := ask(ctx, c.keeper, api.KeeperStatus)
	return f, cmp.Or(err, c.store.View(func(tx *store.Tx) error {
		state := tx.State()
		f.Suspended = c.suspended(tx)
		for _, card := range slices.Backward(c.pendingCards(tx)) {
			if card.Frozen.Principal != session.Owner {
				f.Proposals = append(f.Proposals, notice.Proposal{ID: card.ID, Author: card.Author, Changes: card.Frozen.Changes})
			}
		}
		for _, r := range c.openChores(tx) {
			f.Chores = append(f.Chores, notice.Chore{Request: r, Author: c.choreCard(tx, r).Author})
		}
		for _, id := range slices.Compact(slices.Sorted(slices.Values(append([]string{state.Latest, state.Scheduled}, following...)))) {
			if op, found := tx.Operations().Get(id); found {
				f.Operations = append(f.Operations, op)
			}
		}
		if keeperErr == nil && !gateIsLent(before) && !gateIsLent(state) && before.Latest == state.Latest {
			f.Gate = &notice.Gate{
				Open: order.Held, Reason: cmp.Or(state.Gate.Latch, order.Reason),
				Meant: order.OwnerClosed || order.Reason == network.TimeIsUp,
			}
		}
		return nil
	}))
}

// gateIsLent reports whether an operation or G-02 may be closing the gate. What
// counts then is how they leave it.
func gateIsLent(state store.State) bool {
	run := state.Qualification.Run
	return state.Writer != "" || run != nil && run.Gate == gates.Admission
}

// deliver makes an attempt if one is due, and reports whether a message was taken.
func (c *core) deliver(ctx context.Context, send func(context.Context, notice.Hook, notice.Message) *notice.Failure) bool {
	n, message := &c.notifier, c.ledger().Next()
	n.mu.Lock()
	due := len(message.Notices) > 0 && !time.Now().Before(n.retryAt)
	n.mu.Unlock()
	if !due {
		return false
	}
	hook, _ := c.hookFile().Read() // takeNotice warns of a failure
	if hook == nil {
		return false
	}
	// An attempt that a restart cut short would be made twice.
	attempt, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(sendGrace, cancel) })()
	failure := send(attempt, *hook, message)
	if failure == nil {
		c.editLedger(func(l notice.Ledger) notice.Ledger { return l.Sent(message, time.Now()) })
		c.warnings.set("notify", nil)
		n.forgive()
		return true
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.failures++
	n.problem, n.retryAt = failure.Cause, time.Now().Add(notice.Backoff(n.failures, time.Duration(failure.RetryAfterMS)*time.Millisecond))
	c.warnings.set("notify", fault.New(fault.PreconditionUnavailable, "notifications wait, since the webhook does not take them: %s", failure.Cause).
		WithHint("they are tried again; to try now: garctl notify test"))
	return false
}

// messages returns those of some topics.
func (w *warnings) messages(topics []string) map[string]string {
	w.mu.Lock()
	defer w.mu.Unlock()
	messages := map[string]string{}
	for _, topic := range topics {
		if warning := w.byTopic[topic]; warning != nil {
			messages[topic] = warning.Message
		}
	}
	return messages
}
