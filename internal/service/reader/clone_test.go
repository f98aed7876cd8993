package reader

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"gar/internal/plugin"
	"gar/internal/rehearsal"
)

// pluginsWith returns a server's folder that has these files below plugins/.
func pluginsWith(t *testing.T, files map[string]string) string {
	t.Helper()
	moved := map[string]string{}
	for name, content := range files {
		moved["plugins/"+name] = content
	}
	return serverWith(t, moved)
}

func TestPluginFilesAreComparedByContentAndCountedByPlugin(t *testing.T) {
	before := pluginsWith(t, map[string]string{
		"homes.jar": "1", ".paper-remapped/homes.jar": "1", "Homes/config.yml": "same", "Homes/data.db": "old", "Homes/homes": "flat", "Homes/old/Steve.yml": "",
	})
	after := pluginsWith(t, map[string]string{
		"homes.jar": "2", ".paper-remapped/homes.jar": "2", "Homes/config.yml": "same", "Homes/data.db": "new", "Homes/homes/Steve.yml": "", "Steve/\x1b[2J": "",
	})
	if err := errors.Join(os.Symlink("/etc", after+"/plugins/Homes/link"), syscall.Mkfifo(after+"/plugins/Homes/pipe", 0o644)); err != nil {
		t.Fatal(err)
	}
	const want = "{[{Homes/data.db modified} {Homes/homes removed} {Homes/homes/Steve.yml added} {Homes/link added} {Homes/old/Steve.yml removed} " +
		"{Homes/pipe added} {Steve/[2J added}] [{homes 3 1 2} { 1 0 0}] true}"
	if got := fmt.Sprint(pluginFiles(t.Context(), before, after, []plugin.ID{"homes"})); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPluginFilesAreBounded(t *testing.T) {
	many := map[string]string{strings.Repeat("a/", maxDiffDepth+1) + "deep": ""}
	for n := range 2 * rehearsal.MaxFiles {
		many[fmt.Sprint("z/", n)] = ""
	}
	got := pluginFiles(t.Context(), pluginsWith(t, map[string]string{"homes.jar": ""}), pluginsWith(t, many), nil)
	if len(got.First) != rehearsal.MaxFiles || got.Total() != 2*rehearsal.MaxFiles || got.Complete {
		t.Errorf("%d named of %d, complete: %t", len(got.First), got.Total(), got.Complete)
	}
}
