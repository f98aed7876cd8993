//go:build container || vm

package tests

import (
	"archive/zip"
	"bytes"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"gar/internal/catalog"
	"gar/internal/demo"
	"gar/internal/lab"
	"gar/internal/tool"
	"gar/tests/mockcatalog"
)

// The projects of mockCatalogs.
const (
	greeterProject  catalog.ProjectID = "modrinth:Greeter1"
	farewellProject catalog.ProjectID = "hangar:31"
)

// mockCatalogs has the appliance reach mocks of Modrinth and Hangar, until its next boot.
//
// Modrinth has greeter: the installed 1.0.0 (ID g100), then the broken 1.0.9 (g109), then
// the good 1.9.0 (g190), neither of which is an artifact yet. Hangar has farewell 1.0.0 (ID
// 310), which is not installed and needs greeter.
func (b *box) mockCatalogs() *mockcatalog.Services {
	b.t.Helper()
	b.mockInternet()
	services := mockcatalog.New(b.greeterOnModrinth(), mockcatalog.Project{ID: farewellProject.Key(), Slug: "Farewell", Versions: []mockcatalog.Version{
		b.published("310", "1.0.0", 1, b.fixture("farewell-1.0.0")),
	}})
	b.serveHTTPS(services, catalogs4, mockcatalog.ModrinthAPI, mockcatalog.ModrinthCDN, mockcatalog.HangarAPI, mockcatalog.HangarCDN)()
	return services
}

func (b *box) greeterOnModrinth(more ...mockcatalog.Version) mockcatalog.Project {
	b.t.Helper()
	return mockcatalog.Project{ID: greeterProject.Key(), Slug: "greeter", Versions: append(more,
		b.published("g100", "1.0.0", 1, b.fixture("greeter-1.0.0")),
		b.published("g109", "1.0.9", 2, b.fixture("greeter-2.0.0", "2.0.0", "1.0.9")),
		b.published("g190", "1.9.0", 3, b.fixture("greeter-1.1.0", "1.1.0", "1.9.0")),
	)}
}

// published returns a stable version for this server, from a day of one month.
func (b *box) published(id, number string, day int, jar []byte) mockcatalog.Version {
	b.t.Helper()
	return mockcatalog.Version{
		ID: id, Number: number, Jar: jar, Notes: "What is new in " + number, Published: time.Date(2026, time.August, day, 12, 0, 0, 0, time.UTC),
		Minecraft: []string{call(b, tool.InspectServerIdentity, tool.None{}).MinecraftVersion},
	}
}

// fixture returns a fixture's jar, with pairs of old and new text replaced in its descriptor.
func (b *box) fixture(name string, edits ...string) []byte {
	b.t.Helper()
	path, err := lab.Built("build/java/fixtures/" + name + ".jar")
	must(b.t, err)
	content, err := os.ReadFile(path)
	must(b.t, err)
	if len(edits) == 0 {
		return content
	}
	original, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	must(b.t, err)
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	for _, file := range original.File {
		if file.Name != "plugin.yml" {
			must(b.t, w.Copy(file))
			continue
		}
		descriptor, err := fs.ReadFile(original, file.Name)
		must(b.t, err)
		edited, err := w.Create(file.Name)
		must(b.t, err)
		_, err = io.WriteString(edited, strings.NewReplacer(edits...).Replace(string(descriptor)))
		must(b.t, err)
	}
	must(b.t, w.Close())
	return jar.Bytes()
}

// stage calls stage_artifact until the download has ended.
func (b *box) stage(w catalog.Wish) (s tool.Staged, err error) {
	b.t.Helper()
	b.eventually("the end of a download", func() bool {
		s, err = demo.Call(b.ctx, b.agent, tool.StageArtifact, w)
		return s.State != tool.Downloading
	})
	return s, err
}
