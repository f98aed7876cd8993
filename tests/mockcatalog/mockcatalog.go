// Package mockcatalog answers as Modrinth and Hangar do, by their source code: with
// their filters, pages and rate limits, and with members that GAR does not read.
package mockcatalog

import (
	"bytes"
	"cmp"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// The hosts.
const (
	ModrinthAPI = "api.modrinth.com"
	ModrinthCDN = "cdn.modrinth.com"
	HangarAPI   = "hangar.papermc.io"
	HangarCDN   = "hangarcdn.papermc.io"
)

// A Project is on Hangar if its ID is a number, and otherwise on Modrinth.
type Project struct {
	ID, Slug string
	Versions []Version
}

func (p Project) onHangar() bool {
	_, err := strconv.Atoi(p.ID)
	return err == nil
}

// A Version has a number as its ID on Hangar.
type Version struct {
	ID, Number, Notes string
	// Channel is release if it is empty.
	Channel   string
	Published time.Time
	Minecraft []string
	// Loaders are Modrinth's, and just paper if there are none.
	Loaders []string
	// Jar is nil for a file on another site. AddOns are Modrinth's further files, by name.
	Jar    []byte
	AddOns map[string][]byte
	// Requires and Pins are the IDs of the projects, and of Modrinth's versions, that it needs.
	Requires, Pins []string
}

// Services are both catalogues, with the hosts of their files.
type Services struct {
	mu        sync.Mutex
	projects  []Project
	files     map[string][]byte
	overrides map[string]http.HandlerFunc
	requests  []request
	throttled int
}

type request struct {
	host, line string
	at         time.Time
}

// New returns services that have some projects.
func New(projects ...Project) *Services {
	return &Services{projects: projects, files: map[string][]byte{}, overrides: map[string]http.HandlerFunc{}}
}

// Publish adds projects, each in the place of any that has its ID.
func (s *Services) Publish(projects ...Project) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range projects {
		s.projects = append(slices.DeleteFunc(s.projects, func(old Project) bool { return old.ID == p.ID }), p)
	}
}

// Override has a handler answer in the place of a host, until that is overridden with nil.
func (s *Services) Override(host string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.overrides[host] = handler
}

// Down answers as a service does that is down.
func Down(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "no healthy upstream", http.StatusServiceUnavailable)
}

// Requests returns the method and URL of each request to some hosts, or to any.
func (s *Services) Requests(hosts ...string) (lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		if len(hosts) == 0 || slices.Contains(hosts, r.host) {
			lines = append(lines, r.line)
		}
	}
	return lines
}

// Throttled returns how many requests were over a rate limit.
func (s *Services) Throttled() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.throttled
}

// RoundTrip answers in the place of the network.
func (s *Services) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	r = r.Clone(r.Context())
	r.Host = r.URL.Host
	s.ServeHTTP(w, r)
	return w.Result(), nil
}

func (s *Services) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, request{r.Host, r.Method + " " + r.Host + r.URL.RequestURI(), time.Now()})
	if override := s.overrides[r.Host]; override != nil {
		s.mu.Unlock()
		override(w, r)
		return
	}
	defer s.mu.Unlock()
	switch file := s.files[r.Host+r.URL.Path]; {
	case r.Host == ModrinthAPI:
		s.modrinth(w, r)
	case r.Host == HangarAPI:
		s.hangar(w, r)
	case file != nil:
		w.Header().Set("Content-Type", "application/java-archive")
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file))
	default:
		http.NotFound(w, r)
	}
}

// left returns how many more requests a host allows, which is negative if this one is too many.
func (s *Services) left(host string, limit int, window time.Duration) int {
	for _, r := range s.requests {
		if r.host == host && time.Since(r.at) < window {
			limit--
		}
	}
	if limit < 0 {
		s.throttled++
	}
	return limit
}

// offer returns the URL at which a file is served from now on.
func (s *Services) offer(address string, content []byte) string {
	s.files[address] = content
	return "https://" + address
}

type object = map[string]any

// find returns the first version that is wanted, with its project.
func (s *Services) find(onHangar bool, wanted func(Project, Version) bool) (Project, Version, bool) {
	for _, p := range s.projects {
		for _, v := range p.Versions {
			if p.onHangar() == onHangar && wanted(p, v) {
				return p, v, true
			}
		}
	}
	return Project{}, Version{}, false
}

func (s *Services) project(onHangar bool, key string) (Project, bool) {
	p, _, found := s.find(onHangar, func(p Project, _ Version) bool { return p.ID == key || strings.EqualFold(p.Slug, key) })
	return p, found
}

// page returns a request's page of the versions that are wanted, newest first, and how many those are.
func page(r *http.Request, p Project, maxLimit int, wanted func(Version) bool) ([]Version, int) {
	all := slices.DeleteFunc(slices.Clone(p.Versions), func(v Version) bool { return !wanted(v) })
	slices.SortFunc(all, func(a, b Version) int { return b.Published.Compare(a.Published) })
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	limit, _ := strconv.Atoi(r.FormValue("limit"))
	rest := all[min(offset, len(all)):]
	return rest[:min(len(rest), cmp.Or(limit, maxLimit), maxLimit)], len(all)
}

// route serves r with the answers for each pattern. One that is not found is a 404.
func route(w http.ResponseWriter, r *http.Request, answers map[string]func(*http.Request) (any, bool)) {
	mux := http.NewServeMux()
	for pattern, answer := range answers {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, found := answer(r)
			w.Header().Set("Content-Type", "application/json")
			if !found {
				w.WriteHeader(http.StatusNotFound)
				return
			}
			_ = json.MarshalWrite(w, body)
		})
	}
	mux.ServeHTTP(w, r)
}
