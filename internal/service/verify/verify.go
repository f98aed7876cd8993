// Package verify is gar-verify, which checks an evidence log away from the
// appliance. It reads the files that it is given, and nothing else.
package verify

import (
	"errors"
	"flag"
	"fmt"
	"io"

	"gar/internal/evidence"
	"gar/internal/inert"
)

// Exit codes. The format fixes 0 and 2.
const (
	exitIntact    = 0
	exitUnchecked = 1 // the command line is wrong, or a file could not be read
	exitDamaged   = 2
)

const usage = `Usage: gar-verify FILE... --key PUBLIC_KEY_FILE [--anchor FILE] [--partial] [--json]

Checks that no signed record of an evidence log was changed, removed or moved.
FILE is a log or an exported bundle. Several files are read as the segments of
one log, in the order given.

  --key FILE     the appliance's key.pub, from a copy that you trust
  --anchor FILE  checkpoints that were kept elsewhere, such as a pasted
                 notification; they show whether the log's end was cut off.
                 May be given more than once
  --partial      accept a log whose oldest segments are gone
  --json         print the result as JSON, for programs

Exits with 0 if the log is intact, 2 if it is not, and 1 if it was not checked.
`

type options struct {
	files   []string
	key     string
	anchors []string
	partial bool
	json    bool
}

// Main runs gar-verify and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	fail := func(err error, hint string) int {
		fmt.Fprintf(stderr, "gar-verify: error: %s\ngar-verify: hint: %s\n", inert.Line(err.Error()), hint)
		return exitUnchecked
	}
	opts, err := parse(args)
	if errors.Is(err, flag.ErrHelp) {
		fmt.Fprint(stdout, usage)
		return exitIntact
	} else if err != nil {
		return fail(err, "gar-verify --help")
	}
	verifier := evidence.Verifier{Partial: opts.partial}
	if verifier.Key, err = evidence.ReadPublicKey(opts.key); err != nil {
		return fail(err, "--key takes the appliance's key.pub, or what this prints: garctl audit key")
	}
	for _, path := range opts.anchors {
		anchors, err := evidence.ReadAnchors(path)
		if err != nil {
			return fail(err, `copy the whole checkpoint, from {"v": to the closing brace`)
		}
		verifier.Anchors = append(verifier.Anchors, anchors...)
	}
	result, err := check(verifier, opts.files)
	if err != nil {
		return fail(err, "name one bundle, or the log's .jsonl files, oldest first")
	}

	report := reportText
	if opts.json {
		report = reportJSON
	}
	if err := report(stdout, result); err != nil {
		return fail(err, "send the output somewhere else")
	}
	if !result.Intact {
		return exitDamaged
	}
	return exitIntact
}

// parse takes flags before, between and after the files.
func parse(args []string) (opts options, err error) {
	flags := flag.NewFlagSet("gar-verify", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&opts.key, "key", "", "")
	flags.Func("anchor", "", func(path string) error {
		opts.anchors = append(opts.anchors, path)
		return nil
	})
	flags.BoolVar(&opts.partial, "partial", false, "")
	flags.BoolVar(&opts.json, "json", false, "")
	for err = flags.Parse(args); err == nil && flags.NArg() > 0; err = flags.Parse(flags.Args()[1:]) {
		opts.files = append(opts.files, expand(flags.Arg(0))...)
	}
	switch {
	case err != nil:
	case len(opts.files) == 0:
		err = errors.New("no log was named")
	case opts.key == "":
		err = errors.New("--key is missing, and without it anyone could have written the log")
	}
	return opts, err
}
