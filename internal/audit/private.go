// Package audit says what a record of the evidence log may hold, and what the
// owner can ask of the log.
package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"gar/internal/inert"
)

// maxText bounds one text in a record.
const maxText = 1000

var (
	// deepPath matches a path from a folder in which the server or a plugin names
	// files after players. It captures that folder.
	deepPath = regexp.MustCompile(`(\b(?:playerdata|players|stats|advancements|plugins/[^/\s]+)/)[^:;"]*[^:;"\s]`)
	// bareFile matches the error of an [os.Root] on a file directly in it. It captures the call and the name.
	bareFile = regexp.MustCompile(`\b((?:open|stat|mkdir|remove|rename|link|readlink|symlink|chmod|l?chown|chtimes)at|RemoveAll) ([^:/]+):`)
	uuid     = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\b[0-9a-f]{32}\b`)
	ipv4     = regexp.MustCompile(`\b\d{1,3}(\.\d{1,3}){3}\b`)
	likeIPv6 = regexp.MustCompile(`\w*:[\w:]*:\w*`)
)

// WithoutFiles returns text without the names of files that may be players'.
func WithoutFiles(text string) string { return deepPath.ReplaceAllString(text, "$1[file]") }

// Text returns an error or an observation as it may be recorded: one bounded
// line with no player's file, no UUID and no address.
func Text(text string) string {
	text = bareFile.ReplaceAllStringFunc(WithoutFiles(inert.Line(text)), func(match string) string {
		parts := bareFile.FindStringSubmatch(match)
		return parts[1] + " " + Path(parts[2]) + ":"
	})
	text = uuid.ReplaceAllString(text, "[uuid]")
	text = ipv4.ReplaceAllString(text, "[address]")
	text = likeIPv6.ReplaceAllStringFunc(text, func(match string) string {
		// A port, or the colon before a cause, may follow.
		for _, address := range []string{match, match[:strings.LastIndexByte(match, ':')]} {
			if _, err := netip.ParseAddr(address); err == nil {
				return "[address]" + match[len(address):]
			}
		}
		return match
	})
	return inert.Clip(text, maxText)
}

// commonNames are those of files and folders that are no player's.
var commonNames = strings.Fields(`server.properties bukkit.yml spigot.yml commands.yml help.yml permissions.yml eula.txt
	server-icon.png whitelist.json ops.json banned-players.json banned-ips.json usercache.json
	config paper-global.yml paper-world-defaults.yml paper-world.yml logs latest.log crash-reports
	plugins config.yml config.yaml config.json config.toml config.conf settings.yml messages.yml lang expansions data userdata
	world world_nether world_the_end level.dat datapacks region entities poi playerdata players stats advancements`)

// commonKinds are the extensions that are told of a name that is not.
var commonKinds = strings.Fields(".yml .yaml .json .toml .conf .properties .txt .jar .zip .dat .mca .db .png .log .gz")

// Path returns a path in the server's folder as it may be recorded. Any file
// can be named after a player, so only common names and a plugin's folder are kept.
func Path(file string) string {
	parts := strings.Split(file, "/")
	for i, name := range parts {
		switch kind := path.Ext(name); {
		case slices.Contains(commonNames, name):
		case i == 1 && parts[0] == "plugins" && (len(parts) > 2 || kind == ""):
		case slices.Contains(commonKinds, kind):
			parts[i] = "[name]" + kind
		default:
			parts[i] = "[name]"
		}
	}
	return inert.Clip(strings.Join(parts, "/"), maxText)
}

// Content returns a file's SHA-256, or the word in its place, as it may be recorded.
// Only a jar's is kept: that of a text lets a reader test guesses at a password in it.
func Content(file, sum string) string {
	if len(sum) == hex.EncodedLen(sha256.Size) && !strings.EqualFold(path.Ext(file), ".jar") {
		return "file"
	}
	return sum
}

// commonCommands are the game's and the server's own.
var commonCommands = strings.Fields(`? about advancement attribute ban ban-ip banlist bossbar clear clone damage data datapack debug
	defaultgamemode deop difficulty effect enchant execute experience fill fillbiome forceload function gamemode gamerule give help
	item jfr kick kill list locate loot me msg mspt op paper pardon pardon-ip particle perf pl place playsound plugins random recipe
	reload ride rotate save-all save-off save-on say schedule scoreboard seed setblock setidletimeout setworldspawn spark spawnpoint
	spectate spigot spreadplayers stopsound summon tag team teleport tell tellraw tick time timings title tp tps transfer ver version w
	weather whitelist worldborder xp`)

// Command returns a console command's first word as it may be recorded. A word that
// is neither a common command nor one of plugins may be a password, typed in the wrong place.
func Command(name string, plugins []string) string {
	bare := name
	for _, namespace := range []string{"minecraft:", "bukkit:", "spigot:", "paper:"} {
		bare = strings.TrimPrefix(bare, namespace)
	}
	if slices.Contains(commonCommands, bare) || slices.Contains(plugins, name) {
		return name
	}
	return "[other]"
}
