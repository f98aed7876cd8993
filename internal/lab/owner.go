package lab

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"gar/internal/appliance"
)

const garctl = "/usr/bin/garctl"

func ownerCommand(args ...string) command {
	return command{Args: append([]string{garctl}, args...), UID: appliance.OwnerUID}
}

// Ctl runs garctl as the owner and returns its exit status. Its input is the
// owner's passphrase on one line, then stdio.In.
func (l *Lab) Ctl(ctx context.Context, stdio Stdio, args ...string) (int, error) {
	passphrase, err := l.passphraseLine()
	if err != nil {
		return 0, err
	}
	in := []io.Reader{strings.NewReader(passphrase)}
	if stdio.In != nil {
		in = append(in, stdio.In)
	}
	stdio.In = io.MultiReader(in...)
	return l.run(ctx, ownerCommand(args...), stdio)
}

// setUpOwner gives a new appliance the lab's passphrase.
func (l *Lab) setUpOwner(ctx context.Context) error {
	passphrase, err := l.passphraseLine()
	if err != nil {
		return err
	}
	if err := l.mustRun(ctx, ownerCommand("setup"), strings.NewReader(passphrase), nil); err != nil {
		journal, _ := l.output(ctx, "journalctl", "--boot", "--unit=gar*", "--lines=30")
		return fmt.Errorf("set the owner's passphrase: %w\n%s", err, journal)
	}
	return nil
}

func (l *Lab) passphraseLine() (string, error) {
	passphrase, err := l.Passphrase()
	return passphrase + "\n", err
}

// pushScript makes the file $2 appear in the folder $1 only once it is whole.
const pushScript = `set -e
part=$(mktemp "$1/.push.XXXXXX")
trap 'rm -f "$part"' EXIT
cat >"$part"
chown "$3:$3" "$part"
chmod 0644 "$part"
mv -T "$part" "$1/$2"`

// Push copies a file of the workstation to the owner's inbox, under its own name.
func (l *Lab) Push(ctx context.Context, file string) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	if info, err := in.Stat(); err != nil || info.IsDir() {
		return fmt.Errorf("%s is not a file; to push a folder, make an archive of it", file)
	}
	argv := []string{"sh", "-c", pushScript, "push", appliance.InboxDir, filepath.Base(file), fmt.Sprint(appliance.OwnerUID)}
	if err := l.mustRun(ctx, command{Args: argv}, in, nil); err != nil {
		return fmt.Errorf("push %s: %w", file, err)
	}
	return nil
}

// Pull copies a file from the owner's outbox to dest, a file or a folder of the
// workstation. If it fails, dest is as it was.
func (l *Lab) Pull(ctx context.Context, name, dest string) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("%q is not a name in the outbox", name)
	}
	if info, err := os.Stat(dest); err == nil && info.IsDir() {
		dest = filepath.Join(dest, path.Base(name))
	} else if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is neither a file nor a folder", dest)
	}
	out, err := renameio.NewPendingFile(dest, renameio.WithTempDir(filepath.Dir(dest)))
	if err != nil {
		return err
	}
	defer func() { _ = out.Cleanup() }()
	if err := l.mustRun(ctx, command{Args: []string{"cat", path.Join(appliance.OutboxDir, name)}}, nil, out); err != nil {
		return fmt.Errorf("pull %s: %w", name, err)
	}
	return out.CloseAtomicallyReplace()
}
