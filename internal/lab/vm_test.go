//go:build vm

package lab

import "testing"

func TestVM(t *testing.T) {
	l := boot(t, Options{Name: testName("vm"), VM: true, Settings: []byte(testSettings)})
	t.Run("FirstBootLaysOutTheDisk", func(t *testing.T) {
		equal(t, "partitions", shell(t, l, "lsblk -rn -o PARTLABEL /dev/vda | xargs"),
			"esp gar-a-verity gar-a _empty _empty gar-state gar-data")
		equal(t, "/usr's device", shell(t, l, "dmsetup status usr | cut -d' ' -f3,4"), "verity V")
	})
	checkLab(t, l)
	t.Run("PowerCutLosesOnlyWhatWasNotSynced", func(t *testing.T) {
		shell(t, l, "cd /srv/gar; echo kept >synced; sync; echo kept >cached")
		must(t, l.CutPower(t.Context()))
		equal(t, "surviving files", shell(t, l, "cd /srv/gar; grep -ls kept synced cached || true"), "synced")
	})
}
