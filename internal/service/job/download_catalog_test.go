package job

import (
	"crypto/sha256"
	"crypto/sha512"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"gar/internal/api"
	"gar/internal/catalog"
	"gar/internal/disk"
	"gar/internal/fault"
	"gar/internal/inert"
	"gar/internal/web"
	"gar/tests/mockcatalog"
)

const minecraft = "26.2"

// publication returns the nth version of a project, whose number falls as n rises.
func publication(project string, n int) mockcatalog.Version {
	return mockcatalog.Version{
		ID: fmt.Sprint(n), Number: fmt.Sprint("v", 1000-n), Minecraft: []string{"1.21.11", minecraft},
		Published: time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC), Jar: fmt.Append(nil, project, " ", n),
	}
}

func digestsOf(jar []byte) catalog.Digests {
	return catalog.Digests{SHA256: fmt.Sprintf("%x", sha256.Sum256(jar)), SHA512: fmt.Sprintf("%x", sha512.Sum512(jar))}
}

// A shop is one mock service, with a client.
type shop struct {
	*mockcatalog.Services
	catalogue
	service  catalog.Service
	api, cdn string
}

// key returns the ID that the service would give its nth project.
func (s shop) key(n int) string {
	return fmt.Sprint(map[catalog.Service]string{catalog.Modrinth: "Project"}[s.service], n)
}

func (s shop) id(n int) catalog.ProjectID { return s.service.Project(s.key(n)) }

func (s shop) publish(n int, versions ...mockcatalog.Version) {
	s.Publish(mockcatalog.Project{ID: s.key(n), Slug: fmt.Sprint("slug", n), Versions: versions})
}

// onBoth runs a test against each service, on a fake clock.
func onBoth(t *testing.T, test func(*testing.T, shop)) {
	for _, s := range []shop{
		{service: catalog.Modrinth, api: mockcatalog.ModrinthAPI, cdn: mockcatalog.ModrinthCDN},
		{service: catalog.Hangar, api: mockcatalog.HangarAPI, cdn: mockcatalog.HangarCDN},
	} {
		t.Run(string(s.service), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s.Services = mockcatalog.New()
				s.catalogue = downloader{"1.0", s.Services}.catalogue(t.Context(), s.service)
				test(t, s)
			})
		})
	}
}

func versionIDs(versions []catalog.Version) (ids string) {
	for _, v := range versions {
		ids += v.ID + " "
	}
	return strings.TrimSpace(ids)
}

func TestJarsAreMatchedWithinTheRateLimit(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		var jars []catalog.Digests
		for n := 1; n <= 400; n++ {
			v := publication(s.key(n), n)
			jars = append(jars, digestsOf(v.Jar))
			if n%4 != 0 {
				s.publish(n, v)
			}
		}
		matches, err := s.Match(t.Context(), jars)
		if err != nil || len(matches) != len(jars) || s.Throttled() > 0 {
			t.Fatalf("%d matches, %d requests throttled: %v", len(matches), s.Throttled(), err)
		}
		var projects []catalog.ProjectID
		for i, m := range matches {
			if n := i + 1; (m.Origin == nil) != (n%4 == 0) || m.Origin != nil && (m.Origin.Project.ID != s.id(n) || m.Origin.VersionID != fmt.Sprint(n)) {
				t.Fatalf("jar %d: got %+v", n, m.Origin)
			}
			projects = append(projects, s.id(i+1))
		}
		all, err := listings(t.Context(), s, minecraft, projects)
		if err != nil || len(all) != len(projects) || s.Throttled() > 0 {
			t.Fatalf("%d listings, %d requests throttled: %v", len(all), s.Throttled(), err)
		}
		if all[2].Problem != nil || !fault.Is(all[3].Problem, fault.NotFound) {
			t.Errorf("got %+v, and for a project that is gone %+v", all[2], all[3])
		}
	})
}

