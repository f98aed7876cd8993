package core

import (
	"cmp"
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/notice"
	"gar/internal/rpc"
	"gar/internal/store"
)

func (c *core) offerNotify(mux rpc.Mux) {
	own(c, mux, api.NotifyStatus, c.notifyStatus)
	own(c, mux, api.NotifySet, c.setHook)
	own(c, mux, api.NotifyTest, c.testHook)
	own(c, mux, api.NotifyOff, c.removeHook)
}

// hookFile is read whenever it is needed, since a recovery may write it.
func (c *core) hookFile() store.HookFile { return store.HookFile(c.stateFile("notify.json")) }

func (c *core) notifyStatus(context.Context, rpc.None) (api.Notifications, error) {
	hook, err := c.hookFile().Read()
	if hook == nil {
		return api.Notifications{}, err
	}
	n := &c.notifier
	n.mu.Lock()
	defer n.mu.Unlock()
	return api.Notifications{To: hook.String(), Format: hook.Format, Waiting: len(n.ledger.Queue), Delivered: n.ledger.Delivered, Problem: n.problem}, nil
}

func (c *core) setHook(ctx context.Context, req api.NotifyChange) (api.Notifications, error) {
	hook, err := req.Hook.Checked()
	if err != nil {
		return api.Notifications{}, err
	}
	if err := c.record("owner", ownerEvent("notify.set", string(hook.Format))); err != nil {
		return api.Notifications{}, err
	}
	if !req.Untested {
		if err := c.sendTest(ctx, hook); err != nil {
			return api.Notifications{}, fault.From(err).WithHint("nothing was changed; to keep it all the same, add --no-test")
		}
	}
	if err := c.hookFile().Write(hook); err != nil {
		return api.Notifications{}, err
	}
	c.notifier.forgive()
	c.takeNotice(ctx) // so that all that happens from now on is news
	return c.notifyStatus(ctx, rpc.None{})
}

func (c *core) testHook(ctx context.Context, _ rpc.None) (rpc.None, error) {
	hook, err := c.hookFile().Read()
	if hook == nil {
		return rpc.None{}, cmp.Or[error](err, fault.New(fault.NotFound, "notifications are off").WithHint("garctl notify set"))
	}
	if err := c.record("owner", ownerEvent("notify.test", string(hook.Format))); err != nil {
		return rpc.None{}, err
	}
	if err = c.sendTest(ctx, *hook); err == nil {
		c.notifier.forgive()
	}
	return rpc.None{}, err
}

func (c *core) removeHook(ctx context.Context, _ rpc.None) (rpc.None, error) {
	if err := c.record("owner", ownerEvent("notify.off", "")); err != nil {
		return rpc.None{}, err
	}
	defer c.takeNotice(ctx)
	return rpc.None{}, c.hookFile().Remove()
}

func (c *core) sendTest(ctx context.Context, hook notice.Hook) error {
	test := notice.Stamped(notice.Notice{Event: notice.Test, Title: "This is a test, and notifications work"}, time.Now())
	if failure := c.send(ctx, hook, notice.Message{Notices: []notice.Notice{test}}); failure != nil {
		return fault.New(fault.PreconditionUnavailable, "the webhook did not take a test message: %s", failure.Cause)
	}
	return nil
}

// send makes one attempt, and returns nil if the webhook took the message.
func (c *core) send(ctx context.Context, hook notice.Hook, m notice.Message) *notice.Failure {
	named, _ := c.machine.read() // the name is only a courtesy
	m.Appliance = cmp.Or(named.Name, "gar")
	if c.journal != nil { // Damage is told without one.
		log, _ := c.log.SignedView() // An earlier checkpoint is an anchor too.
		m.Anchor = log.Checkpoint
	}
	failure, err := api.NotifySend.Call(ctx, job(appliance.NotifySocket), api.Delivery{Hook: hook, Message: m})
	if err != nil {
		return &notice.Failure{Cause: err.Error()}
	}
	return failure
}
