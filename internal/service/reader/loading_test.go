package reader

import (
	"fmt"
	"strings"
	"testing"

	"gar/internal/rpc"
)

func TestWorldOfAPlayerDoesNotNameThePlayer(t *testing.T) {
	f := &folder{dir: t.TempDir()}
	add(t, f.dir+"/usercache.json", `[{"name":"Notchling"}]`)
	add(t, f.dir+"/bukkit.yml", "worlds:\n  Notchling: &a {generator: Sky}\n  island_Notchling: *a\n  069a79f4-44e9-4726-a5be-fca90e38aaf5: *a\n  world_nether: *a\n")
	l, err := f.loading(t.Context(), rpc.None{})
	if got := fmt.Sprint(l); err != nil || len(l.Generators) != 4 || !strings.Contains(got, "world_nether") ||
		strings.Contains(got, "Notchling") || strings.Contains(got, "069a79f4") {
		t.Errorf("%s, %v", got, err)
	}
}