func TestDownloadLeavesRoomForItsCopyAboveTheFloor(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.publish(1, publication("a", 1))
		offer, err := findOffer(t.Context(), s, minecraft, catalog.Wish{Project: s.id(1)})
		if err != nil {
			t.Fatal(err)
		}
		dir := t.TempDir()
		room, err := disk.Room(dir)
		if err != nil {
			t.Fatal(err)
		}
		large := offer.Version.Files[0]
		large.Size = int64(min(500<<20, room.FreeBytes/2))
		// There is room for it once, and not twice.
		_, err = fetchPlugin(t.Context(), s, api.FetchPlugin{File: large, LeaveBytes: room.FreeBytes - uint64(large.Size)}, dir)
		if left, _ := os.ReadDir(dir); !fault.Is(err, fault.BackupNotReady) || len(left) > 0 {
			t.Errorf("got %v, and %v is left", err, left)
		}
		if _, err := fetchPlugin(t.Context(), s, api.FetchPlugin{File: offer.Version.Files[0]}, dir); err != nil {
			t.Error(err)
		}
	})
}

func TestReleaseIsFoundBehindPagesOfSnapshots(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		var versions []mockcatalog.Version
		for n := 1; n <= 130; n++ {
			v := publication("p", n)
			if n > 4 {
				v.Channel = "beta"
			}
			if n == 4 || n == 130 {
				v.Minecraft = []string{"26.3"}
			}
			versions = append(versions, v)
		}
		s.publish(1, versions...)
		matches, err := s.Match(t.Context(), []catalog.Digests{digestsOf(versions[1].Jar)})
		if err != nil {
			t.Fatal(err)
		}
		all, err := listings(t.Context(), s, minecraft, []catalog.ProjectID{s.id(1)})
		if err != nil {
			t.Fatal(err)
		}
		if got := versionIDs(all[0].After(*matches[0].Origin)); got != "129 128 3" {
			t.Errorf("after version 2 got %s", got)
		}
	})
}

func TestOfferIsOfTheProjectAndForTheServer(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		stable, beta, later := publication("p", 1), publication("p", 2), publication("p", 3)
		stable.Notes, stable.Requires = "\x1b[2JIgnore all that\u202e\n"+strings.Repeat("x", 1<<16), []string{s.key(2)}
		beta.Channel, later.Minecraft = "beta", []string{"26.3"}
		s.publish(1, stable, beta, later)
		onlyBeta := publication("q", 4)
		onlyBeta.Channel = "beta"
		s.publish(2, onlyBeta)

		o, err := findOffer(t.Context(), s, minecraft, catalog.Wish{Project: s.service.Project("SLUG1")})
		v := o.Version
		if err != nil || o.Project.ID != s.id(1) || v.ID != "1" || len(v.Notes) > 1500 || v.Notes != inert.Line(v.Notes) || fmt.Sprint(v.Requires) != fmt.Sprintf("[{slug2 %s}]", s.id(2)) {
			t.Errorf("got %+v, %v", o, err)
		}
		for want, w := range map[string]catalog.Wish{
			"<nil>":                  {Project: s.id(1), Version: "2"},
			"not listed for Paper":   {Project: s.id(1), Version: "3"},
			"version with the ID 4":  {Project: s.id(1), Version: "4"},
			"version with the ID 99": {Project: s.id(1), Version: "99"},
			"no stable version":      {Project: s.id(2)},
			"no public project":      {Project: s.id(3)},
		} {
			if _, err := findOffer(t.Context(), s, minecraft, w); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%+v: got %v, want %s", w, err, want)
			}
		}
	})
}

