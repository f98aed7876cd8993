package hangar

import (
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"

	"gar/internal/catalog"
)

func projectID(id int64) catalog.ProjectID {
	if id <= 0 {
		return ""
	}
	return catalog.Hangar.Project(strconv.FormatInt(id, 10))
}

type project struct {
	ID        int64  `json:"id"`
	Name      string `json:"name"`
	Namespace struct {
		Owner string `json:"owner"`
		Slug  string `json:"slug"`
	} `json:"namespace"`
}

func (p project) convert() catalog.Project {
	return catalog.NewProject(projectID(p.ID), p.Name, home+"/"+url.PathEscape(p.Namespace.Owner)+"/"+url.PathEscape(p.Namespace.Slug))
}

// forPaper is the part of a map by platform that matters here.
type forPaper[T any] struct {
	Paper T `json:"PAPER"`
}

type version struct {
	ID          int64     `json:"id"`
	Project     int64     `json:"projectId"`
	Name        string    `json:"name"`
	CreatedAt   time.Time `json:"createdAt"`
	Description string    `json:"description"`
	Channel     struct {
		Name  string   `json:"name"`
		Flags []string `json:"flags"`
	} `json:"channel"`
	// Downloads has neither of these members for a file on another site.
	Downloads forPaper[struct {
		URL  string `json:"downloadUrl"`
		Info struct {
			Name   string `json:"name"`
			Size   int64  `json:"sizeBytes"`
			SHA256 string `json:"sha256Hash"`
		} `json:"fileInfo"`
	}] `json:"downloads"`
	Dependencies forPaper[[]struct {
		Name     string `json:"name"`
		Project  int64  `json:"projectId"`
		Required bool   `json:"required"`
	}] `json:"pluginDependencies"`
	Minecraft forPaper[[]string] `json:"platformDependencies"`
}

// unstable matches a channel that is so by its name. Makers name their own
// channels, and need not flag them.
var unstable = regexp.MustCompile(`(?i)alpha|beta|snapshot|nightly|experiment|unstable|pre-?(release|view)|\b(dev|test)|\b(pre|rc)\b`)

func (v version) convert() (catalog.Version, bool) {
	file := v.Downloads.Paper
	out := catalog.Version{
		Project: projectID(v.Project), ID: strconv.FormatInt(v.ID, 10), Number: v.Name, Published: v.CreatedAt, Notes: v.Description,
		Channel: v.Channel.Name, Stable: !slices.Contains(v.Channel.Flags, "UNSTABLE") && !unstable.MatchString(v.Channel.Name),
		Minecraft: v.Minecraft.Paper,
		Files:     []catalog.File{{Digests: catalog.Digests{SHA256: file.Info.SHA256}, Name: file.Info.Name, URL: file.URL, Size: file.Info.Size}},
	}
	for _, d := range v.Dependencies.Paper {
		if d.Required {
			out.Requires = append(out.Requires, catalog.Dependency{Name: d.Name, Project: projectID(d.Project)})
		}
	}
	return out.Clean()
}
