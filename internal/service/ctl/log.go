package ctl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gar/internal/fault"
	"gar/internal/finding"
	"gar/internal/paper/serverlog"
)

type logCmd struct {
	Explain logExplainCmd `cmd:"" help:"Say what went wrong in a server's log. It needs no appliance."`
}

type logExplainCmd struct {
	File string `arg:"" help:"A log, a rotated .log.gz or a crash report; - for standard input."`
}

// advice is what usually mends each kind of finding.
var advice = map[finding.Kind]string{
	finding.MissingDependency:       "Install the plugin that it needs, or remove it.",
	finding.UnsupportedAPIVersion:   "Use a version of the plugin that is made for this version of Minecraft.",
	finding.UnsupportedClassVersion: "The plugin is built for a newer Java: use an older version of it, or a newer Java.",
	finding.DuplicatePlugin:         "Two jars hold this plugin: keep one.",
	finding.EnableFailed:            "The plugin did not start. The cause says why.",
	finding.Watchdog:                "The server stopped ticking. The trace shows what it was doing.",
	finding.OutOfMemory:             "Give the server more memory, or find the plugin that keeps it.",
}

func (c logExplainCmd) Run(ctx context.Context, o *owner) error {
	findings, err := c.read(ctx, o.in)
	if err != nil {
		return err
	}
	if o.json {
		return o.printJSON(struct {
			Findings []finding.Finding `json:"findings"`
		}{findings})
	}
	if len(findings) == 0 {
		o.say("The log shows no errors.")
	}
	for i, f := range findings {
		if i > 0 {
			o.say("")
		}
		o.finding(f)
		for _, frame := range f.Trace {
			o.say("  |   at %s", frame)
		}
		if words, ok := advice[f.Kind]; ok {
			o.say("%s", words)
		}
	}
	return nil
}

func (c logExplainCmd) read(ctx context.Context, log io.Reader) ([]finding.Finding, error) {
	name := "standard input"
	if c.File != "-" {
		file, err := openLogFile(c.File)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		name, log = c.File, file
	}
	var scanner serverlog.Scanner
	switch err := scanner.ReadSaved(interruptible{ctx, log}); {
	case errors.Is(err, serverlog.ErrNotALog):
		return nil, fault.New(fault.InvalidRequest, "%s is not a log: %v", name, err).
			WithHint("give logs/latest.log, a .log.gz beside it, a crash report, or a copy of the console")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fault.New(fault.InvalidRequest, "%s is a gzip file that was cut short", name).
			WithHint("copy it again, or read what there is with: gzip -dc FILE | garctl log explain -")
	case err != nil:
		return nil, fault.New(fault.InvalidRequest, "cannot read %s: %v", name, err)
	}
	return scanner.Findings(), nil
}

func openLogFile(name string) (*os.File, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.NotFound, "there is no file %s", name).
			WithHint("a server keeps its log in logs/latest.log; for this appliance's own: garctl server errors")
	case err == nil && info.IsDir():
		log := filepath.Join(name, "latest.log")
		if _, err := os.Stat(log); err != nil {
			log = filepath.Join(name, "logs", "latest.log")
		}
		return nil, fault.New(fault.InvalidRequest, "%s is a directory", name).WithHint("name a file in it, such as %s", log)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, fault.New(fault.InvalidRequest, "cannot read %s: %v", name, cmp.Or(errors.Unwrap(err), err))
	}
	return file, nil
}

// interruptible reads until its context ends.
type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