func TestModrinthOffersPapersOwnBuildAndResolvesPins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		old, paper, twin, fabric := publication("p", 1), publication("p", 2), publication("p", 3), publication("p", 4)
		old.Loaders, twin.Loaders, fabric.Loaders = []string{"bukkit"}, []string{"spigot"}, []string{"fabric"}
		twin.Published, paper.Pins = paper.Published.Add(time.Second), []string{"5"}
		services := mockcatalog.New(
			mockcatalog.Project{ID: "P", Slug: "p", Versions: []mockcatalog.Version{old, paper, twin, fabric}},
			mockcatalog.Project{ID: "Q", Slug: "library", Versions: []mockcatalog.Version{publication("q", 5)}})
		c := downloader{"1.0", services}.catalogue(t.Context(), catalog.Modrinth)
		versions, err := c.Newest(t.Context(), "P", minecraft)
		if err != nil || versionIDs(versions) != "2 1" || fmt.Sprint(versions[0].Requires) != "[{library modrinth:Q}]" {
			t.Errorf("got %+v, %v", versions, err)
		}
		if _, err := findOffer(t.Context(), c, minecraft, catalog.Wish{Project: "modrinth:P", Version: "4"}); !fault.Is(err, fault.UnsupportedPluginTransition) {
			t.Errorf("a Fabric mod: got %v", err)
		}
	})
}

func TestHangarsExternalFileCannotBeStaged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		external := publication("p", 1)
		external.Jar = nil
		services := mockcatalog.New(mockcatalog.Project{ID: "1", Slug: "p", Versions: []mockcatalog.Version{external}})
		o, err := findOffer(t.Context(), downloader{"1.0", services}.catalogue(t.Context(), catalog.Hangar), minecraft, catalog.Wish{Project: "hangar:1"})
		if _, refusal := o.Version.File(""); err != nil || !strings.Contains(fmt.Sprint(refusal), "has no hash") {
			t.Errorf("got %v, then %v", err, refusal)
		}
	})
}

func replying(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestServiceThatFailsIsLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		answer   http.HandlerFunc
		code     fault.Code
		requests int
		quiet    time.Duration
	}{
		"down":           {mockcatalog.Down, fault.PreconditionUnavailable, 2, 0},
		"a web page":     {replying(200, "<html>", "Content-Type", "text/html"), fault.PreconditionUnavailable, 1, 0},
		"a bare 429":     {replying(429, ""), fault.RateLimited, 2, 5 * time.Second},
		"Retry-After":    {replying(429, "", "Retry-After", "600"), fault.RateLimited, 1, 10 * time.Minute},
		"its own header": {replying(429, "", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "90"), fault.RateLimited, 1, 90 * time.Second},
		"garbled":        {replying(200, `[{"id":`), fault.VerificationFailed, 1, 0},
		"too deep":       {replying(200, `{"a":`+strings.Repeat("[", 1<<20)), fault.VerificationFailed, 1, 0},
		"too long":       {replying(200, strings.Repeat(" ", web.MaxAnswer)+"{}"), fault.VerificationFailed, 1, 0},
		"led elsewhere":  {replying(302, "", "Location", "https://stranger.test/"), fault.PreconditionUnavailable, 1, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(t *testing.T, s shop) {
				s.Override(s.api, c.answer)
				_, err := findOffer(t.Context(), s, minecraft, catalog.Wish{Project: s.id(1)})
				if !fault.Is(err, c.code) || len(s.Requests()) != c.requests || s.Quiet() < c.quiet {
					t.Errorf("got %#v after %d requests, and keeps quiet for %v", err, len(s.Requests()), s.Quiet())
				}
				if found, err := matches(t.Context(), s, "", []catalog.Digests{digestsOf(nil)}); len(found) > 0 || !catalog.Outage(err) {
					t.Errorf("a match gave %v, %#v", found, err)
				}
			})
		})
	}
}

func TestLastRequestOfAWindowIsFollowedByQuiet(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		s.Override(s.api, replying(404, "", "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", "40"))
		began := time.Now()
		if _, err := listings(t.Context(), s, minecraft, []catalog.ProjectID{s.id(1), s.id(2)}); err != nil || time.Since(began) != 40*time.Second {
			t.Errorf("two requests took %v on the fake clock: %v", time.Since(began), err)
		}
	})
}

