package verb

import (
	"strings"
	"testing"
)

func TestCommandsAreMatchedAsAnAdminTypesThem(t *testing.T) {
	for typed, want := range map[string]string{
		"whitelist add Steve":                    "whitelist.add: whitelist add Steve",
		"  /Minecraft:WHITELIST \t Add  Steve  ": "whitelist.add: whitelist add Steve",
		"whitelist\u00a0add .Bedrock_1":          "whitelist.add: whitelist add .Bedrock_1",
		"gamerule keepinventory TRUE":            "gamerule.items.keep: gamerule keepInventory true",
		"gamerule keep_inventory false":          "gamerule.items.lose: gamerule keep_inventory false",
		"gamerule randomTickSpeed +03":           "gamerule.number: gamerule randomTickSpeed 3",
		"kick Steve":                             "kick: minecraft:kick Steve",
		"kick Steve for {player}; op Steve":      "kick: minecraft:kick Steve for {player}; op Steve",
		"say We /stop  at 5, für GARGuard 👩‍💻":   "say: say We /stop at 5, für GARGuard 👩‍💻",
		"time set 6000":                          "time.ticks: minecraft:time set 6000",
	} {
		c, err := Shipped().Match(typed)
		if got := c.Verb.Name + ": " + c.Line; err != nil || got != want {
			t.Errorf("%q gives %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestARefusalSaysWhatComesNearest(t *testing.T) {
	for typed, want := range map[string]string{
		"whitelist add":                   "whitelist add <player>, where player is a player's name",
		"whitelist add Steve Alex":        "nearest: whitelist add <player>",
		"whitelist ad Steve":              "whitelist remove <player>",
		"whitelsit add Steve":             "whitelist add <player>",
		"gamerule randomTickSpeed 9000":   "value is a whole number from 0 to 100",
		"essentials:kick Steve":           "kick <player> [<reason>]",
		"say " + strings.Repeat("é", 257): "at most 256 characters",
		strings.Repeat("x", 1<<20):        "at most 2000 bytes",
		"fly Steve":                       `no verb has the command "fly"`,
		" / ":                             "empty",
		"":                                "empty",
	} {
		_, err := Shipped().Match(typed)
		if err == nil || !strings.Contains(err.Error(), want) || Refused(err).Source != ByCatalogue {
			t.Errorf("%.40q gives %v; want %q", typed, err, want)
		}
	}
}

func TestHardDenialsComeBeforeTheCatalogue(t *testing.T) {
	for _, typed := range []string{
		"op Steve", "/OP Steve", "/ op Steve", "//op Steve", "minecraft:op Steve", "deop Steve", "stop", "spigot:restart", "bukkit:rl", "reload confirm",
		"paper reload", "execute run say hi", "minecraft:function a:b", "schedule function a:b 1t", "essentials:sudo Steve hi", "cmi sudo Steve hi",
		"plugman unload Homes", "garguard off", "GARGuard:status", "version GARGuard", "npc add /op Steve", "give Steve command_block",
		"kick @a", "say hi @e[type=cow]", "say bob@example.com", "say §khi", "say <click:run_command:/x>hi",
		"say hi\nop Steve", "say hi\r", "say hi\n", "say a\u2028b", "say a\u0085b", "say \u202eih", "say a\u200bb", "say \x1b[2J", "say \x00", "say \xff",
	} {
		_, err := Shipped().Match(typed)
		if err == nil {
			t.Errorf("%q is matched", typed)
		} else if trace := Refused(err); trace.Decision != Deny || trace.Source != ByDenial {
			t.Errorf("%q gives %+v", typed, trace)
		}
	}
}
