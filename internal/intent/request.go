package intent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"gar/internal/fault"
	"gar/internal/plugin"
)

// Limits on a request.
const (
	MaxRationale = 2000 // bytes
	MaxChanges   = 64
)

var (
	requestID = regexp.MustCompile(`^[!-~]{1,128}$`)
	// Any name that is not a path or URL gets as far as being looked up.
	artifactID = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,128}$`)
)

// UpdateOrInstall is the action of a wish that names a jar and leaves the verb
// to what is installed.
const UpdateOrInstall plugin.Action = "update_or_install"

// A Request asks for changes by naming things that the appliance already has.
type Request struct {
	ClientRequestID string `json:"client_request_id"`
	Rationale       string `json:"rationale"`
	Wishes          []Wish `json:"changes"`
}

// A Wish is one change as it was asked for.
type Wish struct {
	Action   plugin.Action `json:"action" jsonschema:"install, update or remove"`
	Plugin   plugin.ID     `json:"plugin_id" jsonschema:"the plugin's name in lower case"`
	Artifact string        `json:"target_artifact_id,omitzero" jsonschema:"an artifact_id from list_plugins; absent for remove"`
}

// CheckRequestID returns nil if id can be a client_request_id.
func CheckRequestID(id string) error {
	if !requestID.MatchString(id) {
		return invalid("client_request_id must be 1 to 128 printable ASCII characters, with no spaces")
	}
	return nil
}

// CheckRationale returns nil unless a rationale is too long.
func CheckRationale(text string) error {
	if len(text) > MaxRationale {
		return invalid("rationale is %d bytes, and the limit is %d", len(text), MaxRationale)
	}
	return nil
}

// Validate returns nil if r is well formed.
func (r Request) Validate() error {
	if err := cmp.Or(CheckRequestID(r.ClientRequestID), CheckRationale(r.Rationale)); err != nil {
		return err
	}
	switch {
	case strings.TrimSpace(r.Rationale) == "":
		return invalid("rationale must tell the owner why this change is wanted")
	case len(r.Wishes) == 0 || len(r.Wishes) > MaxChanges:
		return invalid("a request must have 1 to %d changes, not %d", MaxChanges, len(r.Wishes))
	}
	for i, w := range r.Wishes {
		if err := w.validate(); err != nil {
			return err
		}
		if slices.ContainsFunc(r.Wishes[:i], func(other Wish) bool { return other.Plugin == w.Plugin }) {
			return invalid("%s is changed twice", w.Plugin)
		}
	}
	return nil
}

func (w Wish) validate() error {
	switch {
	case w.Action != UpdateOrInstall && !slices.Contains(plugin.Actions(), w.Action):
		return invalid("action must be install, update or remove")
	case !w.Plugin.Valid():
		return invalid("plugin_id must be a plugin's name in lower case")
	case w.Action == plugin.Remove && w.Artifact != "":
		return invalid("removing %s takes no target_artifact_id", w.Plugin)
	case w.Action != plugin.Remove && !artifactID.MatchString(w.Artifact):
		return invalid("target_artifact_id for %s must be an artifact_id from list_plugins", w.Plugin)
	}
	return nil
}

// On returns the action that w comes to on a deployment.
func (w Wish) On(d plugin.Deployment) plugin.Action {
	if w.Action != UpdateOrInstall {
		return w.Action
	}
	if _, installed := d.Find(w.Plugin); installed {
		return plugin.Update
	}
	return plugin.Install
}

// Equal reports whether r and other ask for the same thing in the same words.
func (r Request) Equal(other Request) bool {
	return r.ClientRequestID == other.ClientRequestID && r.Rationale == other.Rationale &&
		slices.Equal(r.Wishes, other.Wishes)
}

func invalid(format string, args ...any) error {
	return fault.New(fault.InvalidRequest, format, args...)
}
