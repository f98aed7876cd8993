package reader

import (
	"path"
	"strconv"
	"strings"
	"time"

	"gar/internal/hostile"
	"gar/internal/observe"
	"gar/internal/paper/properties"
	"gar/internal/paper/roster"
	"gar/internal/paper/snakeyaml"
)

// fromFile reads the server's folder once. The server makes its lists and
// writes every property as it starts, so what is missing is not taken for a default.
func (r readings) fromFile(name observe.ReadingName) look {
	switch name.Kind {
	case observe.Whitelisted:
		return inRoster(r.dir, "whitelist.json", name.Key, func(entries roster.List) string { return strconv.FormatBool(len(entries) > 0) })
	case observe.Banned:
		return inRoster(r.dir, "banned-players.json", name.Key, banned)
	case observe.WhitelistOn:
		seen := setting(r.dir, "server.properties", "white-list")
		if seen.value = strings.ToLower(seen.value); seen.value != "true" && seen.value != "false" {
			return look{reason: observe.Unreadable}
		}
		return seen
	default:
		file, key := name.Setting()
		return setting(r.dir, file, key)
	}
}

func inRoster(dir, file, player string, describe func(roster.List) string) look {
	list, err := readRoster(dir, file)
	if err != nil {
		return look{reason: observe.Unreadable}
	}
	known, _ := readRoster(dir, "usercache.json") // a new server has none
	return look{value: describe(list.Of(player, known))}
}

func readRoster(dir, file string) (roster.List, error) {
	text, err := hostile.ReadFile(dir, file, maxPlayerList)
	if err != nil {
		return nil, err
	}
	return roster.Parse(text)
}

func banned(bans roster.List) string {
	value := "false"
	for _, ban := range bans {
		end, temporary := ban.End()
		if !temporary {
			return "true"
		}
		if end.After(time.Now()) {
			value = "temporary"
		}
	}
	return value
}

func setting(dir, file, key string) look {
	text, err := hostile.ReadFile(dir, file, snakeyaml.MaxSize)
	if err != nil || len(text) == 0 {
		return look{reason: observe.Unreadable}
	}
	read := yamlValue
	if path.Ext(file) == ".properties" {
		read = propertyValue
	}
	return read(text, key)
}

func propertyValue(text []byte, key string) look {
	file, err := properties.Parse(text)
	if err != nil {
		return look{reason: observe.Unreadable}
	}
	if value, found := file.Get(key); found {
		return look{value: value}
	}
	return look{reason: observe.NoSuchKey}
}

// yamlValue gives a value as a plugin gets it: "yes" is true, and aliases are followed.
func yamlValue(text []byte, key string) look {
	top, err := snakeyaml.Bukkit.Parse(text)
	if err != nil {
		return look{reason: observe.Unreadable}
	}
	var value any = top
	for part := range strings.SplitSeq(key, ".") {
		section, _ := value.(snakeyaml.Mapping)
		if value = section[part]; value == nil {
			return look{reason: observe.NoSuchKey}
		}
	}
	return look{value: snakeyaml.String(value)}
}
