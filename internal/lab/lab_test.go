package lab

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %#v, want %#v", what, got, want)
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error is %v, want one with %q", err, want)
	}
}

// localLab returns a lab whose guest runs in this process.
func localLab(t *testing.T) *Lab {
	t.Helper()
	l := &Lab{dir: t.TempDir()}
	ln, err := net.Listen("unix", l.path(controlSocket))
	must(t, err)
	t.Cleanup(func() { _ = ln.Close() })
	go func() { _ = serveGuest(t.Context(), ln) }()
	return l
}

func TestNamesCannotLeaveTheLabsFolder(t *testing.T) {
	for _, name := range []string{"..", "a/b", "a b", "a,b", "-a", strings.Repeat("a", 49)} {
		_, err := Open(name)
		failsWith(t, err, "cannot name a lab")
	}
}

func TestStreamsAndStatusPassThrough(t *testing.T) {
	var stdout, stderr bytes.Buffer
	input := strings.Repeat("\x00\xff\n", 2<<20)
	status, err := localLab(t).Root(t.Context(), Stdio{In: strings.NewReader(input), Out: &stdout, Err: &stderr},
		"sh", "-c", `cat; printf %s "$0" >&2; exit 3`, "two 'words'")
	must(t, err)
	equal(t, "status", status, 3)
	equal(t, "output matching the input", stdout.String() == input, true)
	equal(t, "error output", stderr.String(), "two 'words'")
}

func TestStatusIsAShellsForCommandsThatDoNotExit(t *testing.T) {
	l := localLab(t)
	for want, argv := range map[int][]string{127: {"no-such-program"}, 137: {"sh", "-c", "kill -9 $$"}} {
		status, err := l.Root(t.Context(), Stdio{}, argv...)
		must(t, err)
		equal(t, "status", status, want)
	}
}

func TestCommandDoesNotWaitForItsInput(t *testing.T) {
	silent, keepOpen := io.Pipe()
	defer keepOpen.Close()
	status, err := localLab(t).Root(t.Context(), Stdio{In: silent}, "false")
	must(t, err)
	equal(t, "status", status, 1)
}

func TestCancellingKillsTheCommand(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	r, w := io.Pipe()
	pid := make(chan int)
	go func() {
		line, _ := bufio.NewReader(r).ReadString('\n')
		cancel()
		n, _ := strconv.Atoi(strings.TrimSpace(line))
		pid <- n
	}()
	_, err := localLab(t).Root(ctx, Stdio{Out: w}, "sh", "-c", "echo $$; exec sleep 3600")
	failsWith(t, err, "canceled")
	sleeper := <-pid
	must(t, poll(t.Context(), func() (bool, error) { return errors.Is(syscall.Kill(sleeper, 0), syscall.ESRCH), nil }))
}

func TestPromptIsAnsweredOnceHoweverItIsSplit(t *testing.T) {
	const output = "Welcome\r\nPassphrase: \r\nPassphrase: "
	for split := range len(output) {
		var out strings.Builder
		answers := 0
		w := &promptWatcher{out: &out, seen: func() { answers++ }}
		for _, part := range []string{output[:split], output[split:]} {
			_, err := io.WriteString(w, part)
			must(t, err)
		}
		equal(t, "answers", answers, 1)
		equal(t, "output", out.String(), output)
	}
}
