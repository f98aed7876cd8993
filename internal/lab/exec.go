package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/crypto/ssh"
)

var (
	errStopped      = errors.New("its supervisor is not running")
	errDisconnected = errors.New("the appliance is booting or shutting down")
)

// Stdio is a command's standard streams. A nil In is empty, and nil outputs are
// discarded. Out and Err may be the same writer. A command that exits does not
// wait for In to end, so one Read of In may still be pending afterwards.
type Stdio struct {
	In       io.Reader
	Out, Err io.Writer
}

// Root runs a command in the appliance as root and returns its exit status. The
// error is for a failure to reach the appliance. Ending ctx kills the command.
func (l *Lab) Root(ctx context.Context, stdio Stdio, argv ...string) (int, error) {
	if len(argv) == 0 {
		return 0, errors.New("no command to run")
	}
	return l.run(ctx, command{Args: argv}, stdio)
}

func (l *Lab) run(ctx context.Context, c command, stdio Stdio) (int, error) {
	return l.withSession(ctx, func(s *ssh.Session) error { return runCommand(s, c, stdio) })
}

// output runs a command as root, which must succeed, and returns what it printed.
func (l *Lab) output(ctx context.Context, argv ...string) (string, error) {
	var out strings.Builder
	err := l.mustRun(ctx, command{Args: argv}, nil, &out)
	return strings.TrimSpace(out.String()), err
}

// mustRun turns a status other than zero into an error that quotes the command's.
func (l *Lab) mustRun(ctx context.Context, c command, in io.Reader, out io.Writer) error {
	var stderr bytes.Buffer
	status, err := l.run(ctx, c, Stdio{In: in, Out: out, Err: &stderr})
	if err == nil && status != 0 {
		return fmt.Errorf("%s ended with status %d: %s", c.Args[0], status, bytes.TrimSpace(stderr.Bytes()))
	}
	return err
}

// withSession calls use on a new session with the guest, and turns its result
// into an exit status.
func (l *Lab) withSession(ctx context.Context, use func(*ssh.Session) error) (int, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", l.path(controlSocket))
	if err == nil {
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
		err = useSession(conn, use)
	} else {
		err = fmt.Errorf("%w (%w); remove the lab with: gar-lab down --name %s", errStopped, err, l.name)
	}

	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	if err != nil && ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return 0, err
}

func useSession(conn net.Conn, use func(*ssh.Session) error) error {
	client, err := newClient(conn)
	if err != nil {
		return errDisconnected
	}
	session, err := client.NewSession()
	if err != nil {
		return errDisconnected
	}
	err = use(session)
	if _, ok := errors.AsType[*ssh.ExitMissingError](err); ok {
		return errDisconnected
	}
	return err
}

func runCommand(s *ssh.Session, c command, stdio Stdio) error {
	line, err := json.Marshal(c)
	if err != nil {
		return err
	}
	stdin, err := s.StdinPipe()
	if err != nil {
		return err
	}
	s.Stdout, s.Stderr = serialise(stdio.Out, stdio.Err)
	if err := s.Start(string(line)); err != nil {
		return errDisconnected
	}
	go func() {
		defer stdin.Close()
		if stdio.In != nil {
			_, _ = io.Copy(stdin, stdio.In)
		}
	}()
	return s.Wait()
}

// serialise returns writers that are never in a and b at the same time.
func serialise(a, b io.Writer) (io.Writer, io.Writer) {
	if a == nil || b == nil {
		return a, b
	}
	mu := new(sync.Mutex)
	return lockedWriter{mu, a}, lockedWriter{mu, b}
}

type lockedWriter struct {
	mu *sync.Mutex
	w  io.Writer
}

func (l lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
