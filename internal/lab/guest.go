package lab

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/creack/pty"
	"github.com/go-json-experiment/json"
	"github.com/hashicorp/yamux"
	"golang.org/x/crypto/ssh"
)

// statusCannotRun is the exit status of a command that did not start, as in a shell.
const statusCannotRun = 127

// Guest is the half of the lab that runs inside the appliance. It serves the
// supervisor on the link at path until that ends.
func Guest(ctx context.Context, path string) error {
	link, err := openLink(path)
	if err != nil {
		return err
	}
	defer link.Close()
	if _, err := io.WriteString(link, greeting); err != nil {
		return err
	}
	streams, err := yamux.Server(link, linkConfig())
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = streams.Close() })()
	return serveGuest(ctx, streams)
}

func openLink(path string) (io.ReadWriteCloser, error) {
	if info, err := os.Stat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		return net.Dial("unix", path)
	}
	return os.OpenFile(path, os.O_RDWR, 0)
}

// serveGuest serves SSH on each of ln's connections.
func serveGuest(ctx context.Context, ln net.Listener) error {
	key, err := ssh.NewSignerFromKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		return err
	}
	config := &ssh.ServerConfig{NoClientAuth: true}
	config.AddHostKey(key)
	serve(ln, func(conn net.Conn) {
		_, channels, requests, err := ssh.NewServerConn(conn, config)
		if err != nil {
			return
		}
		go ssh.DiscardRequests(requests)
		for channel := range channels {
			if channel.ChannelType() == "direct-tcpip" {
				go serveForward(channel)
			} else {
				go serveSession(ctx, channel)
			}
		}
	})
	return nil
}

func serveForward(request ssh.NewChannel) {
	var target struct {
		Host string
		Port uint32
		Rest []byte `ssh:"rest"`
	}
	var conn net.Conn
	err := ssh.Unmarshal(request.ExtraData(), &target)
	if err == nil {
		conn, err = net.Dial("tcp", net.JoinHostPort(target.Host, strconv.Itoa(int(target.Port))))
	}
	if err != nil {
		_ = request.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	defer conn.Close()
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	join(channel, conn)
}

// A session runs one command, which is killed if the client goes away.
type session struct {
	ssh.Channel
	terminal, tty *os.File // the two ends of the pty, if the client asked for one
}

func serveSession(ctx context.Context, request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{Channel: channel}
	for request := range requests {
		if request.Type != "exec" {
			_ = request.Reply(s.configure(request) == nil, nil)
			continue
		}
		c, ok := parseCommand(request.Payload)
		_ = request.Reply(ok, nil)
		if ok {
			go s.execute(ctx, c)
		}
	}
	_, _ = s.terminal.Close(), s.tty.Close()
}

func parseCommand(payload []byte) (c command, ok bool) {
	var line struct{ JSON []byte }
	ok = ssh.Unmarshal(payload, &line) == nil && json.Unmarshal(line.JSON, &c) == nil && len(c.Args) > 0
	return c, ok
}

// configure handles the requests that make and resize a terminal.
func (s *session) configure(request *ssh.Request) (err error) {
	switch request.Type {
	case "pty-req":
		var want struct {
			Term string
			Size []byte `ssh:"rest"`
		}
		if err := ssh.Unmarshal(request.Payload, &want); err != nil {
			return err
		}
		if s.terminal, s.tty, err = pty.Open(); err != nil {
			return err
		}
		return s.resize(want.Size)
	case "window-change":
		return s.resize(request.Payload)
	}
	return errors.ErrUnsupported
}

func (s *session) resize(payload []byte) error {
	var size struct {
		Columns, Rows uint32
		Rest          []byte `ssh:"rest"`
	}
	if err := ssh.Unmarshal(payload, &size); err != nil {
		return err
	}
	return pty.Setsize(s.terminal, &pty.Winsize{Cols: uint16(size.Columns), Rows: uint16(size.Rows)})
}

// execute runs c, reports its exit status and ends the session.
func (s *session) execute(ctx context.Context, c command) {
	defer s.Close()
	cmd := exec.CommandContext(ctx, c.Args[0], c.Args[1:]...)
	cmd.Env = []string{"PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8", "SYSTEMD_PAGER="}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if c.UID != 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: c.UID, Gid: c.UID}
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	run := s.runOnPipes
	if s.terminal != nil {
		run = s.runOnTerminal
	}
	status := statusCannotRun
	if err := run(cmd); cmd.ProcessState == nil {
		fmt.Fprintln(s.Stderr(), "gar-lab:", err)
	} else if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		status = 128 + int(wait.Signal())
	} else {
		status = cmd.ProcessState.ExitCode()
	}
	_, _ = s.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(status)}))
}

// runOnPipes does not wait for the end of the input, which may never come.
func (s *session) runOnPipes(cmd *exec.Cmd) error {
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go forward(stdin, s)
	cmd.Stdout, cmd.Stderr = s, s.Stderr()
	return cmd.Run()
}

func (s *session) runOnTerminal(cmd *exec.Cmd) error {
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = s.tty, s.tty, s.tty
	cmd.SysProcAttr.Setctty = true
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = s.tty.Close()
	go func() { _, _ = io.Copy(s.terminal, s) }()
	_, _ = io.Copy(s, s.terminal) // ends with EIO once the command has gone
	return cmd.Wait()
}
