package ctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"gar/internal/api"
	"gar/internal/checkup"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/observe"
	"gar/internal/rpc"
	"gar/internal/wired"
)

const (
	// refresh is how often the screen looks at the appliance.
	refresh = 3 * time.Second
	// screenPatience is how long it waits for gar-core.
	screenPatience = 20 * time.Second
	labelWidth     = 12
)

// What a VT100 and the Linux console both understand.
const (
	clearScreen = "\x1b[0m\x1b[H\x1b[2J\x1b[3J"
	reverse     = "\x1b[7m"
	plain       = "\x1b[0m"
)

// screenCmd ends when the owner leaves or is idle, and systemd starts the next.
type screenCmd struct {
	consoleCmd
}

func (c screenCmd) Run(ctx context.Context, o *owner) error {
	if err := o.atTerminal(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // ^C ends a command, not the console
	var shown screen
	if _, err := o.edit(func() (_ string, err error) {
		shown, err = o.watch(ctx)
		return "", err
	}); err != nil {
		return err
	}
	fmt.Fprint(o.out, clearScreen)
	defer fmt.Fprint(o.out, clearScreen)
	o.keyboard.allow(c.Idle)

	parting := "Press Enter. "
	switch o.admit(ctx, shown); {
	case o.passphrase != nil:
		if err := o.prompt(); !errors.Is(err, errIdle) {
			return err
		}
		parting = "Locked. " + parting
		o.passphrase, o.bearer = nil, ""
		o.keyboard.allow(c.Idle) // for the owner to read how a long command ended
	case shown.unowned():
		o.keyboard.allow(0) // for the outcome of an install
	}
	o.say("")
	if _, err := o.ask(ctx, parting); !errors.Is(err, errIdle) {
		return err
	}
	return nil
}

// admit leaves o with a passphrase if the prompt may open.
func (o *owner) admit(ctx context.Context, shown screen) {
	if shown.unowned() {
		if o.run([]string{"setup"}); o.bearer == "" {
			o.passphrase = nil
		}
		return
	}
	_, err := o.coreIsDown(ctx)
	if err == nil {
		return
	}
	if o.complain(fault.From(err)); errors.Is(err, api.ErrNoOwner) && fault.Is(shown.failure, fault.JournalUnavailable) {
		o.run([]string{"doctor", "--rescue"})
	}
	o.passphrase = nil
}

// watch keeps the screen up to date until Enter is pressed. It draws only when
// something has changed, for the sake of a serial line's log.
func (o *owner) watch(ctx context.Context) (screen, error) {
	for drawn := ""; ; {
		s := o.look(ctx)
		if picture := strings.Join(s.lines(o.size()), "\r\n"); picture != drawn {
			fmt.Fprint(o.out, clearScreen, picture)
			drawn = picture
		}
		o.keyboard.allow(refresh)
		for {
			key, err := o.in.ReadByte()
			if errors.Is(err, errIdle) {
				break
			} else if err != nil || key == '\r' || key == '\n' {
				_, _ = o.in.Discard(o.in.Buffered()) // such as the LF of a CRLF
				return s, err
			}
		}
	}
}

// A screen is what anyone at the console sees.
type screen struct {
	api.Overview
	name      string
	addresses []netip.Addr
	// failure is why there is no overview.
	failure error
}

// look finds the addresses by itself, since they matter most when gar-core is down.
func (o *owner) look(ctx context.Context) (s screen) {
	ctx, cancel := context.WithTimeout(ctx, screenPatience)
	defer cancel()
	s.Overview, s.failure = api.GetOverview.Call(ctx, o.core, rpc.None{})
	links, _ := wired.Links() // then it shows none
	s.name, s.addresses = localName(), observe.Addresses(links)
	return s
}

func (s screen) unowned() bool { return s.failure == nil && !s.Owned }

// lines returns the screen for a terminal, whose last column it leaves alone.
func (s screen) lines(columns, rows int) []string {
	width := max(min(columns, 100)-1, 2*labelWidth)
	bar := func(left, right string) string {
		return reverse + fmt.Sprintf(" %-*s%s ", max(width-len(right)-2, 0), left, right) + plain
	}
	lines := []string{bar(inert.Line("GAR "+s.OS.Version), inert.Line(s.name)), ""}
	add := func(label string, texts ...string) {
		for _, text := range texts {
			for _, line := range inert.Wrap(text, width-labelWidth-1) {
				lines, label = append(lines, fmt.Sprintf(" %-*s%s", labelWidth, label, line)), ""
			}
		}
	}
	add("Addresses", cmp.Or(join(s.addresses[:min(len(s.addresses), 4)], " ", netip.Addr.String), "none"))
	checks := s.Checks
	if s.failure != nil {
		checks = []checkup.Check{checkup.Raised(fault.From(s.failure))}
		checks[0].Severity = checkup.Error
	} else {
		s.describe(add)
	}

	checks = slices.DeleteFunc(slices.Clone(checks), func(c checkup.Check) bool { return !c.Severity.Pressing() })
	room := max(rows-2, len(lines)+1)
	for i, c := range checks {
		before := len(lines)
		lines = append(lines, "")
		if add(strings.ToUpper(string(c.Severity)), inert.Clip(c.Message, 300), inert.Clip(c.Remedy, 200)); len(lines) > room-1 {
			lines = lines[:before]
			add("More", fmt.Sprintf("%d not shown: garctl doctor", len(checks)-i))
			break
		}
	}
	lines = append(lines, make([]string, max(rows-1-len(lines), 0))...)
	if s.unowned() {
		return append(lines, bar("This appliance has no owner yet. Press Enter to set it up.", ""))
	}
	return append(lines, bar("Press Enter to unlock.", ""))
}

func (s screen) describe(add func(label string, texts ...string)) {
	if s.SSH.Enabled {
		add("SSH", "on, "+s.SSH.Fingerprint)
	} else {
		add("SSH", "off")
	}
	status := s.Status
	add("Server", inert.Clip(describeServer(status), 120))
	add("Gate", inert.Clip(describeGate(status.Health.Admission), 120))
	if status.Players.Count != nil {
		add("Players", fmt.Sprint(*status.Players.Count))
	}
	if waiting := status.Pending + status.Chores.Waiting; waiting > 0 {
		add("Approvals", fmt.Sprintf("%d waiting: garctl review", waiting))
	} else {
		add("Approvals", "none waiting")
	}
	if status.Generation > 0 {
		add("Qualified", describeGates(status.Qualification))
		add("Backup", describeBackups(status.Backup))
	}
	if status.Operation != nil {
		add("Last change", inert.Clip(describeOperation(*status.Operation), 120))
	}
}
