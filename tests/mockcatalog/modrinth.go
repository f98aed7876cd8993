package mockcatalog

import (
	"cmp"
	"crypto/sha512"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
)

func sum512(content []byte) string { return fmt.Sprintf("%x", sha512.Sum512(content)) }

func (v Version) loaders() []string {
	if v.Loaders == nil {
		return []string{"paper"}
	}
	return v.Loaders
}

// listed returns a parameter that is a list in JSON.
func listed(r *http.Request, name string) (words []string) {
	_ = json.Unmarshal([]byte(r.FormValue(name)), &words) // Modrinth, too, ignores what is none
	return words
}

func passes(filter, values []string) bool {
	return filter == nil || slices.ContainsFunc(values, func(v string) bool { return slices.Contains(filter, v) })
}

func (s *Services) modrinth(w http.ResponseWriter, r *http.Request) {
	left := s.left(ModrinthAPI, 300, time.Minute)
	w.Header().Set("X-Ratelimit-Limit", "300")
	w.Header().Set("X-Ratelimit-Remaining", strconv.Itoa(max(left, 0)))
	w.Header().Set("X-Ratelimit-Reset", "60")
	if left < 0 {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	project := func(key string) (any, bool) {
		p, found := s.project(false, key)
		return object{"id": p.ID, "slug": p.Slug, "title": p.Slug, "project_type": "mod", "status": "approved"}, found
	}
	version := func(id string) (any, bool) {
		p, v, found := s.find(false, func(_ Project, v Version) bool { return v.ID == id })
		return s.modrinthVersion(p, v), found
	}
	several := func(one func(string) (any, bool)) func(*http.Request) (any, bool) {
		return func(r *http.Request) (any, bool) {
			var all []any
			for _, id := range listed(r, "ids") {
				if answer, found := one(id); found {
					all = append(all, answer)
				}
			}
			return all, true
		}
	}
	route(w, r, map[string]func(*http.Request) (any, bool){
		"GET /v2/project/{key}": func(r *http.Request) (any, bool) { return project(r.PathValue("key")) },
		"GET /v2/version/{id}":  func(r *http.Request) (any, bool) { return version(r.PathValue("id")) },
		"GET /v2/projects":      several(project),
		"GET /v2/versions":      several(version),
		"GET /v2/project/{key}/version": func(r *http.Request) (any, bool) {
			p, found := s.project(false, r.PathValue("key"))
			versions, _ := page(r, p, math.MaxInt, func(v Version) bool {
				return passes(listed(r, "loaders"), v.loaders()) && passes(listed(r, "game_versions"), v.Minecraft)
			})
			var all []object
			for _, v := range versions {
				all = append(all, s.modrinthVersion(p, v))
			}
			return all, found
		},
		"POST /v2/version_files": func(r *http.Request) (any, bool) {
			var question struct {
				Hashes    []string `json:"hashes"`
				Algorithm string   `json:"algorithm"`
			}
			err := json.UnmarshalRead(r.Body, &question)
			byHash := object{}
			for _, hash := range question.Hashes {
				is := func(content []byte) bool { return question.Algorithm == "sha512" && sum512(content) == hash }
				if p, v, found := s.find(false, func(_ Project, v Version) bool {
					return is(v.Jar) || slices.ContainsFunc(slices.Collect(maps.Values(v.AddOns)), is)
				}); found {
					byHash[hash] = s.modrinthVersion(p, v)
				}
			}
			return byHash, err == nil && r.Header.Get("Content-Type") == "application/json"
		},
	})
}

func (s *Services) modrinthVersion(p Project, v Version) object {
	var files, dependencies []object
	file := func(name string, content []byte, primary bool) {
		files = append(files, object{
			"hashes": object{"sha512": sum512(content), "sha1": sum512(content)[:40]}, "filename": name, "primary": primary, "size": len(content), "file_type": nil,
			"url": s.offer(fmt.Sprintf("%s/data/%s/versions/%s/%s", ModrinthCDN, p.ID, v.ID, name), content),
		})
	}
	for name, content := range v.AddOns {
		file(name, content, false)
	}
	file(p.Slug+"-"+v.Number+".jar", v.Jar, true)
	dependency := func(kind string, project, version any) {
		dependencies = append(dependencies, object{"project_id": project, "version_id": version, "file_name": nil, "dependency_type": kind})
	}
	dependency("optional", "optional", nil)
	for _, id := range v.Requires {
		dependency("required", id, nil)
	}
	for _, id := range v.Pins {
		dependency("required", nil, id)
	}
	return object{
		"id": v.ID, "project_id": p.ID, "name": p.Slug + " " + v.Number, "version_number": v.Number, "changelog": v.Notes, "changelog_url": nil,
		"date_published": v.Published, "version_type": cmp.Or(v.Channel, "release"), "status": "listed", "downloads": 7, "featured": false,
		"game_versions": v.Minecraft, "loaders": v.loaders(), "files": files, "dependencies": dependencies,
	}
}
