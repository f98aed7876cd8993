// Package front is gar, the MCP front door. It parses and bounds what agents
// send and passes it on. It decides nothing and stores nothing, so a flaw here
// gains no more than the bearers that pass through.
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
)

// Run serves MCP until ctx ends.
func Run(ctx context.Context) error {
	handler, err := newHandler(rpc.NewClient("gar-core", appliance.AgentSocket, coreTimeout), "http://"+appliance.MCPAddress)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:        handler,
		ReadTimeout:    30 * time.Second,
		WriteTimeout:   2 * coreTimeout,
		IdleTimeout:    5 * time.Minute,
		MaxHeaderBytes: 16 << 10,
	}
	return daemon.Service{Sockets: daemon.Sockets{"mcp": func(ctx context.Context, l net.Listener) error {
		return rpc.Serve(ctx, server, netutil.LimitListener(l, maxConnections))
	}}}.Run(ctx)
}
