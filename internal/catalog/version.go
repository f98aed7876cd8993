package catalog

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"gar/internal/fault"
	"gar/internal/inert"
)

// Bounds on what is kept of a service's answer.
const (
	maxName         = 64
	maxNotes        = 1500
	maxFiles        = 16
	maxDependencies = 16
	// MaxScanned is how many of a project's versions are searched, from the newest.
	MaxScanned = 200
	// maxPages holds those, unless a service gives shorter pages than it should.
	maxPages = 8
	// keptStable and keptUnstable are how many versions a listing holds.
	keptStable, keptUnstable = 5, 2
)

// A Version is one publication of a project.
type Version struct {
	Project   ProjectID `json:"project_id"`
	ID        string    `json:"version_id"`
	Number    string    `json:"version"`
	Channel   string    `json:"channel"`
	Stable    bool      `json:"stable"`
	Published time.Time `json:"published_at"`
	Notes     string    `json:"notes"`
	// Minecraft lists the versions under which its makers say that Paper runs it.
	Minecraft []string `json:"minecraft"`
	// Files are the jars that the service itself holds, the main one first.
	Files    []File       `json:"files"`
	Requires []Dependency `json:"requires"`
}

// A File is a jar of a version. A service gives just one of its digests.
type File struct {
	Digests
	Name string `json:"name"`
	URL  string `json:"url"`
	Size int64  `json:"size"`
}

// Is reports whether f is the jar that has these digests.
func (f File) Is(d Digests) bool {
	return f.SHA256 != "" && f.SHA256 == d.SHA256 || f.SHA512 != "" && f.SHA512 == d.SHA512
}

// A Dependency is a project that a version's makers say it needs.
type Dependency struct {
	Name string `json:"name"`
	// Project is empty if it is not in the catalogue.
	Project ProjectID `json:"project_id,omitzero"`
}

var digests = regexp.MustCompile(`^([0-9a-f]{64}:|:[0-9a-f]{128})$`)

// Clean returns v with its text inert, its lists bounded, and only the files that
// can be checked. It reports whether v has what a version cannot do without.
func (v Version) Clean() (Version, bool) {
	v.Number, v.Channel, v.Notes = inert.Clip(v.Number, maxName), inert.Clip(v.Channel, maxName), inert.Clip(v.Notes, maxNotes)
	v.Published = v.Published.UTC()
	v.Minecraft = slices.DeleteFunc(slices.Clone(v.Minecraft), func(version string) bool { return !key.MatchString(version) })
	v.Minecraft = v.Minecraft[max(len(v.Minecraft)-MaxScanned, 0):]
	files, requires := v.Files, v.Requires
	v.Files, v.Requires = nil, nil
	for _, f := range files {
		if len(v.Files) < maxFiles && f.Size > 0 && len(f.URL) < 2048 && f.URL == inert.Line(f.URL) && digests.MatchString(f.SHA256+":"+f.SHA512) {
			f.Name = inert.Clip(f.Name, 2*maxName)
			v.Files = append(v.Files, f)
		}
	}
	for _, d := range requires[:min(len(requires), maxDependencies)] {
		if d.Name = inert.Clip(d.Name, maxName); !d.Project.Valid() {
			d.Project = ""
		}
		v.Requires = append(v.Requires, d)
	}
	return v, v.Project.Valid() && versionID[v.Project.Service()].MatchString(v.ID) && !v.Published.IsZero()
}

// Suits reports whether its makers say that v runs on Paper for a version of Minecraft.
func (v Version) Suits(minecraft string) bool { return slices.Contains(v.Minecraft, minecraft) }

// File returns the jar of v that succeeds one of the given name, which may be
// empty. A version can hold add-ons beside its main jar.
func (v Version) File(earlier string) (File, error) {
	if len(v.Files) == 0 {
		return File{}, fault.New(fault.UnsupportedPluginTransition, "%s holds no jar of version %q: a file on another site has no hash to check, so it cannot be staged", v.Project.Service().Title(), v.Number).
			WithHint("the owner can fetch it from the project's page, put it in the inbox, and run: garctl artifact add FILE")
	}
	return v.Files[max(slices.IndexFunc(v.Files, func(f File) bool { return stem(f.Name) == stem(earlier) }), 0)], nil
}

var versionInName = regexp.MustCompile(`[0-9]+(\.[0-9]+)+|[0-9]{2,}|snapshot|[^a-z0-9]`)

// stem returns what stays of a file's name from one version to the next.
func stem(name string) string { return versionInName.ReplaceAllString(strings.ToLower(name), "") }

// A Pager returns a page of a project's versions, newest first, and the offset of
// the next page, which is zero after the last.
type Pager func(offset int) (versions []Version, next int, err error)

// Scan reads pages until one holds a version that is wanted, or MaxScanned have
// been read. It returns them all, newest first.
func (page Pager) Scan(wanted func(Version) bool) (all []Version, _ error) {
	for offset, pages := 0, 0; offset < MaxScanned && pages < maxPages; pages++ {
		versions, next, err := page(offset)
		if err != nil {
			return nil, err
		}
		for _, v := range versions {
			// A version that is published meanwhile pushes another onto the next page too.
			if !slices.ContainsFunc(all, func(seen Version) bool { return seen.ID == v.ID }) && len(all) < MaxScanned {
				all = append(all, v)
			}
		}
		if next <= offset || slices.ContainsFunc(versions, wanted) {
			break
		}
		offset = next
	}
	slices.SortStableFunc(all, func(a, b Version) int { return b.Published.Compare(a.Published) })
	return all, nil
}

// Newest returns the few versions worth offering for a version of Minecraft: the
// newest stable ones, and the newest of the others that no stable one has overtaken.
func (page Pager) Newest(minecraft string) (kept []Version, _ error) {
	all, err := page.Scan(func(v Version) bool { return v.Stable && v.Suits(minecraft) })
	stable := 0
	for _, v := range all {
		switch {
		case !v.Suits(minecraft):
		case v.Stable && stable < keptStable:
			kept, stable = append(kept, v), stable+1
		case stable == 0 && len(kept) < keptUnstable:
			kept = append(kept, v)
		}
	}
	return kept, err
}

// A Listing is what a project offers for one version of Minecraft.
type Listing struct {
	Project ProjectID `json:"project_id"`
	// Versions are newest first.
	Versions []Version `json:"versions"`
	// Problem is why there are none, if the service works but not for this project.
	Problem *fault.Error `json:"problem,omitzero"`
}

// After returns the versions that were published after o. Version numbers follow
// no common scheme, so they play no part.
func (l Listing) After(o Origin) []Version {
	return slices.DeleteFunc(slices.Clone(l.Versions), func(v Version) bool {
		return v.ID == o.VersionID || !v.Published.After(o.Published)
	})
}

// NewestStable returns the version that is meant when none is named.
func NewestStable(p Project, versions []Version, minecraft string) (Version, error) {
	if i := slices.IndexFunc(versions, func(v Version) bool { return v.Stable }); i >= 0 {
		return versions[i], nil
	}
	err := fault.New(fault.NotFound, "%s has no stable version for Paper on Minecraft %s", p.ID, minecraft)
	if len(versions) > 0 {
		return Version{}, err.WithHint("its newest is in the channel %q, and has the version ID %s", versions[0].Channel, versions[0].ID)
	}
	return Version{}, err.WithHint("the other catalogue may have one; or the owner can add a jar with: garctl artifact add FILE")
}
