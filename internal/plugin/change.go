package plugin

import (
	"fmt"
	"slices"

	"gar/internal/appliance"
	"gar/internal/fault"
)

// An Action is what a change does to one plugin.
type Action string

// The actions.
const (
	Install Action = "install"
	Update  Action = "update"
	Remove  Action = "remove"
)

// Actions lists every action.
func Actions() []Action { return []Action{Install, Update, Remove} }

// A Change takes one plugin from one jar to another. From is nil for an
// install, and To for a removal.
type Change struct {
	Action Action    `json:"action"`
	Plugin ID        `json:"plugin_id"`
	From   *Artifact `json:"from,omitzero"`
	To     *Artifact `json:"to,omitzero"`
}

func (c Change) String() string {
	switch c.Action {
	case Install:
		return fmt.Sprintf("install %s", c.To)
	case Remove:
		return fmt.Sprintf("remove %s", c.From)
	default:
		return fmt.Sprintf("update %s to %s", c.From, c.To.Descriptor.Version)
	}
}

// Incoming returns the plugins of which changes put a jar in place.
func Incoming(changes []Change) (ids []ID) {
	for _, c := range changes {
		if c.To != nil {
			ids = append(ids, c.Plugin)
		}
	}
	return ids
}

// Plan returns the change that does action to a plugin of d. The target is
// nil exactly when the action is Remove.
func (d Deployment) Plan(action Action, id ID, target *Artifact) (Change, error) {
	current, installed := d.Find(id)
	switch {
	case id == IDOf(appliance.GuardName):
		return Change{}, refuse("%s is part of the appliance and cannot be changed", appliance.GuardName)
	case target != nil && target.Plugin() != id:
		return Change{}, refuse("%s is %s, not a version of %s", target.ID(), target, id)
	case target != nil && !target.Trusted:
		return Change{}, fault.New(fault.ApprovalRequired, "the owner has not trusted the source of %s", target).
			WithHint("the owner runs: garctl artifact trust %s", target.ID())
	case action == Install && installed:
		return Change{}, refuse("%s is already installed", current).WithHint("update it instead")
	case action == Install:
		return Change{Action: action, Plugin: id, To: target}, nil
	case !installed:
		return Change{}, refuse("%s is not installed", id)
	case target != nil && target.SHA256 == current.SHA256:
		return Change{}, refuse("this very jar of %s is already installed", current)
	}
	return Change{Action: action, Plugin: id, From: &current, To: target}, nil
}

// IDs returns the plugins of d.
func (d Deployment) IDs() (ids []ID) {
	for _, a := range d.Plugins {
		ids = append(ids, a.Plugin())
	}
	return ids
}

// Toward returns the changes that make the given plugins of d as they are in goal.
func (d Deployment) Toward(goal Deployment, ids []ID) (changes []Change) {
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		from, is := d.Find(id)
		to, was := goal.Find(id)
		switch {
		case from.SHA256 == to.SHA256:
		case !is:
			changes = append(changes, Change{Action: Install, Plugin: id, To: &to})
		case !was:
			changes = append(changes, Change{Action: Remove, Plugin: id, From: &from})
		default:
			changes = append(changes, Change{Action: Update, Plugin: id, From: &from, To: &to})
		}
	}
	return changes
}

func refuse(format string, args ...any) *fault.Error {
	return fault.New(fault.UnsupportedPluginTransition, format, args...)
}
