// Package demo furnishes a lab with a server, and plays its owner, an agent
// and a player. It uses only what they could: garctl, MCP and the game port.
package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"

	"gar/internal/api"
	"gar/internal/lab"
	"gar/internal/settings"
)

// The two builds of the stand-in server.
const (
	StandIn26  = "standin-26.jar"
	StandIn121 = "standin-1.21.jar"
)

// Settings returns those of a demo lab, which waits less than a real server would.
func Settings(vm bool) settings.Settings {
	s := lab.Settings(vm)
	s.Countdown.Duration, s.Settle.Duration = 3*time.Second, time.Second
	return s
}

// A Demo is a lab with a running server, an open gate and an agent's session.
type Demo struct {
	*lab.Lab
	Token string
}

// Up boots a lab and installs a stand-in server with greeter 1.0.0. Versions
// 1.1.0 and 2.0.0 are there as artifacts.
func Up(ctx context.Context, opts lab.Options, server string) (*Demo, error) {
	l, err := lab.Up(ctx, opts)
	if err != nil {
		return nil, err
	}
	d := &Demo{Lab: l}
	if err := d.furnish(ctx, server); err != nil {
		if opts.Keep {
			return nil, err
		}
		return nil, errors.Join(err, l.Down(context.WithoutCancel(ctx)))
	}
	return d, nil
}

func (d *Demo) furnish(ctx context.Context, server string) error {
	if err := d.push(ctx, server); err != nil {
		return err
	}
	if err := d.AddFixtures(ctx, "greeter-1.0.0", "greeter-1.1.0", "greeter-2.0.0"); err != nil {
		return err
	}
	// The stand-in holds nothing of Mojang's, so its EULA file binds nobody.
	for _, args := range [][]string{
		{"server", "install", "--file", server, "--accept-eula"},
		{"plugin", "install", "greeter@1.0.0", "--yes"},
		{"gate", "open"},
	} {
		if err := d.Owner(ctx, nil, args...); err != nil {
			return err
		}
	}
	var issued api.Issued
	if err := d.Owner(ctx, &issued, "agent", "issue", "--name", "demo"); err != nil {
		return err
	}
	d.Token = issued.Token
	return d.SetToken(d.Token)
}

// AddFixtures makes artifacts of fixture plugins, each named NAME-VERSION.
func (d *Demo) AddFixtures(ctx context.Context, fixtures ...string) error {
	args := []string{"artifact", "add"}
	for _, fixture := range fixtures {
		if err := d.PushFixture(ctx, fixture); err != nil {
			return err
		}
		args = append(args, fixture+".jar")
	}
	return d.Owner(ctx, nil, args...)
}

// PushFixture puts a fixture plugin in the inbox, as NAME-VERSION.jar.
func (d *Demo) PushFixture(ctx context.Context, fixture string) error {
	return d.push(ctx, filepath.Join("fixtures", fixture+".jar"))
}

func (d *Demo) push(ctx context.Context, jar string) error {
	file, err := lab.Built(filepath.Join("build", "java", jar))
	if err != nil {
		return err
	}
	return d.Push(ctx, file)
}

// Owner runs a garctl command that must succeed, and decodes its answer into
// result unless that is nil.
func (d *Demo) Owner(ctx context.Context, result any, args ...string) error {
	var out, complaint bytes.Buffer
	status, err := d.Ctl(ctx, lab.Stdio{Out: &out, Err: &complaint}, append([]string{"--json"}, args...)...)
	switch {
	case err != nil:
		return err
	case status != 0:
		return fmt.Errorf("garctl %v ended with status %d:\n%s%s", args, status, &complaint, &out)
	case result == nil:
		return nil
	}
	return json.Unmarshal(out.Bytes(), result)
}
