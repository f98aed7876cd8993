package lab

import (
	"io"
	"net"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/crypto/ssh"
)

// The guest and the supervisor share one byte stream, the link: a Unix socket
// or a virtio serial port. The guest sends the greeting, and from then on the
// link carries yamux streams. Each is an SSH connection to the guest, which
// gives commands, terminals and TCP forwarding. There is no authentication,
// since only the lab's user can reach the control socket.
const greeting = "gar-lab\n"

// A command is the JSON that the guest expects as an SSH command line.
type command struct {
	Args []string `json:"args"`
	UID  uint32   `json:"uid"` // also the group
}

// linkConfig has no deadline that a stalled emulator would miss.
func linkConfig() *yamux.Config {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false
	config.ConnectionWriteTimeout = time.Hour
	config.StreamOpenTimeout = 0
	config.LogOutput = io.Discard
	return config
}

func newClient(conn net.Conn) (*ssh.Client, error) {
	c, channels, requests, err := ssh.NewClientConn(conn, "guest", &ssh.ClientConfig{
		HostKeyCallback: ssh.InsecureIgnoreHostKey(), // The link is private to the lab.
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(c, channels, requests), nil
}
