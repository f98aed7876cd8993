// Probe tries one thing from wherever a test runs it, inside the server's
// container for instance, and fails if that does not work.
package main

import (
	"fmt"
	"io"
	"net"
	"time"

	"github.com/alecthomas/kong"

	"gar/internal/btrfs"
)

func main() {
	var cli struct {
		Subvolume subvolume `cmd:"" help:"Create a btrfs subvolume."`
		Dial      dial      `cmd:"" help:"Open a connection."`
		Lookup    lookup    `cmd:"" help:"Print a name's addresses."`
		Hold      hold      `cmd:"" help:"Keep talking to an echo, and fail when it stops answering."`
		Echo      echo      `cmd:"" help:"Echo on TCP and UDP, until killed."`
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

type lookup struct {
	Name string `arg:""`
}

func (c lookup) Run() error {
	addrs, err := net.LookupHost(c.Name)
	fmt.Println(addrs)
	return err
}

type hold struct {
	Address string `arg:""`
}

func (c hold) Run() error {
	conn, err := net.DialTimeout("tcp", c.Address, 3*time.Second)
	for err == nil {
		time.Sleep(50 * time.Millisecond)
		if _, err = conn.Write([]byte{0}); err == nil {
			_, err = io.ReadFull(conn, make([]byte, 1))
		}
	}
	return err
}
