package firewall

import (
	"net/netip"
	"strings"
	"testing"
)

func TestRangesNeverOverlapInTheKernel(t *testing.T) {
	var ranges []netip.Prefix
	for text := range strings.FieldsSeq("10.1.0.0/16 10.0.0.0/8 10.0.0.5/32 11.0.0.0/8 255.255.255.254/31 ::/0 fd00::/8") {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	sets := contents{}
	sets.addRanges("s", ranges)
	for name, want := range map[string]string{"s4": "[10.0.0.0 )11.0.0.0 [11.0.0.0 )12.0.0.0 [255.255.255.254", "s6": "[::"} {
		var got []string
		for _, e := range sets[name] {
			addr, _ := netip.AddrFromSlice(e.Key)
			got = append(got, map[bool]string{false: "[", true: ")"}[e.IntervalEnd]+addr.String())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s is %v, want %s", name, got, want)
		}
	}
}
