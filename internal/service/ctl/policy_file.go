package ctl

import (
	"context"
	"io"

	"gar/internal/fault"
	"gar/internal/settings"
	"gar/internal/verb"
)

var errNoSessionsHere = fault.New(fault.InvalidRequest, "--agent names a session of the appliance, and this computer is not one").
	WithHint("run it on the appliance, or leave out --agent")

type verbsFlag struct {
	Verbs string `placeholder:"FILE" help:"Use this file in place of your own verbs. On the appliance, its name in the inbox."`
}

// read returns the text and the catalogue of the file that f names or, if it
// names none, no text and the shipped verbs.
func (f verbsFlag) read(ctx context.Context, o *owner) (string, verb.Catalogue, error) {
	if f.Verbs == "" {
		return "", verb.Shipped(), nil
	}
	file, err := f.content(ctx, o)
	if err != nil {
		return "", verb.Catalogue{}, err
	}
	catalogue, err := verb.Parse(file)
	if err != nil {
		return "", catalogue, fault.New(fault.InvalidRequest, "%s: %v", f.Verbs, err)
	}
	return settings.Text(file), catalogue, nil
}

func (f verbsFlag) content(ctx context.Context, o *owner) ([]byte, error) {
	if onAppliance() {
		if err := o.login(ctx); err != nil {
			return nil, err
		}
		return o.readInbox(f.Verbs, settings.MaxFile)
	}
	file, _, err := openRegular(f.Verbs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, settings.MaxFile+1))
}
