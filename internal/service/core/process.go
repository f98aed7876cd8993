package core

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/clock"
	"gar/internal/evidence"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/jvm"
	"gar/internal/observe"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/settings"
	"gar/internal/store"
	"gar/internal/verdict"
)

// mindSaveEvery is how often the disk is looked at while the server saves.
const mindSaveEvery = 100 * time.Millisecond

func newRunID() string { return "run-" + strconv.FormatInt(clock.Monotonic().Microseconds(), 36) }

func jarPaths(d plugin.Deployment) []string { return slices.Sorted(maps.Keys(verdict.Jars(d))) }

// want stores whether the owner wants the server running.
func want(tx *change, running bool) error {
	action := "server.stop"
	if running {
		action = "server.start"
	}
	tx.edit(func(s *store.State) { s.Wanted = running })
	tx.recordOwner(action, "")
	return nil
}

// start starts d, closed. It refuses a folder that is not as the journal has it.
func (c *core) start(ctx context.Context, by, runID string, d plugin.Deployment) (err error) {
	defer c.announce()
	defer func() { c.warnings.set("start", err) }()
	if c.site.Gated() {
		if err := c.readyGate(ctx, by); err != nil {
			return err
		}
	}
	if err := c.holds(ctx, d); err != nil {
		return err
	}
	if err := c.makeRoom(ctx); err != nil {
		return err
	}
	java, err := c.launch(ctx)
	if err == nil {
		err = c.findMojang(ctx, d.Server, false)
	}
	if err != nil {
		return err
	}
	event := evidence.Event{AgentID: by, Action: "start", ResourceID: runID, DecisionID: d.Server.SHA256, TraceID: c.underWay()}
	if err := c.record("server", decided(event, nil)); err != nil {
		return err
	}
	strays, err := api.ExecStart.Call(ctx, c.exec, api.Start{RunID: runID, Jars: jarPaths(d), Mojang: d.Server.Mojang, Java: java})
	if len(strays) > 0 {
		names := inert.Clip(strings.Join(strays, ", "), 300)
		c.recordAnyway("server", evidence.Event{AgentID: by, Action: "set aside", Decision: "observed", ResourceID: audit.Text(names), TraceID: event.TraceID})
		c.warnings.set("strays", fault.New(fault.ExternalIntervention, "set aside as *.stray, since nobody approved them: %s", names).
			WithHint("to trust one: garctl plugin strays"))
	}
	return err
}

// launch returns how the site's JVM is tuned.
func (c *core) launch(ctx context.Context) (jvm.Launch, error) {
	if !c.site.Gated() {
		return c.cloneJava, nil
	}
	return c.fitJava(ctx, c.settings.Java)
}

// fitJava returns what java comes to on this machine, or why that cannot hold it.
func (c *core) fitJava(ctx context.Context, java settings.Java) (jvm.Launch, error) {
	memory, err := ask(ctx, c.host, api.HostMemory)
	if err != nil {
		return jvm.Launch{}, err
	}
	return java.On(memory)
}

// readyGate leaves the gate closed, and the policy in force: plugins connect as they start.
func (c *core) readyGate(ctx context.Context, by string) error {
	if err := c.ensureClosed(ctx, by); err != nil {
		return err
	}
	c.admission.Lock()
	defer c.admission.Unlock()
	return c.ensurePublished(ctx)
}

// ensureClosed returns nil once the kernel shows no lease.
func (c *core) ensureClosed(ctx context.Context, by string) error {
	lease, err := ask(ctx, c.host, api.HostLease)
	if err != nil || !lease.Open {
		return err
	}
	if err := c.closeGate(ctx, by, "the server went down"); err != nil {
		return err
	}
	if lease, err = ask(ctx, c.host, api.HostLease); err == nil && lease.Open {
		return fault.New(fault.ExternalIntervention, "a lease exists that the keeper did not make")
	}
	return err
}

// awaitServing waits until the server is serving or down, or the start times out.
// With restarts, it waits through a spell that the supervisor will end.
func (c *core) awaitServing(ctx context.Context, restarts bool) (v vitals) {
	clock.Until(ctx, c.settings.Timeouts.Start.Duration, func() bool {
		if v = c.look(ctx); v.down() && restarts {
			state, err := c.state()
			return err != nil || !state.Wanted || c.warnings.has("start")
		}
		return v.serving() || v.down()
	})
	return v
}

// kill ends the server without letting it save, and waits for that.
func (c *core) kill(ctx context.Context) error {
	if err := tell(ctx, c.exec, api.ExecKill, rpc.None{}); err != nil {
		return err
	}
	_, err := c.awaitExit(ctx)
	return err
}

// awaitSave is awaitExit for a server whose last save counts, and so gets the
// reserve if the disk fills meanwhile.
func (c *core) awaitSave(ctx context.Context) (observe.Process, error) {
	saving, saved := context.WithCancel(ctx)
	var minder sync.WaitGroup
	defer minder.Wait()
	defer saved()
	minder.Go(func() {
		for clock.Sleep(saving, mindSaveEvery) == nil {
			_ = c.makeRoom(ctx) // its exit is what counts
		}
	})
	return c.awaitExit(ctx)
}

// awaitExit waits until a server that has been asked to stop is down, or the
// stop times out.
func (c *core) awaitExit(ctx context.Context) (process observe.Process, err error) {
	asked := time.Now()
	clock.Until(ctx, c.settings.Timeouts.Stop.Duration, func() bool {
		process, err = ask(ctx, c.host, api.HostProcess)
		if process.State == observe.Running && process.StopMark != "" && time.Since(asked) > api.AskAgain {
			asked = time.Now()
			_ = tell(ctx, c.exec, api.ExecStop, process.StopMark) // its exit is what counts
		}
		return err == nil && process.State != observe.Running
	})
	return process, err
}
