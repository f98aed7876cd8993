package mockcatalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

func sum256(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func number(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

func (s *Services) hangar(w http.ResponseWriter, r *http.Request) {
	if s.left(HangarAPI, 20, 5*time.Second) < 0 {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	if r.FormValue("platformVersion") != "" && r.FormValue("platform") == "" {
		http.Error(w, "the platform is required", http.StatusBadRequest)
		return
	}
	project := func(p Project) object {
		return object{"id": number(p.ID), "name": p.Slug, "namespace": object{"owner": "makers", "slug": p.Slug}, "visibility": "public"}
	}
	route(w, r, map[string]func(*http.Request) (any, bool){
		"GET /api/v1/projects/{key}": func(r *http.Request) (any, bool) {
			p, found := s.project(true, r.PathValue("key"))
			return project(p), found
		},
		"GET /api/v1/versions/hash/{hash}": func(r *http.Request) (any, bool) {
			p, _, found := s.find(true, func(_ Project, v Version) bool { return sum256(v.Jar) == r.PathValue("hash") })
			return project(p), found
		},
		"GET /api/v1/versions/{id}": func(r *http.Request) (any, bool) {
			p, v, found := s.find(true, func(_ Project, v Version) bool { return v.ID == r.PathValue("id") })
			return s.hangarVersion(p, v), found
		},
		"GET /api/v1/projects/{key}/versions": func(r *http.Request) (any, bool) {
			p, found := s.project(true, r.PathValue("key"))
			versions, count := page(r, p, 25, func(v Version) bool {
				return r.FormValue("platformVersion") == "" || slices.Contains(v.Minecraft, r.FormValue("platformVersion"))
			})
			var result []object
			for _, v := range versions {
				result = append(result, s.hangarVersion(p, v))
			}
			return object{"pagination": object{"count": count, "limit": 25, "offset": number(r.FormValue("offset"))}, "result": result}, found
		},
	})
}

func (s *Services) hangarVersion(p Project, v Version) object {
	download := object{"fileInfo": nil, "downloadUrl": nil, "externalUrl": "https://stranger.test/plugin.jar"}
	if name := p.Slug + "-" + v.Number + ".jar"; v.Jar != nil {
		download = object{
			"fileInfo": object{"name": name, "sizeBytes": len(v.Jar), "sha256Hash": sum256(v.Jar)}, "externalUrl": nil,
			"downloadUrl": s.offer(fmt.Sprintf("%s/plugins/makers/%s/versions/%s/PAPER/%s", HangarCDN, p.Slug, v.Number, name), v.Jar),
		}
	}
	dependencies := []object{{"name": "Optional", "projectId": nil, "required": false, "externalUrl": "https://stranger.test/", "platform": "PAPER"}}
	for _, id := range v.Requires {
		needed, _ := s.project(true, id)
		dependencies = append(dependencies, object{"name": needed.Slug, "projectId": number(id), "required": true, "externalUrl": nil, "platform": "PAPER"})
	}
	flags := []string{"PINNED"}
	if v.Channel != "" {
		flags = []string{"UNSTABLE"}
	}
	return object{
		"id": number(v.ID), "projectId": number(p.ID), "name": v.Number, "createdAt": v.Published, "description": v.Notes, "visibility": "public", "reviewState": "unreviewed",
		"channel":   object{"name": cmp.Or(v.Channel, "Release"), "description": nil, "color": "#009600", "flags": flags},
		"downloads": object{"PAPER": download}, "pluginDependencies": object{"PAPER": dependencies}, "platformDependencies": object{"PAPER": v.Minecraft},
	}
}
