package core

import (
	"context"

	"gar/internal/api"
	"gar/internal/audit"
	"gar/internal/fault"
	"gar/internal/paper/console"
	"gar/internal/rpc"
)

func (c *core) offerConsole(mux rpc.Mux) {
	own(c, mux, api.ServerOutput, c.output)
	own(c, mux, api.ServerCommand, c.command)
}

func (c *core) output(ctx context.Context, tail api.Tail) (api.Output, error) {
	out, err := api.ReadOutput.Call(ctx, c.reader.Patient(), tail)
	if ctx.Err() != nil && tail.After != nil {
		return api.Output{End: *tail.After}, nil // the next gar-core goes on from there
	}
	return out, err
}

// command records a command's name alone: its arguments can be passwords and players' names.
func (c *core) command(ctx context.Context, typed string) (before int64, _ error) {
	command, err := console.Parse(typed)
	if err != nil {
		return 0, err
	}
	if err := c.takesCommand(ctx, command); err != nil {
		return 0, err
	}
	output, err := c.output(ctx, api.Tail{})
	if err != nil {
		return 0, err
	}
	err = c.commit(func(tx *change) error {
		var plugins []string
		for _, id := range tx.State().Deployment.IDs() {
			plugins = append(plugins, string(id))
		}
		tx.recordOwner("server.command", audit.Command(command.Name, plugins))
		if known, err := c.verbs().Match(typed); err == nil {
			tx.overrule(valueSetBy(known), c.moment())
		}
		return unlocked(tx.Tx)
	})
	if err != nil {
		return 0, err
	}
	return output.End, tell(ctx, c.exec, api.ExecCommand, command.Line)
}

// takesCommand returns nil if the server would run command now, and the
// appliance would still know afterwards what runs.
func (c *core) takesCommand(ctx context.Context, command console.Command) error {
	if err := c.store.View(unlocked); err != nil {
		return err
	}
	switch command.Effect {
	case console.Stops:
		return fault.New(fault.InvalidRequest, "a stop at the console would pass for a crash").WithHint("garctl server stop")
	case console.Restarts:
		return fault.New(fault.InvalidRequest, "the server cannot restart itself").WithHint("garctl server restart")
	case console.Reloads:
		return fault.New(fault.InvalidRequest, "a reload of all plugins would drop GARGuard and with it every player, and nothing would verify it").
			WithHint("use the plugin's own reload command, minecraft:reload for data packs, or: garctl server restart")
	case console.None:
	}
	_, err := c.serves(ctx)
	return err
}
