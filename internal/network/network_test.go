package network

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"
)

func destinations(t *testing.T, texts ...string) (list []Destination) {
	t.Helper()
	for _, text := range texts {
		var d Destination
		if err := d.UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
		list = append(list, d)
	}
	return list
}

func TestDestinationsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"DB.Example.org.": "db.example.org", "*.example.org": "*.example.org", "nas": "nas", "1e100.net": "1e100.net",
		"10.0.0.5": "10.0.0.5", "10.0.0.5/32": "10.0.0.5", "::ffff:10.0.0.5": "10.0.0.5", "10.0.0.0/24": "10.0.0.0/24",
		"10.0.0.5:3306": "10.0.0.5:3306", "[FD99::5]:3306": "[fd99::5]:3306", "[fd99::5]": "fd99::5", "0.0.0.0/0": "0.0.0.0/0",
	} {
		if got := destinations(t, " "+typed+"\r", want); got[0].String() != want || got[0] != got[1] {
			t.Errorf("%q is %v, want %s", typed, got[0], want)
		}
	}
	for typed, why := range map[string]string{
		"": "not a name", "*": "not a name", "a.*.org": "not a name", "https://example.org/": "not a name",
		"example.org:443": "not a name", "10.0.0.256": "not a name", "10.0.0.5:0": "not a name", "a b": "not a name",
		"10.0.0.5/24": "one address or a range", "fe80::1%eth0": "not an IP address", strings.Repeat("a.", 130) + "org": "at most",
		"localhost": "never", "127.0.0.1:3306": "never", "169.254.1.1": "never", "::ffff:169.254.1.1": "never",
		"fe80::/64": "never", "198.51.100.1": "never", "::1": "never",
	} {
		if err := new(Destination).UnmarshalText([]byte(typed)); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%q: got %v, want %q", typed, err, why)
		}
	}
}

func TestPortsThatCannotWorkAreRefused(t *testing.T) {
	for typed, ok := range map[string]bool{
		"19132/udp": true, "8123/TCP": true, "25565/udp": true,
		"19132": false, "22/tcp": false, "65536/udp": false, "25565/tcp": false, "25566/tcp": false, "80/http": false,
	} {
		var p Port
		err := p.UnmarshalText([]byte(typed))
		if (err == nil) != ok || ok && p.String() != strings.ToLower(typed) {
			t.Errorf("%q is %v, %v", typed, p, err)
		}
	}
}

func TestNameCoversOnlyItselfOrWhatIsBelowItsWildcard(t *testing.T) {
	p := Policy{Allowed: destinations(t, "example.org", "*.example.net", "10.0.0.5")}
	for name, want := range map[string]bool{
		"example.org": true, "a.example.net": true, "a.b.example.net": true,
		"a.example.org": false, "example.net": false, "badexample.net": false, "example.org.evil.test": false, "": false,
	} {
		if p.Resolves(name) != want {
			t.Errorf("Resolves(%q) = %t", name, !want)
		}
	}
}

func TestOnlyNamingAPrivateAddressAllowsIt(t *testing.T) {
	p := Policy{Public: true, Allowed: destinations(t, "10.0.0.5:3306", "fd99::/64")}
	everything := Policy{Allowed: destinations(t, "0.0.0.0/0", "::/0")}
	for text, want := range map[string]struct{ reaches, reveals, ever bool }{
		"203.0.113.1:443": {true, true, true}, "[2001:db8::1]:443": {true, true, true},
		"10.0.0.5:3306": {true, true, true}, "10.0.0.5:22": {false, true, true}, "[fd99::1]:22": {true, true, true},
		"192.168.1.1:80": {ever: true}, "100.64.0.1:80": {ever: true}, "[fc00::1]:80": {ever: true},
		"169.254.0.1:80": {}, "[fe80::1]:80": {}, "127.0.0.1:80": {}, "[::ffff:10.0.0.1]:80": {}, "[64:ff9b::a00:1]:80": {},
	} {
		at := netip.MustParseAddrPort(text)
		if p.Reaches(at) != want.reaches || p.Reveals(at.Addr()) != want.reveals || everything.Reaches(at) != want.ever {
			t.Errorf("%s: want %+v", text, want)
		}
	}
}

func TestRefusalsAreBoundedAndSuggestNothingWide(t *testing.T) {
	now := time.Unix(1e9, 0)
	flood := Attempts{}
	for i := range 1000 {
		flood.Add(fmt.Sprint("host", i, ".test"), 1)
	}
	if len(flood) != MaxEntries+1 || !strings.HasPrefix(flood.Summary(), "1000 attempts") {
		t.Errorf("%d destinations: %s", len(flood), flood.Summary())
	}

	fresh := Attempts{"host1.test": 2, "*.org": 1, "0.0.0.0/0": 1, "203.0.113.9:80": 1, "169.254.0.1:80": 1}
	merged := Merge(Merge(nil, flood, now), fresh, now.Add(time.Minute))
	if got := fmt.Sprint(len(merged), merged[0].Destination, merged[1].Destination, merged[1].Count, merged[2].Count); got != "256 203.0.113.9:80 host1.test 3 1" {
		t.Error(got)
	}
	if got := fresh.Summary(); got != "6 attempts at 5 destinations: host1.test" {
		t.Error(got)
	}
}

func TestGateReopensOnlyWithinTheOwnersWish(t *testing.T) {
	until := &Deadline{BootID: "boot", NS: 100}
	for name, c := range map[string]struct {
		gate Gate
		boot string
		now  time.Duration
		want bool
	}{
		"verified":     {Gate{Reopen: Verified}, "boot", 0, true},
		"manual":       {Gate{Reopen: Manual}, "boot", 0, false},
		"latched":      {Gate{Reopen: Verified, Latch: "closed"}, "boot", 0, false},
		"in time":      {Gate{Reopen: Verified, Until: until}, "boot", 99, true},
		"time is up":   {Gate{Reopen: Verified, Until: until}, "boot", 100, false},
		"another boot": {Gate{Reopen: Verified, Until: until}, "later", 1, false},
	} {
		if c.gate.Reopens(c.boot, c.now) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
