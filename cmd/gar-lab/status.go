package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"gar/internal/lab"
)

type statusCmd struct {
	JSON bool `help:"Print JSON."`
}

func (c statusCmd) Run(ctx context.Context, l *lab.Lab) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if c.JSON {
		return json.MarshalEncode(jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  ")), l.Status(ctx))
	}
	return printStatus(os.Stdout, l.Status(ctx))
}

func printStatus(w io.Writer, s lab.Status) error {
	kind := s.Tier
	if s.Emulated {
		kind += ", emulated"
	}
	if s.Online {
		kind += ", online"
	}
	_, err := fmt.Fprintf(w, "Lab %s (%s) is %s.\n  game    %s\n  MCP     %s\n  folder  %s\n",
		s.Name, kind, s.State, s.GameAddress, s.MCPURL, s.Dir)
	return err
}
