package session

import "gar/internal/fault"

// A Mode caps a scope, whatever else that says.
type Mode string

// The modes.
const (
	// Paranoid is told only of the server's health.
	Paranoid Mode = "paranoid"
	// ReadOnly may look, and ask for nothing.
	ReadOnly Mode = "readonly"
	// Safe may ask for what its scope lists.
	Safe Mode = "safe"
)

// Acts returns nil if a session in mode m may ask for anything to happen.
func (m Mode) Acts() error {
	if m == "" || m == Safe {
		return nil
	}
	return fault.New(fault.ScopeDenied, "this session's mode is %s, which allows no change", m).WithHint(cannotWiden)
}

// Looks returns nil if a session in mode m may see more than health.
func (m Mode) Looks() error {
	if m == ReadOnly || m.Acts() == nil {
		return nil
	}
	return fault.New(fault.ScopeDenied, "this session's mode is %s, which allows only get_health", m).WithHint(cannotWiden)
}

// checkMode refuses a scope that promises what its mode would refuse.
func (s Scope) checkMode() error {
	switch {
	case s.Mode.Looks() != nil && s.Mode != Paranoid:
		return fault.New(fault.InvalidRequest, "%q is not one of the modes: paranoid, readonly, safe", s.Mode)
	case s.Mode == Paranoid && len(s.Capabilities) > 0:
		return fault.New(fault.InvalidRequest, "a paranoid session sees only health, so it can have no capability")
	case s.Mode.Acts() != nil && len(s.Actions) > 0:
		return fault.New(fault.InvalidRequest, "a %s session can change no plugin", s.Mode)
	}
	return nil
}
