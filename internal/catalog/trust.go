package catalog

import (
	"fmt"
	"slices"
	"time"

	"gar/internal/appliance"
	"gar/internal/fault"
	"gar/internal/plugin"
)

// A Trust is the owner's word that a plugin may come from a project. It says
// nothing of the project's jars that bear another name.
type Trust struct {
	Plugin  plugin.ID `json:"plugin_id"`
	Project Project   `json:"project"`
}

// Kept is how long a staged jar stays if nothing uses it.
const Kept = 7 * 24 * time.Hour

// A Staged is an artifact that came from a catalogue, and that the owner has not
// trusted for itself. Its trust follows that of its project.
type Staged struct {
	Artifact string    `json:"artifact_id"`
	By       string    `json:"staged_by"`
	At       time.Time `json:"staged_at"`
}

// Expired reports whether s has stayed long enough.
func (s Staged) Expired(now time.Time) bool { return now.Sub(s.At).Abs() > Kept }

// Admit returns nil if a jar from a catalogue may be stored for a server. expected
// is the plugin that it was asked for as, if any. What the jar says overrules the catalogue.
func Admit(a plugin.Artifact, expected plugin.ID, server plugin.Server) error {
	if a.Plugin() == plugin.IDOf(appliance.GuardName) {
		return fault.New(fault.UnsupportedPluginTransition, "the jar calls itself %s, which is part of the appliance", appliance.GuardName)
	}
	if expected != "" && a.Plugin() != expected {
		return fault.New(fault.UnsupportedPluginTransition, "the jar is %s, not a version of %s", a, expected).
			WithHint("if that plugin is wanted, stage it under its own name, %s; no trust in %s carries over", a.Plugin(), expected)
	}
	if err := server.CanLoad(a); err != nil {
		return fmt.Errorf("whatever the catalogue says, %w", err)
	}
	return nil
}

// Doubt returns why a jar from a project needs the owner's word, or "" if it is
// trusted. trust is the owner's for the plugin that the jar says it is, and may be zero.
func Doubt(a plugin.Artifact, from ProjectID, trust Trust, d plugin.Deployment) string {
	switch trust.Project.ID {
	case from:
	case "":
		return fmt.Sprintf("the owner trusts no project for %s", a.Plugin())
	default:
		return fmt.Sprintf("it comes from %s, and the owner trusts %s for %s", from, trust.Project.ID, a.Plugin())
	}
	current, _ := d.Find(a.Plugin())
	for _, name := range a.Descriptor.Provides {
		if current.AnswersTo(name) {
			continue
		}
		if plugin.IDOf(name) == plugin.IDOf(appliance.GuardName) || slices.ContainsFunc(d.Plugins, func(p plugin.Artifact) bool { return p.AnswersTo(name) }) {
			return fmt.Sprintf("it also answers to the name %s, which another plugin has", plugin.IDOf(name))
		}
	}
	return ""
}
