// Package front is gar, the MCP front door. It parses and bounds what agents
// send and passes it on. It decides nothing and stores nothing, so a flaw here
// gains no more than the sessions whose bearers or keys pass through.
package front

import (
	"context"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"gar/internal/appliance"
	"gar/internal/daemon"
	"gar/internal/rpc"
)

const (
	maxConnections = 256
	coreTimeout    = time.Minute
	writeTimeout   = 2 * coreTimeout
)

// Run serves MCP until ctx ends.
func Run(ctx context.Context) error {
	core := rpc.NewClient("gar-core", appliance.AgentSocket, coreTimeout)
	servers, err := newServers()
	if err != nil {
		return err
	}
	web := &http.Server{
		Handler:        newHandler(servers, core, "http://"+appliance.MCPAddress),
		ReadTimeout:    30 * time.Second,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    5 * time.Minute,
		MaxHeaderBytes: 16 << 10,
	}
	return daemon.Service{Sockets: daemon.Sockets{
		"mcp": func(ctx context.Context, l net.Listener) error {
			return rpc.Serve(ctx, web, netutil.LimitListener(l, maxConnections))
		},
		// The SSH listener bounds these connections.
		"stdio": func(ctx context.Context, l net.Listener) error {
			return serveStdio(ctx, l, appliance.SSHUID, servers, core)
		},
	}}.Run(ctx)
}
