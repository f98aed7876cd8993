package session

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gar/internal/fault"
	"gar/internal/plugin"
)

// A Capability gives a session tools beyond the ten.
type Capability string

// The capabilities.
const (
	Catalog  Capability = "catalog"
	Rehearse Capability = "rehearse"
	Operate  Capability = "operate"
)

// Capabilities lists every capability.
func Capabilities() []Capability { return []Capability{Catalog, Rehearse, Operate} }

// A Scope bounds what a session may ask for. The zero value allows only looking.
type Scope struct {
	AllPlugins   bool            `json:"all_plugins"`
	Plugins      []plugin.ID     `json:"plugins"`
	Actions      []plugin.Action `json:"actions"`
	Capabilities []Capability    `json:"capabilities"`
	// Verbs are those that it may run, or be granted: see [NamesVerb].
	Verbs []string `json:"verbs,omitempty"`
	// Mode is empty in a session from before there were modes, which is [Safe].
	Mode Mode `json:"mode,omitzero"`
}

const cannotWiden = "a scope cannot be widened; only the owner can issue a session with another one"

func (s Scope) check() error {
	for _, action := range s.Actions {
		if !slices.Contains(plugin.Actions(), action) {
			return fault.New(fault.InvalidRequest, "%q is not install, update or remove", action)
		}
	}
	for _, id := range s.Plugins {
		if !id.Valid() {
			return fault.New(fault.InvalidRequest, "%q is not the name of a plugin", id)
		}
	}
	for _, c := range s.Capabilities {
		if !slices.Contains(Capabilities(), c) {
			return fault.New(fault.InvalidRequest, "%q is not one of the capabilities: %s", c, list(Capabilities()))
		}
	}
	return cmp.Or(s.checkVerbs(), s.checkMode())
}

func (s Scope) String() string {
	var text string
	switch {
	case s.Mode == Paranoid:
		text = "health only"
	case len(s.Actions) == 0 && s.Mode.Acts() == nil && len(s.Verbs) > 0:
		text = "change no plugin"
	case len(s.Actions) == 0:
		text = "read only"
	case s.AllPlugins:
		text = fmt.Sprintf("%s any plugin", list(s.Actions))
	default:
		text = fmt.Sprintf("%s only %s", list(s.Actions), list(s.Plugins))
	}
	if len(s.Capabilities) > 0 {
		text += "; with " + list(s.Capabilities)
	}
	if slices.Contains(s.Verbs, AllVerbs) {
		text += "; any verb"
	} else if len(s.Verbs) > 0 {
		text += "; only the verbs " + list(s.Verbs)
	}
	if s.Mode == ReadOnly {
		text += "; mode readonly"
	}
	return text
}

func list[T ~string](words []T) string {
	parts := make([]string, len(words))
	for i, word := range words {
		parts[i] = string(word)
	}
	return strings.Join(parts, ", ")
}

// Covers reports whether the scope includes a plugin.
func (s Scope) Covers(id plugin.ID) bool { return s.AllPlugins || slices.Contains(s.Plugins, id) }

// Allow returns nil if the scope includes doing action to a plugin.
func (s Scope) Allow(action plugin.Action, id plugin.ID) error {
	switch {
	case !s.Covers(id):
		return fault.New(fault.ScopeDenied, "%s is outside this session's scope", id).WithHint(cannotWiden)
	case !slices.Contains(s.Actions, action):
		return fault.New(fault.ScopeDenied, "this session may not %s plugins", action).WithHint(cannotWiden)
	}
	return nil
}

// Has returns nil if the scope includes a capability. Every scope has the empty one.
func (s Scope) Has(c Capability) error {
	if c != "" && !slices.Contains(s.Capabilities, c) {
		return fault.New(fault.ScopeDenied, "this session does not have the capability %s", c).WithHint(cannotWiden)
	}
	return nil
}
