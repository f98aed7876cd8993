// Package core is gar-core, which holds all authority: sessions, intents,
// approvals, the journal and the evidence. It touches nothing itself. It has
// gar-exec act, and believes only gar-host about the result.
package core

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"gar/internal/api"
	"gar/internal/appliance"
	"gar/internal/clock"
	"gar/internal/daemon"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/gates"
	"gar/internal/intent"
	"gar/internal/jvm"
	"gar/internal/logindex"
	"gar/internal/plugin"
	"gar/internal/policyfile"
	"gar/internal/rpc"
	"gar/internal/settings"
	"gar/internal/store"
)

// tick is how often the server is looked after when nothing else happens.
const tick = time.Second

type core struct {
	settings settings.Settings
	bootID   string
	shipped  gates.Tuple
	site     appliance.Site
	stateDir string
	*journal

	host, reader, exec rpc.Client
	// Only the core of the owner's server has these.
	keeper, resolver, inspector, auditor, probe, sealer rpc.Client
	policyFile                                          policyfile.File
	// Only the core of a clone has this.
	cloneJava jvm.Launch

	// restart ends this gar-core, and systemd starts the next. stopping is
	// closed once it is ending, for whatever reason.
	restart  context.CancelFunc
	stopping <-chan struct{}

	// process is held from deciding to start or stop the server outside an
	// operation until gar-exec has been told.
	process sync.Mutex
	// admission is held from reading the owner's wishes until the keeper has
	// been told. It is taken after process, and guards the next three.
	admission sync.Mutex
	published bool      // the policy file and the firewall are as the journal has it
	owed      api.Apply // what else the next publish must do
	probing   bool      // the gate is for G-02's probe alone
	// ownerCloses lets an opening that has waited see a close that came meanwhile.
	ownerCloses atomic.Uint64
	// collecting is held while a stray is in the inbox, where all have one name.
	collecting sync.Mutex

	backups    backups
	catalog    catalogState
	rehearsals rehearsalState
	console    turnstile
	notifier   notifier
	index      logindex.Index
	inUse      inUse
	logins     logins
	machine    machineFile
	qualifier  qualifier
	quotas     quotas
	refusals   tally
	savedUsage store.Usage // only flushUsage changes it
	switches   switchboard
	unrecorded unrecorded
	segments   segments
	supervisor supervisor
	verbsFile  verbsFile
	warnings   warnings
	recent     recentVitals
}

// Run serves agents and the owner until ctx ends.
func Run(ctx context.Context) (err error) {
	// The last gar-core may have died between a denial and its effect.
	c := &core{policyFile: appliance.PolicyFile, stateDir: appliance.CoreDir, owed: api.Apply{Narrowed: true}}
	c.logins = logins{file: appliance.OwnerFile, refusals: &c.refusals}
	c.index.Dir = appliance.IndexDir
	c.machine.path = appliance.MachineFile
	c.qualifier.asked = make(chan struct{}, 1)
	ctx, c.restart = context.WithCancel(ctx)
	defer c.restart()
	c.stopping = ctx.Done()
	if c.bootID, err = clock.BootID(); err != nil {
		return err
	}
	moved, salvageErr := salvage(ctx)
	if damage, damaged := errors.AsType[*damageError](c.openState()); damaged {
		return c.awaitRescue(ctx, damage)
	}
	if err := c.loadUsage(); err != nil {
		return errors.Join(err, c.close())
	}
	defer func() {
		c.saveSuspensions()
		c.flushUsage(true)
		err = errors.Join(err, c.close())
	}()

	c.connect(appliance.Live())
	if c.shipped, err = api.HostShipped.Call(ctx, c.host, rpc.None{}); err != nil {
		return err
	}
	c.recordAnyway("appliance.start", evidence.Event{AgentID: itself, Action: "start", ResourceID: c.shipped.RuntimeImage})
	c.noteSalvage(moved, salvageErr)
	c.noteReclaim()
	c.noteExports()
	c.verbs() // to warn of a mistake
	if err := c.resumeQualification(ctx); err != nil {
		return err
	}
	return daemon.Service{
		Sockets: daemon.Sockets{"agent": c.agentMux().Serve, "owner": c.ownerMux().Serve},
		Work:    c.work,
		Probe:   func() { _, _ = c.state() },
	}.Run(ctx)
}

