//go:build container

package lab

import (
	"os"
	"path/filepath"
	"testing"
)

func TestContainer(t *testing.T) {
	opts := Options{Name: testName("a"), Settings: []byte(testSettings)}
	l := boot(t, opts)
	t.Run("NameIsTaken", func(t *testing.T) {
		_, err := Up(t.Context(), opts)
		failsWith(t, err, "already exists")
		equal(t, "the first lab's state", l.Status(t.Context()).State, "running")
	})
	t.Run("LabsAreApart", func(t *testing.T) {
		other := boot(t, Options{Name: testName("b")})
		shell(t, other, "touch /srv/gar/other")
		shell(t, l, "test ! -e /srv/gar/other")
		equal(t, "game address being shared", l.GameAddress() == other.GameAddress(), false)
	})
	t.Run("FailedUnitShowsItsJournal", func(t *testing.T) {
		shell(t, l, "systemd-run --wait --unit=doomed sh -c 'echo last words; sleep 1; exit 1' || journalctl --sync")
		failsWith(t, l.waitReady(t.Context(), ""), "last words")
		shell(t, l, "systemctl reset-failed doomed")
	})
	checkLab(t, l)
}

func TestFailedUpLeavesNothing(t *testing.T) {
	image := filepath.Join(t.TempDir(), "blank.raw")
	must(t, os.WriteFile(image, make([]byte, 1<<20), 0o600))
	l, err := named(testName("blank"))
	must(t, err)
	_, err = Up(t.Context(), Options{Name: l.Name(), Image: image})
	failsWith(t, err, "is not a GAR image")
	checkGone(t, l)
}
