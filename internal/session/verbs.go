package session

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gar/internal/fault"
)

// AllVerbs names every verb, even one that the owner adds later.
const AllVerbs = "*"

var verbName = regexp.MustCompile(`^[a-z][a-z0-9._-]{0,63}$`)

// ValidVerb reports whether a verb could have a name.
func ValidVerb(name string) bool { return verbName.MatchString(name) }

// NamesVerb reports whether names has a verb: as itself, as [AllVerbs], or by
// its group, as whitelist is that of whitelist.add.
func NamesVerb(names []string, verb string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == AllVerbs || name == verb || strings.HasPrefix(verb, name+".")
	})
}

// ListsVerb returns nil if the scope has a verb, though its mode may let it run none.
func (s Scope) ListsVerb(name string) error {
	if err := s.Has(Operate); err != nil || NamesVerb(s.Verbs, name) {
		return err
	}
	return fault.New(fault.ScopeDenied, "the verb %s is outside this session's scope", name).WithHint(cannotWiden)
}

// AllowVerb returns nil if the scope includes running a verb, or being granted it.
func (s Scope) AllowVerb(name string) error { return cmp.Or(s.Mode.Acts(), s.ListsVerb(name)) }

func (s Scope) checkVerbs() error {
	if len(s.Verbs) > 0 && s.Has(Operate) != nil {
		return fault.New(fault.InvalidRequest, "verbs need the capability operate").WithHint("add --capability operate")
	}
	for _, name := range s.Verbs {
		if name != AllVerbs && !ValidVerb(name) {
			return fault.New(fault.InvalidRequest, "%q is not the name of a verb", name).WithHint("garctl policy list")
		}
	}
	return nil
}
