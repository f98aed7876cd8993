package main

import (
	"context"
	"os"

	"gar/internal/lab"
)

var stdio = lab.Stdio{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}

type ctlCmd struct {
	Args []string `arg:"" optional:"" help:"The arguments of garctl, after --."`
}

func (c ctlCmd) Run(ctx context.Context, l *lab.Lab) error {
	return passStatus(l.Ctl(ctx, stdio, c.Args...))
}

type consoleCmd struct{}

func (consoleCmd) Run(ctx context.Context, l *lab.Lab) error {
	return passStatus(l.Console(ctx, os.Stdin, os.Stdout))
}

type rootCmd struct {
	Command []string `arg:"" help:"The command and its arguments, after --."`
}

func (c rootCmd) Run(ctx context.Context, l *lab.Lab) error {
	return passStatus(l.Root(ctx, stdio, c.Command...))
}

type pushCmd struct {
	File string `arg:"" help:"The file to send."`
}

func (c pushCmd) Run(ctx context.Context, l *lab.Lab) error { return l.Push(ctx, c.File) }

type pullCmd struct {
	File string `arg:"" help:"The file's name in the outbox."`
	Dest string `arg:"" help:"The file or folder to write."`
}

func (c pullCmd) Run(ctx context.Context, l *lab.Lab) error { return l.Pull(ctx, c.File, c.Dest) }

type mcpCmd struct{}

func (mcpCmd) Run(ctx context.Context, l *lab.Lab) error {
	return l.ServeMCP(ctx, os.Stdin, os.Stdout)
}
