package ctl

import (
	"context"
	"time"

	"gar/internal/api"
	"gar/internal/fault"
	"gar/internal/network"
	"gar/internal/rpc"
)

type egressCmd struct {
	List    egressListCmd    `cmd:"" help:"Show what the server may reach, and what it was refused."`
	Allow   egressAllowCmd   `cmd:"" help:"Let the server reach names or addresses. It needs no restart."`
	Deny    egressDenyCmd    `cmd:"" help:"Take entries off the list, and cut their connections."`
	Suggest egressSuggestCmd `cmd:"" help:"Offer to allow the names that the server was refused."`
}

type egressListCmd struct{}

func (egressListCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.EgressList, rpc.None{}, func(e api.Egress) {
		o.allowed(e)
		o.say("")
		o.refusals(e)
	})
}

func (t *terminal) allowed(e api.Egress) {
	var rows table
	if e.Public {
		rows.add("the whole public internet")
	}
	for _, d := range e.Allowed {
		rows.add(d)
	}
	t.list("ALLOWED", rows, "The server may reach nothing.")
}

func (t *terminal) refusals(e api.Egress) {
	var rows table
	for _, r := range e.Refused {
		rows.add(r.Destination, r.Count, when(r.LastSeen))
	}
	t.list("REFUSED TIMES LAST", rows, "The server has been refused nothing that is not allowed now.")
	if !e.Complete {
		t.say("The latest refusals could not be collected.")
	}
}

type destinations struct {
	Destinations []string `arg:"" optional:"" name:"destination" help:"db.example.org, *.example.org, 10.0.0.5, 10.0.0.5:3306 or 10.0.0.0/24."`
	Public       bool     `help:"The whole public internet. Private addresses must still be named."`
}

func (d destinations) change(ctx context.Context, o *owner, allow bool) error {
	list, err := parseAll[network.Destination](d.Destinations)
	if err != nil {
		return err
	}
	req := api.EgressChange{Deny: list}
	if allow {
		req = api.EgressChange{Allow: list}
	}
	if d.Public {
		req.Public = &allow
	} else if len(list) == 0 {
		return fault.New(fault.InvalidRequest, "give a name, an address or --public")
	}
	return show(ctx, o, api.EgressEdit, req, o.allowed)
}

type (
	egressAllowCmd struct{ destinations }
	egressDenyCmd  struct{ destinations }
)

func (c egressAllowCmd) Run(ctx context.Context, o *owner) error { return c.change(ctx, o, true) }
func (c egressDenyCmd) Run(ctx context.Context, o *owner) error  { return c.change(ctx, o, false) }

type egressSuggestCmd struct{}

// Run never offers an address: the owner can judge a name at a glance, and
// must know an address to want it.
func (egressSuggestCmd) Run(ctx context.Context, o *owner) error {
	e, err := call(ctx, o, api.EgressList, rpc.None{})
	if err != nil {
		return err
	}
	o.refusals(e)
	var names, addresses []network.Destination
	for _, r := range e.Refused {
		if r.Destination.Name != "" {
			names = append(names, r.Destination)
		} else {
			addresses = append(addresses, r.Destination)
		}
	}
	o.howToAllow("the addresses", addresses)
	o.howToAllow("the names", names)
	if len(names) > 0 {
		if yes, err := o.confirm(ctx, "Plugins chose these names. Allow them all?"); err != nil {
			return err
		} else if yes {
			return show(ctx, o, api.EgressEdit, api.EgressChange{Allow: names}, o.allowed)
		}
	}
	return o.result(e, "Nothing was changed.")
}

func (t *terminal) howToAllow(what string, list []network.Destination) {
	if len(list) > 0 {
		t.say("To allow %s: %s", what, allowCommand(list))
	}
}

func allowCommand(list []network.Destination) string {
	return "garctl egress allow " + join(list, " ", network.Destination.String)
}

// refusedSince returns a warning about what the server was refused after a
// time, if anything. It only explains, so it has no error of its own.
func (o *owner) refusedSince(ctx context.Context, since time.Time) []*fault.Error {
	const shown = 5
	e, _ := call(ctx, o, api.EgressList, rpc.None{})
	var list []network.Destination
	for _, r := range e.Refused {
		if r.LastSeen.After(since) {
			list = append(list, r.Destination)
		}
	}
	if len(list) == 0 {
		return nil
	}
	list = list[:min(len(list), shown)]
	return []*fault.Error{
		fault.New(fault.ScopeDenied, "the server was not allowed to reach %s", join(list, ", ", network.Destination.String)).
			WithHint("if it should: %s", allowCommand(list)),
	}
}
