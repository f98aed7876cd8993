//go:build unix

package ctl

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	// rnano is nano that runs no command, cannot be suspended, and reads and
	// writes no file but the one that it is given.
	rnano = "/usr/bin/rnano"
	// saveAndLeave is what to type for that, from any of nano's prompts.
	saveAndLeave = "\x03\x03\x13\x18"
	// leavePatience is how long it has to do so.
	leavePatience = 5 * time.Second
)

// nano lets the owner edit a file. The editor gets a terminal of its own, so
// that every key passes the keyboard's limit. If that runs out, what was typed
// is saved to the file, and the error is errIdle.
func (t *terminal) nano(file string) error {
	editor := exec.Command(rnano, "--ignorercfiles", "--noconvert", "--nonewlines", "--linenumbers", "./"+filepath.Base(file))
	editor.Dir, editor.Env = filepath.Dir(file), []string{"LC_ALL=C.UTF-8", "TERM=" + knownTerminal(os.Getenv("TERM"))}
	screen, err := pty.StartWithSize(editor, t.window())
	if err != nil {
		return err
	}
	defer screen.Close()

	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH)
	defer close(resized)
	defer signal.Stop(resized)
	go func() {
		for range resized {
			_ = pty.Setsize(screen, t.window()) // or it keeps its size
		}
	}()

	_, err = t.edit(func() (string, error) { return "", t.relay(editor, screen) })
	return err
}

// relay joins the owner's terminal to the editor's until that has ended.
func (t *terminal) relay(editor *exec.Cmd, screen *os.File) error {
	drawn := make(chan struct{})
	go func() {
		defer close(drawn)
		_, _ = io.Copy(t.err, screen) // it ends with EIO when the editor does
	}()
	t.keyboard.until = screen
	_, keysErr := t.in.WriteTo(screen)
	t.keyboard.until = nil

	_, _ = screen.WriteString(saveAndLeave) // it may have left already
	defer time.AfterFunc(leavePatience, func() { _ = editor.Process.Kill() }).Stop()
	err := editor.Wait()
	<-drawn
	switch {
	case errors.Is(keysErr, errIdle):
		fmt.Fprint(t.err, clearScreen)
		return errIdle
	case err != nil:
		return fmt.Errorf("the editor failed: %w", err)
	}
	return nil
}

func (t *terminal) window() *pty.Winsize {
	columns, rows := t.size()
	return &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}
}

// knownTerminal returns the nearest kind of terminal that the image describes.
func knownTerminal(kind string) string {
	switch {
	case kind == "linux":
		return kind
	case strings.HasPrefix(kind, "vt"):
		return "vt220"
	}
	return "xterm"
}
