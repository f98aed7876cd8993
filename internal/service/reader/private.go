package reader

import (
	"os"
	"regexp"
	"strings"

	"gar/internal/paper/plugindb"
	"gar/internal/paper/serverlog"
)

const maxPlayerList = 16 << 20

// playerLists are the server's files that name players.
var playerLists = []string{"usercache.json", "whitelist.json", "ops.json", "banned-players.json"}

// usualVersion matches what a server calls itself in a ping, such as "Paper 1.21.4".
var usualVersion = regexp.MustCompile(`^(?:[A-Za-z-]{1,16} )?\d+\.\d+(?:\.\d+)?$`)

// hidePrivate tells s of all that the server's folder shows to be private.
func hidePrivate(s *serverlog.Scanner, dir string, finder *plugindb.PrivateFinder) {
	hidePlayers(s, dir)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return // There is nothing to show either.
	}
	defer root.Close()
	private := finder.Find(root)
	s.Hide(private.Secrets...)
	s.HideHosts(private.Hosts...)
}

func hidePlayers(s *serverlog.Scanner, dir string) {
	for _, list := range playerLists {
		players, _ := readRoster(dir, list) // a new server has none, and a flawed one still names some
		for _, player := range players {
			s.HidePlayers(player.Name)
		}
	}
}

// publicVersion returns a ping's version, unless a plugin has put words of its
// own there, which can name a player.
func publicVersion(version string) string {
	if version == "" || usualVersion.MatchString(version) {
		return version
	}
	return "(set by a plugin)"
}

// publicPath returns the path of a plugin's file without a player's name or ID
// in what follows the plugin's folder.
func publicPath(dir, file string) string {
	parts := strings.SplitN(file, "/", 3)
	if len(parts) < 3 {
		return file
	}
	var s serverlog.Scanner
	hidePlayers(&s, dir)
	parts[2] = s.Redact(parts[2])
	return strings.Join(parts, "/")
}
