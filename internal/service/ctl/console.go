package ctl

import (
	"context"
	"errors"
	"io"

	"github.com/kballard/go-shellquote"

	"gar/internal/fault"
)

type consoleCmd struct{}

func (consoleCmd) Run(ctx context.Context, o *owner) error {
	if !o.interactive {
		return fault.New(fault.InvalidRequest, "the console needs a terminal")
	}
	if _, err := o.coreIsDown(ctx); err != nil {
		return err
	}
	o.say(`Type "status", "review" or "help". "exit" leaves.`)
	editor := o.editor("garctl> ")
	for {
		line, err := o.edit(editor.ReadLine)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		args, err := shellquote.Split(line)
		if len(args) > 0 && args[0] == "garctl" { // as pasted from a hint
			args = args[1:]
		}
		switch {
		case err != nil:
			o.complain(fault.New(fault.InvalidRequest, "%v", err))
		case len(args) == 0 || args[0] == "console":
		case args[0] == "exit" || args[0] == "quit":
			return nil
		default:
			o.run(args)
		}
	}
}
