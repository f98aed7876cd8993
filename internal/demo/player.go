package demo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/go-json-experiment/json"

	"gar/internal/appliance"
	"gar/internal/lab"
)

// A Player is a real game client on the lab's LAN.
type Player struct {
	// Events is closed when the client has exited.
	Events   <-chan Event
	commands io.WriteCloser
}

// An Event is something that happened to a Player.
type Event struct {
	Kind string `json:"event"`
	Text string `json:"text"`
}

// Join connects a player to the appliance at one of its LAN addresses. The
// client runs until it is disconnected or ctx ends.
func (d *Demo) Join(ctx context.Context, address, name string) (*Player, error) {
	bot, err := lab.Built("tests/bot/bot.js")
	if err != nil {
		return nil, err
	}
	node, err := lab.Built("build/host/bin/node")
	if err != nil {
		return nil, err
	}
	cmd := d.PlayerCommand(ctx, node, bot, address, strconv.Itoa(appliance.GamePort), name)
	cmd.Stderr = os.Stderr
	commands, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	events := make(chan Event, 256)
	go func() {
		defer close(events)
		for lines := bufio.NewScanner(output); lines.Scan(); {
			var event Event
			if json.Unmarshal(lines.Bytes(), &event) == nil {
				events <- event
			}
		}
		_ = cmd.Wait() // the events have said how it ended
	}()
	return &Player{events, commands}, nil
}

// Do gives the player a command.
func (p *Player) Do(command string) error {
	_, err := fmt.Fprintln(p.commands, command)
	return err
}

// Await returns the text of the next event of a kind, skipping others.
func (p *Player) Await(kind string) (string, error) {
	var skipped []Event
	for event := range p.Events {
		if event.Kind == kind {
			return event.Text, nil
		}
		skipped = append(skipped, event)
	}
	return "", fmt.Errorf("the player left before any %q, after %v", kind, skipped)
}
