// Package catalog says what the public catalogues of plugins offer, which of
// that is an update, and which of it the owner trusts.
package catalog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/plugin"
)

// A Service is a catalogue.
type Service string

// The services.
const (
	Modrinth Service = "modrinth"
	Hangar   Service = "hangar"
)

// Services lists them in the order in which they are asked about a jar.
func Services() []Service { return []Service{Modrinth, Hangar} }

// Title returns the name that s gives itself.
func (s Service) Title() string {
	return map[Service]string{Modrinth: "Modrinth", Hangar: "Hangar"}[s]
}

// A ProjectID is a service and its key for a project, as in "hangar:31". One that
// a service gave has the project's permanent key; in a request, its slug will do.
type ProjectID string

// key matches what may become a segment of a URL's path.
var key = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.+-]{0,63}$`)

// Project returns the ID of the project that s knows by key.
func (s Service) Project(key string) ProjectID { return ProjectID(string(s) + ":" + key) }

// Service returns the catalogue that has the project.
func (id ProjectID) Service() Service {
	service, _, _ := strings.Cut(string(id), ":")
	return Service(service)
}

// Key returns what its service knows the project by.
func (id ProjectID) Key() string {
	_, key, _ := strings.Cut(string(id), ":")
	return key
}

// Valid reports whether a project could have this ID.
func (id ProjectID) Valid() bool { return id.Service().Title() != "" && key.MatchString(id.Key()) }

// A Project is one page of a catalogue. Its makers choose and can change all but its ID.
type Project struct {
	ID   ProjectID `json:"project_id"`
	Name string    `json:"name"`
	// Page is where the owner can see who makes it.
	Page string `json:"page"`
}

// NewProject makes a service's words inert.
func NewProject(id ProjectID, name, page string) Project {
	return Project{ID: id, Name: inert.Clip(name, maxName), Page: inert.Clip(page, 3*maxName)}
}

// An Origin is where a jar was published.
type Origin struct {
	Project Project `json:"project"`
	// VersionID, Version and Published are zero if the project has the jar but
	// does not list its version.
	VersionID string    `json:"version_id"`
	Version   string    `json:"version"`
	Published time.Time `json:"published_at,omitzero"`
	// File is the jar's name there.
	File string `json:"file"`
}

// OriginOf returns the origin of a file of a version.
func OriginOf(p Project, v Version, f File) Origin {
	return Origin{Project: p, VersionID: v.ID, Version: v.Number, Published: v.Published, File: f.Name}
}

// String puts the IDs first, and quotes what the project's makers chose.
func (o Origin) String() string {
	id := o.Project.ID
	return fmt.Sprintf("%s project %s %q, version %s %q", id.Service().Title(), id.Key(), o.Project.Name, o.VersionID, o.Version)
}

// Digests are the hashes by which the services know a jar.
type Digests struct {
	SHA256 string `json:"sha256"`
	SHA512 string `json:"sha512"`
}

// A Match is what the services have said of a jar.
type Match struct {
	SHA256 string `json:"sha256"`
	// Origin is nil unless a service has the jar.
	Origin *Origin `json:"origin,omitzero"`
	// Denied is when each service last said that it does not.
	Denied map[Service]time.Time `json:"denied,omitzero"`
}

// Due reports whether s should be asked about the jar, if what it said before since is too old.
func (m Match) Due(s Service, since time.Time) bool {
	return m.Origin == nil && !m.Denied[s].After(since)
}

// With returns m after a service has said something of the jar.
func (m Match) With(s Service, said Match, now time.Time) Match {
	if said.Origin == nil {
		said.Denied = map[Service]time.Time{}
		maps.Copy(said.Denied, m.Denied)
		said.Denied[s] = now.UTC()
	}
	return said
}

// DeniedAt returns the time since which every service has denied the jar, or zero if one has not.
func (m Match) DeniedAt() time.Time {
	times := make([]time.Time, 0, len(Services()))
	for _, s := range Services() {
		times = append(times, m.Denied[s])
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// A Wish names a jar to stage.
type Wish struct {
	Project ProjectID `json:"project_id" jsonschema:"a project_id from list_updates, or a service and the slug in the project's web address, as in modrinth:luckperms or hangar:ViaVersion; never a URL"`
	Version string    `json:"version_id,omitzero" jsonschema:"a version_id from list_updates, not a version number; if absent, the newest stable version for this server"`
	Plugin  plugin.ID `json:"plugin_id,omitzero" jsonschema:"the plugin that the jar must be, which is checked against the scope before any download; leave it out for a dependency whose name you do not know"`
}

// Validate returns nil if w holds nothing but IDs.
func (w Wish) Validate() error {
	switch {
	case !w.Project.Valid():
		return fault.New(fault.InvalidRequest, "%q is not the ID of a project", inert.Clip(string(w.Project), 80)).
			WithHint("give modrinth: or hangar: and the project's ID or slug, as in modrinth:luckperms; a URL is never taken")
	case w.Version != "" && !versionID[w.Project.Service()].MatchString(w.Version):
		return fault.New(fault.InvalidRequest, "%q is not the ID of a version on %s", inert.Clip(w.Version, 80), w.Project.Service().Title()).
			WithHint("give the ID from the list of updates, not the version's number, or none for the newest stable version")
	case w.Plugin != "" && !w.Plugin.Valid():
		return fault.New(fault.InvalidRequest, "%q is not a plugin's name in lower case", inert.Clip(string(w.Plugin), 80))
	}
	return nil
}

// versionID matches only what fits in 64 bits. A service refuses more as a bad
// request, which would pass for an outage.
var versionID = map[Service]*regexp.Regexp{
	Modrinth: regexp.MustCompile(`^[A-Za-z0-9]{1,10}$`),
	Hangar:   regexp.MustCompile(`^[0-9]{1,18}$`),
}

// Outage reports whether err says that a service is not to be had for now, rather
// than something about one project.
func Outage(err error) bool {
	return err != nil && slices.Contains([]fault.Code{fault.PreconditionUnavailable, fault.RateLimited}, fault.From(err).Code)
}
