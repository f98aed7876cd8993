// Mutate writes Go build overlays that each break gar-core in one place, so
// that the campaign can be shown to fail. Run it in the checkout's root:
//
//	go run ./tests/campaign/mutate DIR
//	go build -overlay DIR/NAME/overlay.json ./cmd/gar-core
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
)

// A mutation replaces text that the product has exactly once.
type mutation struct{ text, with string }

var mutations = map[string]mutation{
	// The journal's commits are not synced.
	"sync": {"&bolt.Options{", "&bolt.Options{NoSync: true, NoGrowSync: true, "},
	// S05 does not check that there is a restore point.
	"snapshot": {
		`Failed(NotApplied, fault.New(fault.BackupNotReady, "no restore point was made"))`,
		`Seen("the restore point is taken on trust")`,
	},
	// Verification passes a plugin that did not enable.
	"verdict": {"report.Status, report.Problems = Fail, failures", ""},
	// Every scope covers every plugin. The hostile agent of ./tests is to catch this one.
	"scope": {"return s.AllPlugins || slices.Contains(s.Plugins, id)", "return true"},
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: mutate DIR")
		os.Exit(2)
	}
	for name, m := range mutations {
		if err := m.writeOverlay(filepath.Join(os.Args[1], name)); err != nil {
			fmt.Fprintf(os.Stderr, "mutate: error: %s: %v\n", name, err)
			os.Exit(1)
		}
	}
}

func (m mutation) writeOverlay(dir string) error {
	path, source, err := m.apply(os.DirFS("."))
	if err != nil {
		return err
	}
	// The name keeps the copy from being taken for a package.
	mutant := filepath.Join(dir, filepath.Base(path)+".mutant")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{path: mutant}})
	return errors.Join(err,
		os.MkdirAll(dir, 0o755),
		os.WriteFile(mutant, []byte(source), 0o644),
		os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o644))
}

// apply returns the file of a checkout that m changes, and its new content.
func (m mutation) apply(checkout fs.FS) (path, mutant string, err error) {
	found := 0
	err = fs.WalkDir(checkout, "internal", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(file, ".go") || strings.HasSuffix(file, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(checkout, file)
		if n := strings.Count(string(source), m.text); n > 0 {
			found += n
			path, mutant = file, strings.Replace(string(source), m.text, m.with, 1)
		}
		return err
	})
	if err == nil && found != 1 {
		err = fmt.Errorf("the product has %q %d times, not once; mend the mutation in tests/campaign/mutate", m.text, found)
	}
	return path, mutant, err
}
