package ctl

import (
	"cmp"

	"gar/internal/fault"
)

// A target is the ID of what a command is about, as an argument or as --id.
type target struct {
	Argument string `arg:"" optional:"" name:"ID" help:"The same as --id."`
	ID       string `help:"Which one."`
}

func (t target) Validate() error {
	if t.Argument != "" && t.ID != "" {
		return fault.New(fault.InvalidRequest, "give the ID once")
	}
	return nil
}

func (t target) optional() string { return cmp.Or(t.ID, t.Argument) }

func (t target) required() (string, error) {
	if t.optional() == "" {
		return "", fault.New(fault.InvalidRequest, "say which one, with --id")
	}
	return t.optional(), nil
}
