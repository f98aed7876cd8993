package modrinth

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"gar/internal/catalog"
)

// loaders are the servers whose plugins Paper runs.
var loaders = []string{"paper", "spigot", "bukkit"}

type project struct {
	ID    string `json:"id"`
	Slug  string `json:"slug"`
	Title string `json:"title"`
}

func (p project) id() string { return p.ID }

func (p project) convert() catalog.Project {
	return catalog.NewProject(catalog.Modrinth.Project(p.ID), p.Title, "https://modrinth.com/plugin/"+url.PathEscape(p.Slug))
}

type version struct {
	ID           string       `json:"id"`
	Project      string       `json:"project_id"`
	Number       string       `json:"version_number"`
	Type         string       `json:"version_type"`
	Published    time.Time    `json:"date_published"`
	Changelog    string       `json:"changelog"`
	Loaders      []string     `json:"loaders"`
	GameVersions []string     `json:"game_versions"`
	Dependencies []dependency `json:"dependencies"`
	Files        []struct {
		Name    string `json:"filename"`
		URL     string `json:"url"`
		Size    int64  `json:"size"`
		Primary bool   `json:"primary"`
		// Type is set for what only accompanies a plugin, such as its sources.
		Type   string `json:"file_type"`
		Hashes struct {
			SHA512 string `json:"sha512"`
		} `json:"hashes"`
	} `json:"files"`
}

type dependency struct {
	Project string `json:"project_id"`
	Version string `json:"version_id"`
	File    string `json:"file_name"`
	Type    string `json:"dependency_type"`
}

func (v version) id() string { return v.ID }

func (v version) required() []dependency {
	return slices.DeleteFunc(slices.Clone(v.Dependencies), func(d dependency) bool { return d.Type != "required" })
}

// convert gives a dependency for each required one, in order, but not yet its project.
func (v version) convert() (catalog.Version, bool) {
	out := catalog.Version{
		Project: catalog.Modrinth.Project(v.Project), ID: v.ID, Number: v.Number,
		Channel: v.Type, Stable: v.Type == "release", Published: v.Published, Notes: v.Changelog,
	}
	if slices.ContainsFunc(v.Loaders, func(loader string) bool { return slices.Contains(loaders, loader) }) {
		out.Minecraft = v.GameVersions
	}
	for _, f := range v.Files {
		file := catalog.File{Digests: catalog.Digests{SHA512: f.Hashes.SHA512}, Name: f.Name, URL: f.URL, Size: f.Size}
		switch {
		case !strings.HasSuffix(strings.ToLower(f.Name), ".jar"):
		case f.Primary:
			out.Files = slices.Insert(out.Files, 0, file)
		case f.Type == "" || f.Type == "unknown":
			out.Files = append(out.Files, file)
		}
	}
	for _, d := range v.required() {
		out.Requires = append(out.Requires, catalog.Dependency{Name: d.File})
	}
	return out.Clean()
}

// yieldsTo reports whether other is the same release as v, built for Paper itself.
// Many projects publish a version for each loader, moments apart.
func (v version) yieldsTo(other version) bool {
	return !slices.Contains(v.Loaders, "paper") && slices.Contains(other.Loaders, "paper") &&
		v.Type == other.Type && v.Published.Sub(other.Published).Abs() < 10*time.Minute
}
