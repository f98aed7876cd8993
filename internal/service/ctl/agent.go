package ctl

import (
	"context"
	"fmt"
	"time"

	"gar/internal/api"
	"gar/internal/inert"
	"gar/internal/plugin"
	"gar/internal/rpc"
	"gar/internal/session"
)

type agentCmd struct {
	Issue    agentIssueCmd    `cmd:"" help:"Give an agent a session, and print its client settings."`
	Reissue  agentReissueCmd  `cmd:"" aliases:"renew" help:"Make a session last longer. Its scope stays, and so do the client's settings."`
	Settings agentSettingsCmd `cmd:"" help:"Print again the client settings for sessions that have an SSH key."`
	List     agentListCmd     `cmd:"" help:"List sessions."`
	Suspend  agentSuspendCmd  `cmd:"" help:"Stop a session at once, and hold its approved changes, until it is resumed."`
	Resume   agentResumeCmd   `cmd:"" help:"Lift a suspension."`
	Revoke   agentRevokeCmd   `cmd:"" help:"End a session at once, with its proposals."`
}

type agentIssueCmd struct {
	Name         string               `default:"agent" help:"What to call it on proposals."`
	Plugins      []string             `name:"plugin" aliases:"plugins" placeholder:"NAME" xor:"plugins" help:"Let it propose changes to these plugins only."`
	Actions      []plugin.Action      `name:"action" aliases:"actions" enum:"install,update,remove" placeholder:"ACTION" help:"What it may propose: by default install, update and remove."`
	ReadOnly     bool                 `xor:"plugins" help:"Let it propose nothing, and use no verb that --verb does not name."`
	Capabilities []session.Capability `name:"capability" aliases:"capabilities,with" enum:"catalog,rehearse,operate" placeholder:"NAME" help:"Further tools: catalog finds and fetches updates, rehearse tries a change on a clone, and operate runs console commands."`
	Verbs        []string             `name:"verb" aliases:"verbs" placeholder:"NAME" help:"With operate, let it use only these verbs, or groups such as whitelist. See: garctl policy list."`
	Mode         session.Mode         `default:"safe" enum:"paranoid,readonly,safe" help:"paranoid sees only health, readonly only looks, and safe may ask for changes."`
	For          time.Duration        `default:"720h" help:"How long the session lasts."`

	SSHKey string `name:"ssh-key" placeholder:"KEY" help:"The agent's public key, in place of a token: a .pub file in the inbox, the key's text, or - for standard input."`
	clientFlags
}

func (c agentIssueCmd) scope() session.Scope {
	scope := session.Scope{AllPlugins: c.Plugins == nil, Actions: c.Actions, Capabilities: c.Capabilities, Verbs: c.Verbs, Mode: c.Mode}
	for _, name := range c.Plugins {
		scope.Plugins = append(scope.Plugins, plugin.IDOf(name))
	}
	if c.ReadOnly {
		scope.Actions = nil
	} else if c.Actions == nil && c.Mode == session.Safe {
		scope.Actions = plugin.Actions()
	}
	if c.Verbs == nil && !c.ReadOnly && scope.Has(session.Operate) == nil {
		scope.Verbs = []string{session.AllVerbs}
	}
	return scope
}

func (c agentIssueCmd) Run(ctx context.Context, o *owner) error {
	req := api.Issue{Name: c.Name, Scope: c.scope(), LifetimeMS: c.For.Milliseconds()}
	if c.SSHKey != "" {
		key, err := o.readKey(ctx, c.SSHKey)
		if err != nil {
			return err
		}
		req.SSHKey = key.Line()
	}
	issued, err := call(ctx, o, api.AgentIssue, req)
	if err != nil {
		return err
	}
	if o.json {
		return o.printJSON(issued)
	}
	s := issued.Session
	o.say("Issued %s (%s) until %s. Scope: %s.", s.ID, s.Name, when(s.ExpiresAt), s.Scope)
	if issued.SSH != nil {
		c.show(o, *issued.SSH)
		return nil
	}
	o.say("Paste this into the client's MCP settings. The token is not shown again.")
	o.say("")
	_, err = fmt.Fprintf(o.out, clientSettings, issued.URL, issued.Token)
	return err
}

const clientSettings = `{
  "mcpServers": {
    "gar": {
      "type": "http",
      "url": %q,
      "headers": {
        "Authorization": "Bearer %s"
      }
    }
  }
}
`

type agentReissueCmd struct {
	target
	For time.Duration `help:"How long it lasts from now. By default, as long as it did before."`
}

func (c agentReissueCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return show(ctx, o, api.AgentReissue, api.Reissue{ID: id, LifetimeMS: c.For.Milliseconds()}, func(s session.Session) {
		o.say("Reissued %s (%s) until %s. Scope: %s.", s.ID, s.Name, when(s.ExpiresAt), s.Scope)
		o.say("Its client needs no change.")
	})
}

type agentListCmd struct{}

func (agentListCmd) Run(ctx context.Context, o *owner) error {
	return show(ctx, o, api.AgentList, rpc.None{}, func(sessions []session.Session) {
		var rows table
		for _, s := range sessions {
			ends := when(s.ExpiresAt)
			if s.Revoked {
				ends = "revoked"
			} else if s.Live(time.Now()) != nil {
				ends = "expired"
			}
			if s.Suspended() != nil {
				ends += ", suspended"
			}
			by := "token"
			if s.Key != nil {
				by = inert.Clip(s.Key.Fingerprint, 18)
			}
			rows.add(s.ID, s.Name, by, ends, s.Scope)
		}
		o.list("ID NAME BY ENDS SCOPE", rows, "No sessions. To make one: garctl agent issue")
	})
}

type agentRevokeCmd struct {
	target
}

func (c agentRevokeCmd) Run(ctx context.Context, o *owner) error {
	id, err := c.required()
	if err != nil {
		return err
	}
	return show(ctx, o, api.AgentRevoke, id, func(s session.Session) { o.say("Revoked %s (%s).", s.ID, s.Name) })
}