// connect makes the clients that c needs for a site.
func (c *core) connect(site appliance.Site) {
	client := func(peer, socket string) rpc.Client {
		return rpc.NewClient(peer, socket, c.settings.Timeouts.Call.Duration)
	}
	c.site = site
	c.host = client("gar-host", appliance.HostSocket).At(site.Name)
	c.exec = client("gar-exec", appliance.ExecSocket).At(site.Name)
	c.reader = client("gar-reader", site.ReaderSocket)
	if site.Gated() {
		c.keeper = client("gar-gate", appliance.KeeperSocket)
		c.resolver = client("gar-resolver", appliance.ResolverSocket)
		c.inspector = client("gar-job", appliance.InspectSocket)
		c.auditor = client("gar-job", appliance.ReachSocket)
		c.sealer = client("gar-job", appliance.SealSocket)
		c.probe = client("gar-job", appliance.ProbeSocket)
	}
}

// job returns a client for the job behind a socket. Its calls may take any
// time, since the job's unit bounds that.
func job(socket string) rpc.Client { return rpc.NewClient("gar-job", socket, 0) }

// work drives the operation that holds the lock, and looks after the server
// when none does. One goroutine does both, so they never act at once.
func (c *core) work(ctx context.Context) error {
	var background sync.WaitGroup
	defer background.Wait()
	defer c.restart()
	background.Go(func() { c.flushUsageOften(ctx) })
	background.Go(func() { c.watch(ctx) })
	background.Go(func() { c.watchSessions(ctx) })
	background.Go(func() { c.qualifyWhenAsked(ctx) })
	background.Go(func() { c.tendAudit(ctx) })
	background.Go(func() { c.keepHouse(ctx) })
	background.Go(func() { c.backUpOften(ctx) })
	background.Go(func() { c.notifyOften(ctx) })
	background.Go(func() { c.tendCatalog(ctx) })
	background.Go(func() { c.tendRehearsals(ctx) })
	background.Go(func() { c.tendChores(ctx) })
	for ctx.Err() == nil {
		changed := c.changed()
		state, err := c.state()
		switch {
		case err != nil:
			return err // the next gar-core finds the damage, and waits for a rescue
		case state.Writer != "":
			err = c.drive(ctx, state.Writer)
		case state.Scheduled != "":
			err = errors.Join(c.wake(ctx, state.Scheduled), c.tend(ctx))
		default:
			err = c.tend(ctx)
		}
		if err != nil && ctx.Err() == nil {
			slog.Error("will try again", "error", err)
			changed = nil
		}
		select {
		case <-changed:
		case <-time.After(tick):
		case <-ctx.Done():
		}
	}
	return nil
}

// target returns what an intent made now would be built on.
func (c *core) target(state store.State) intent.Target {
	tuple := c.shipped
	tuple.ServerJar = state.Deployment.Server.SHA256
	return intent.Target{Enrollment: state.Enrollment, Generation: state.Deployment.Generation, Tuple: tuple}
}

// deployed returns what is in the folder now, which during an operation is
// ahead of the journal's deployment.
func (c *core) deployed() (d plugin.Deployment, _ error) {
	err := c.store.View(func(tx *store.Tx) error {
		state := tx.State()
		d = state.Deployment
		if op, found := tx.Operations().Get(state.Writer); found {
			d = op.Deployed(op.Folder())
		}
		return nil
	})
	return d, err
}

var errNoServer = fault.New(fault.PreconditionUnavailable, "no server is installed").
	WithHint("the owner installs one with: garctl server install latest, or garctl server import NAME")

// installed returns nil if the appliance has a server.
func installed(state store.State) error {
	if state.Deployment.Generation == 0 {
		return errNoServer
	}
	return nil
}

// unlocked returns nil if the appliance has a server and no operation holds it.
func unlocked(tx *store.Tx) error {
	state := tx.State()
	if state.Writer == "" {
		return installed(state)
	}
	op, _ := tx.Operations().Get(state.Writer)
	if op.Status.Held() {
		return fault.New(fault.TargetBlockedUnknown, "%s is %s and waits for the owner", op.ID, op.Status).
			WithHint("garctl operation resolve")
	}
	return fault.New(fault.TargetBusy, "%s is changing the server", op.ID).
		WithHint("wait for it: garctl operation show --follow")
}

// tell makes a call whose answer says nothing.
func tell[In any](ctx context.Context, peer rpc.Client, method rpc.Method[In, rpc.None], in In) error {
	_, err := method.Call(ctx, peer, in)
	return err
}

// ask makes a call that takes nothing.
func ask[Out any](ctx context.Context, peer rpc.Client, method rpc.Method[rpc.None, Out]) (Out, error) {
	return method.Call(ctx, peer, rpc.None{})
}
