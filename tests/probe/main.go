// Probe tries one thing from wherever a test runs it, inside the server's
// container for instance, and fails if that does not work.
package main

import (
	"net"
	"time"

	"github.com/alecthomas/kong"

	"gar/internal/btrfs"
)

func main() {
	var cli struct {
		Subvolume subvolume `cmd:"" help:"Create a btrfs subvolume."`
		Dial      dial      `cmd:"" help:"Open a connection."`
	}
	command := kong.Parse(&cli)
	command.FatalIfErrorf(command.Run())
}

type subvolume struct {
	Path string `arg:""`
}

func (c subvolume) Run() error { return btrfs.Create(c.Path) }

type dial struct {
	Network string `arg:""`
	Address string `arg:""`
}

func (c dial) Run() error {
	conn, err := net.DialTimeout(c.Network, c.Address, 3*time.Second)
	if err != nil {
		return err
	}
	return conn.Close()
}
