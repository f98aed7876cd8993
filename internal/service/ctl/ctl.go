// Package ctl is garctl, the owner's command line and console.
package ctl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/alecthomas/kong"

	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/rpc"
)

// Exit codes.
const (
	exitOK     = 0
	exitError  = 1 // refused, or something did not work
	exitUsage  = 2
	exitUndone = 3 // an operation or a qualification came to rest without succeeding, or the evidence is damaged
)

// errUndone ends a command that has already said why its operation did not succeed.
var errUndone = errors.New("the operation did not succeed")

type cli struct {
	JSON bool `name:"json" help:"Print the result as JSON, for programs."`
	Yes  bool `help:"Answer yes to a confirmation."`

	Status      statusCmd      `cmd:"" help:"Show the server, the gate and what needs you."`
	Review      reviewCmd      `cmd:"" help:"Read each waiting proposal, command and request for access, and approve or reject it."`
	Agent       agentCmd       `cmd:"" help:"Issue and revoke agents' sessions."`
	Policy      policyCmd      `cmd:"" help:"List, explain and add to the console commands that agents can ask for."`
	Intent      intentCmd      `cmd:"" help:"Show and decide on proposals by ID and digest."`
	Access      accessCmd      `cmd:"" help:"Decide on agents' held commands, and grant them verbs in advance."`
	Provisional provisionalCmd `cmd:"" help:"Keep or undo agents' provisional commands."`
	Operation   operationCmd   `cmd:"" help:"Follow changes, and resolve one that waits for you."`
	Gate        gateCmd        `cmd:"" help:"Let players in, or hold them out."`
	Egress      egressCmd      `cmd:"" help:"Say what the server may connect to."`
	Server      serverCmd      `cmd:"" help:"Install, import, export, update, start and stop the server."`
	Plugin      pluginCmd      `cmd:"" help:"List plugins, and change them yourself."`
	Artifact    artifactCmd    `cmd:"" help:"Add and list the jars that can be installed."`
	Catalog     catalogCmd     `cmd:"" help:"Find updates on Modrinth and Hangar, and say which projects you trust."`
	Log         logCmd         `cmd:"" help:"Explain the errors in a log file."`
	Backup      backupCmd      `cmd:"" help:"Take, list and restore restore points and backups."`
	Files       filesCmd       `cmd:"" help:"Read and change files in the server's folder."`
	Audit       auditCmd       `cmd:"" help:"Read, verify and export the evidence of all that was tried, decided and done."`
	Notify      notifyCmd      `cmd:"" help:"Be told through a webhook what needs you."`
	Settings    settingsCmd    `cmd:"" help:"Show or change the appliance's settings."`
	Qualify     qualifyCmd     `cmd:"" help:"Prove the appliance on your own server, so that agents' changes can be approved."`
	Doctor      doctorCmd      `cmd:"" help:"Look for what is wrong, write a bug report, or rescue the journal."`
	SSH         sshCmd         `cmd:"" name:"ssh" help:"Turn SSH on or off, and list your keys."`
	OS          osCmd          `cmd:"" name:"os" help:"Update the operating system, or install it to a disk."`
	Machine     machineCmd     `cmd:"" help:"Show or change the machine's name, time zone and address."`
	Passphrase  passphraseCmd  `cmd:"" help:"Change the passphrase."`
	Setup       setupCmd       `cmd:"" help:"Become the owner of a new appliance, and answer what it needs to know."`
	Screen      screenCmd      `cmd:"" help:"Show the status screen, as the monitor and the serial line do."`
	Console     consoleCmd     `cmd:"" help:"Give the passphrase once, then type commands at a prompt."`
}

var vars = kong.Vars{"idle": idleLimit.String()}

// Main runs garctl and returns its exit code.
func Main(args []string, stdin *os.File, stdout, stderr io.Writer) int {
	o := &owner{
		terminal:  newTerminal(stdin, stdout, stderr),
		core:      rpc.NewClient("gar-core", appliance.OwnerSocket, 0),
		keeper:    rpc.NewClient("gar-gate", appliance.KeeperSocket, 0),
		exec:      rpc.NewClient("gar-exec", appliance.ExecSocket, 0).At(appliance.Live().Name),
		exporter:  rpc.NewClient("gar-job", appliance.ExportSocket, 0),
		archivist: rpc.NewClient("gar-job", appliance.EvidenceSocket, 0),
		inbox:     appliance.InboxDir,
		outbox:    appliance.OutboxDir,
	}
	return o.run(args)
}

// run runs one command line.
func (o *owner) run(args []string) int {
	var (
		flags  cli
		helped bool
	)
	parser := kong.Must(&flags,
		kong.Name("garctl"),
		kong.Description("Own this appliance. The passphrase is read from the terminal, or is the first line of standard input."),
		vars,
		kong.Writers(o.out, o.err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Exit(func(int) { helped = true }),
	)
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(1, len(args)):], "--help")
	}
	command, err := parser.Parse(args)
	if helped {
		return exitOK
	}
	if err != nil {
		fmt.Fprintf(o.err, "garctl: error: %s\ngarctl: hint: garctl help\n", inert.Line(err.Error()))
		return exitUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	o.json, o.yes, o.beforeAsking = flags.JSON, flags.Yes, o.unlock
	command.BindTo(ctx, (*context.Context)(nil))
	switch err := command.Run(o); {
	case err == nil:
		return exitOK
	case errors.Is(err, errUndone):
		return exitUndone
	case ctx.Err() != nil:
		fmt.Fprintln(o.err, "\ngarctl: interrupted; what the appliance had begun goes on")
	default:
		o.complain(fault.From(err))
	}
	return exitError
}

func (o *owner) complain(e *fault.Error) {
	if o.json {
		_ = o.printJSON(e) // the same goes to standard error
	}
	fmt.Fprintf(o.err, "garctl: error: %s (%s)\n", inert.Line(strings.ReplaceAll(e.Message, "\n", "; ")), e.Code)
	if e.Hint != "" {
		fmt.Fprintf(o.err, "garctl: hint: %s\n", inert.Line(e.Hint))
	}
}
