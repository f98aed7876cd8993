package hangar

import "testing"

func TestChannelIsUnstableByItsName(t *testing.T) {
	for name, want := range map[string]bool{
		"Release": false, "Latest": false, "Premium": false, "Source": false,
		"Snapshots": true, "Development": true, "Testing": true, "PreRelease": true, "Preview": true, "Pre": true, "RC": true,
	} {
		var v version
		v.Channel.Name = name
		if got, _ := v.convert(); got.Stable == want {
			t.Errorf("%s is stable: %v", name, got.Stable)
		}
	}
}