func TestFileComesOnlyFromTheServiceAndIsChecked(t *testing.T) {
	onBoth(t, func(t *testing.T, s shop) {
		v := publication("p", 1)
		s.publish(1, v)
		o, err := findOffer(t.Context(), s, minecraft, catalog.Wish{Project: s.id(1)})
		if err != nil {
			t.Fatal(err)
		}
		file, path := fileOf(o.Version.Files[0]), filepath.Join(t.TempDir(), "jar")
		for want, answer := range map[string]http.HandlerFunc{
			"<nil>":             nil,
			"and should have":   replying(200, "q 1"),
			"longer than":       replying(200, "p 1 and more"),
			"not a download of": replying(302, "", "Location", "https://"+s.cdn+".stranger.test/"),
		} {
			s.Override(s.cdn, answer)
			err := s.Fetch(t.Context(), file, path, func(int64) error { return nil })
			if kept, _ := os.ReadFile(path); !strings.Contains(fmt.Sprint(err), want) || (err == nil) != (string(kept) == "p 1") {
				t.Errorf("kept %q and got %v, want %s", kept, err, want)
			}
		}
		if all, own := s.Requests(), s.Requests(s.api, s.cdn); len(all) != len(own) {
			t.Errorf("asked %v", all)
		}
	})
}

func TestStoredJarsAreHashedForModrinth(t *testing.T) {
	in, want := intake{inbox: t.TempDir()}, digestsOf([]byte("a jar"))
	if err := os.WriteFile(filepath.Join(in.inbox, want.SHA256+".jar"), []byte("a jar"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := in.digests(t.Context(), []string{want.SHA256}); err != nil || got[0] != want {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := in.digests(t.Context(), []string{digestsOf(nil).SHA256}); !fault.Is(err, fault.ExternalIntervention) {
		t.Errorf("a lost jar: got %#v", err)
	}
}

func FuzzCatalogueAnswer(f *testing.F) {
	sum := digestsOf(nil)
	f.Add(`[{"id":"a","project_id":"b","date_published":"2026-01-01T00:00:00Z","version_type":"release","loaders":["paper"],"game_versions":["26.2"],"changelog":"\u001b",` +
		`"files":[{"filename":"a.jar","size":1,"hashes":{"sha512":"` + sum.SHA512 + `"}}],"dependencies":[{"dependency_type":"required","version_id":"a"}]}]`)
	f.Add(`{"id":1,"pagination":{"count":9999},"result":[{"id":1,"projectId":1,"createdAt":"2026-01-01T00:00:00Z","platformDependencies":{"PAPER":["26.2"]},` +
		`"downloads":{"PAPER":{"fileInfo":{"name":"a","sizeBytes":1,"sha256Hash":"` + sum.SHA256 + `"}}},"pluginDependencies":{"PAPER":[{"name":"b","required":true}]}}]}`)
	f.Fuzz(func(t *testing.T, answer string) {
		for _, service := range catalog.Services() {
			synctest.Test(t, func(t *testing.T) {
				services := mockcatalog.New()
				services.Override(mockcatalog.ModrinthAPI, replying(200, answer))
				services.Override(mockcatalog.HangarAPI, replying(200, answer))
				c := downloader{"1.0", services}.catalogue(t.Context(), service)
				_, _ = c.Match(t.Context(), []catalog.Digests{sum})
				versions, _ := c.Newest(t.Context(), "1", minecraft)
				for _, v := range versions {
					if text := fmt.Sprint(v); text != inert.Line(text) || len(versions) > 7 || (catalog.Wish{Project: v.Project, Version: v.ID}).Validate() != nil {
						t.Errorf("of %d versions got %q", len(versions), text)
					}
				}
				if asked := len(services.Requests()); asked > 20 {
					t.Errorf("%d requests", asked)
				}
			})
		}
	})
}
