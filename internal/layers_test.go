package internal

import (
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type layer int

// The layers, from the bottom.
const (
	unassigned layer = iota
	meaning
	outside
	service
	workstation
)

var layers = map[layer][]string{
	meaning: {
		"appliance", "fault", "inert", "finding", "plugin", "observe", "verdict", "session",
		"intent", "operation", "gates", "settings", "tool", "passphrase", "network", "machine", "checkup", "sshkey", "release",
		"point", "migration", "backup", "notice", "jvm", "catalog", "rehearsal", "audit", "chore", "verb",
	},
	outside: {
		"store", "evidence", "container", "lease", "firewall", "topology", "policyfile", "btrfs", "disk", "hostile", "durable", "crashpoint", "clock", "rpc", "daemon", "api", "paper/*", "wired", "sshd", "bundle", "slots",
		"archive", "logindex", "restic", "webhook", "syntax", "modrinth", "hangar", "web",
	},
	service:     {"service/*"},
	workstation: {"lab", "demo"},
}

// layerOf takes a directory within the module.
func layerOf(dir string) layer {
	switch {
	case dir == "cmd/gar-lab":
		return workstation
	case strings.HasPrefix(dir, "cmd/"):
		return service
	}
	for l, patterns := range layers {
		for _, pattern := range patterns {
			if ok, _ := filepath.Match("internal/"+pattern, dir); ok {
				return l
			}
		}
	}
	return unassigned
}

// packages returns those of cmd/ and internal/ by directory. It reads the files
// itself, so that go test's cache notices a change to any of them.
func packages(t *testing.T) map[string]*build.Package {
	t.Helper()
	found := map[string]*build.Package{}
	for _, top := range []string{"cmd", "internal"} {
		err := fs.WalkDir(os.DirFS(".."), top, func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || dir == top {
				return err
			}
			if entry.Name() == "testdata" {
				return fs.SkipDir
			}
			if files, _ := filepath.Glob(filepath.Join("..", dir, "*.go")); len(files) > 0 {
				found[dir], err = build.ImportDir(filepath.Join("..", dir), 0)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func TestEveryPackageHasALayer(t *testing.T) {
	for dir := range packages(t) {
		if layerOf(dir) == unassigned {
			t.Errorf("%s is in no layer: add it to the table in this file", dir)
		}
	}
}

func TestImportsPointDown(t *testing.T) {
	for dir, p := range packages(t) {
		for _, path := range p.Imports {
			imported, ours := strings.CutPrefix(path, "gar/")
			switch from, to := layerOf(dir), layerOf(imported); {
			case !ours:
			case to > from || to == unassigned:
				t.Errorf("%s imports %s, which is not below it", dir, imported)
			case from == service && to == service && !p.IsCommand():
				t.Errorf("service %s imports service %s", dir, imported)
			}
		}
	}
}

func TestMeaningDoesNoIO(t *testing.T) {
	io := regexp.MustCompile(`^((os|syscall|net/http|golang\.org/x/sys)(/|$)|net$)`)
	for dir, p := range packages(t) {
		if i := slices.IndexFunc(p.Imports, io.MatchString); i >= 0 && layerOf(dir) == meaning {
			t.Errorf("%s imports %s", dir, p.Imports[i])
		}
	}
}

func TestProgramsLinkNothingBeyondTheirJob(t *testing.T) {
	all := packages(t)
	for dir, forbidden := range map[string]string{
		"cmd/gar":        `bbolt|containerd|nftables|netlink`,
		"cmd/gar-core":   `containerd|nftables|netlink`,
		"cmd/gar-verify": `^net(/|$)`,
	} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", all[dir].Dir).CombinedOutput()
		if err != nil {
			t.Fatalf("go list %s: %v\n%s", dir, err, out)
		}
		deps := strings.Fields(string(out))
		if i := slices.IndexFunc(deps, regexp.MustCompile(forbidden).MatchString); i >= 0 {
			t.Errorf("%s links %s", dir, deps[i])
		}
	}
}

func TestProductDoesNotKnowOfTheStandIn(t *testing.T) {
	mention := regexp.MustCompile(`(?i:stand[-_]?in\b)|[sS]tand[iI]n[A-Z]`)
	for dir, p := range packages(t) {
		if layerOf(dir) == workstation {
			continue
		}
		for _, name := range p.GoFiles {
			source, err := os.ReadFile(filepath.Join(p.Dir, name))
			if err != nil {
				t.Fatal(err)
			}
			if found := mention.Find(source); found != nil {
				t.Errorf("%s/%s mentions %q", dir, name, found)
			}
		}
	}
}
