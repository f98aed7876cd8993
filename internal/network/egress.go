package network

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

const maxName = 253

var hostname = regexp.MustCompile(`^(\*\.)?([a-z0-9_-]{1,63}\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)

// Forbidden returns the addresses that nothing can allow: link-local ones,
// where clouds keep credentials, and those that are not another machine.
func Forbidden() []netip.Prefix { return slices.Clone(forbidden) }

// Private returns the addresses that only the owner's naming them can allow.
func Private() []netip.Prefix { return slices.Clone(private) }

var (
	forbidden = ranges(
		"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "198.51.100.0/30", "224.0.0.0/3",
		"::/8", "fd00:6::/64", "fe80::/10", "ff00::/8",
	)
	private = ranges(
		"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.0.0.0/24", "192.168.0.0/16", "198.18.0.0/15",
		"::/3", "2002::/16", "4000::/2", "8000::/1", // all but global unicast, and 6to4
	)
)

func ranges(texts ...string) (prefixes []netip.Prefix) {
	for _, text := range texts {
		prefixes = append(prefixes, netip.MustParsePrefix(text))
	}
	return prefixes
}

// IsPublic reports whether addr is on the public internet.
func IsPublic(addr netip.Addr) bool {
	return addr.IsValid() && addr.Zone() == "" && !within(forbidden, addr) && !within(private, addr)
}

// A Destination is a name, with "*." before it for all the names below it; or
// an address, with or without a port; or a range of addresses.
type Destination struct {
	Name  string
	Range netip.Prefix
	Port  uint16
}

// Service returns the destination that is one port of one address.
func Service(at netip.AddrPort) Destination {
	return Destination{Range: netip.PrefixFrom(at.Addr(), at.Addr().BitLen()), Port: at.Port()}
}

func (d Destination) String() string {
	switch {
	case d.Name != "":
		return d.Name
	case d.Port != 0:
		return netip.AddrPortFrom(d.Range.Addr(), d.Port).String()
	}
	return FormatRange(d.Range)
}

// MarshalText implements [encoding.TextMarshaler].
func (d Destination) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a destination that the owner may allow.
func (d *Destination) UnmarshalText(text []byte) error {
	parsed, err := parseDestination(strings.TrimSpace(string(text)))
	if err != nil {
		return err
	}
	if parsed.Name == "localhost" || slices.ContainsFunc(forbidden, func(f netip.Prefix) bool {
		return f.Bits() <= parsed.Range.Bits() && f.Overlaps(parsed.Range)
	}) {
		return invalid("%s can never be allowed: it is link-local, multicast or the appliance itself", parsed)
	}
	*d = parsed
	return nil
}

func parseDestination(text string) (Destination, error) {
	if at, err := netip.ParseAddrPort(text); err == nil && at.Port() != 0 && at.Addr().Zone() == "" {
		return Service(netip.AddrPortFrom(at.Addr().Unmap(), at.Port())), nil
	}
	if name := CanonicalName(text); hostname.MatchString(name) {
		if len(name) > maxName {
			return Destination{}, invalid("a name may have %d characters at most", maxName)
		}
		return Destination{Name: name}, nil
	}
	address, _, _ := strings.Cut(text, "/")
	if _, err := netip.ParseAddr(strings.Trim(address, "[]")); err != nil {
		return Destination{}, invalid("%q is not a name or an address", text).
			WithHint("give db.example.org, *.example.org, 10.0.0.5, 10.0.0.5:3306 or 10.0.0.0/24; a name takes no scheme, port or path")
	}
	prefix, err := ParseRange(text)
	return Destination{Range: prefix}, err
}

// CanonicalName returns a DNS name as policies spell it.
func CanonicalName(name string) string { return strings.ToLower(strings.TrimSuffix(name, ".")) }

// EntryFor returns the allowed name or wildcard that covers a canonical name.
func (p Policy) EntryFor(name string) (entry string, found bool) {
	for _, d := range p.Allowed {
		suffix, wildcard := strings.CutPrefix(d.Name, "*")
		if d.Name != "" && (d.Name == name || wildcard && strings.HasSuffix(name, suffix)) {
			return d.Name, true
		}
	}
	return "", false
}

// Resolves reports whether the server may look a canonical name up.
func (p Policy) Resolves(name string) bool {
	_, found := p.EntryFor(name)
	return found || p.Public
}

// Reaches reports whether the server may connect to an address without having
// looked up a name for it.
func (p Policy) Reaches(at netip.AddrPort) bool {
	return p.Public && IsPublic(at.Addr()) || !within(forbidden, at.Addr()) && slices.ContainsFunc(p.Allowed, func(d Destination) bool {
		return d.Range.Contains(at.Addr()) && (d.Port == 0 || d.Port == at.Port())
	})
}

// Reveals reports whether an answer for an allowed name may hold addr: a
// private one only if the owner has allowed that address too.
func (p Policy) Reveals(addr netip.Addr) bool {
	return IsPublic(addr) || !within(forbidden, addr) && slices.ContainsFunc(p.Allowed, func(d Destination) bool {
		return d.Range.Contains(addr)
	})
}

// Allows reports whether p has come to allow a refused destination.
func (p Policy) Allows(d Destination) bool {
	if d.Name != "" {
		return p.Resolves(d.Name)
	}
	return p.Reaches(netip.AddrPortFrom(d.Range.Addr(), d.Port))
}
