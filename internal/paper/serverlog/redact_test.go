package serverlog

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// assertHidden fails unless s has findings, and none of them holds private.
func assertHidden(t *testing.T, s *Scanner, private string) {
	t.Helper()
	findings := s.Findings()
	if text := fmt.Sprint(findings); len(findings) == 0 || strings.Contains(strings.ToLower(text), strings.ToLower(private)) {
		t.Errorf("want findings without %q, got %s", private, text)
	}
}

func TestPrivateTextIsHiddenByShape(t *testing.T) {
	for text, private := range map[string]string{
		"no home for 123e4567-e89b-12d3-a456-426614174000":                   "123e4567",
		"no skin for 123e4567e89b12d3a456426614174000":                       "123e4567",
		"refused /203.0.113.9:5000":                                          "113",
		"refused dsl-nine.example.net/203.0.113.9:5000":                      "dsl-nine",
		"no file ip_203.0.113.9.yml":                                         "113",
		"refused /[2001:db8:0:0:0:0:0:1]:5000":                               "db8",
		"refused ip:2001:db8::7":                                             "db8",
		"refused srv203.0.113.9":                                             "113",
		"refused dsl-203-0-113-9.example.net":                                "113",
		"refused fe80::beef%eth0":                                            "beef",
		"refused ::ffff:203.0.113.9":                                         "113",
		"mail to zed@example.org failed":                                     "zed",
		"bad auth_key=hunter2":                                               "hunter2",
		"bad secretKey: hunter2":                                             "hunter2",
		"could not run mysqldump --password sesame":                          "sesame",
		"bad dbPassword=hunter2, giving up":                                  "hunter2",
		`bad {"token": "open sesame"}`:                                       "sesame",
		"Authorization: Bearer hunter2":                                      "hunter2",
		"jdbc:mysql://root:hun/t@er2@db/game":                                "er2",
		"GET https://example.org/v1?k=hunter2":                               "hunter2",
		"POST https://discord.com/api/webhooks/1/hunter2":                    "hunter2",
		"rejected " + strings.Repeat("Ab3", 12):                              "Ab3",
		"pass\u200bword=hunter2":                                             "hunter2",
		"could not send <Zed> meet me at spawn":                              "spawn",
		"could not relay chat message: meet me at spawn":                     "spawn",
		"failed to run /login hunter2":                                       "hunter2",
		`Unexpected exception while parsing console command "op Zed"`:        "Zed",
		"Zed issued server command: /login hunter2":                          "Zed",
		"Failed to save player data for Zed":                                 "Zed",
		"Disconnecting Zed (/203.0.113.9:1): bye":                            "Zed",
		"Zed[/203.0.113.9:1] is stuck":                                       "Zed",
		"Zed (vehicle of Zed) moved wrongly!":                                "Zed",
		"bad CraftPlayer{name=Zed}":                                          "Zed",
		"bad ServerPlayer['Zed'/12, l='world']":                              "Zed",
		"bad GameProfile@1f[id=<null>,name=Zed,legacy=false]":                "Zed",
		"login with password hunter2 failed":                                 "hunter2",
		"no route to jdbc:mysql://db.example.net:3306/game":                  "example",
		"no route to mongodb+srv://u:p@cluster0.example.net/game":            "example",
		"Access denied for user 'game'@'office.example.net'":                 "office",
		"no route to nas.lan, giving up":                                     "nas",
		"Failed to connect to db.example.net:6379":                           "example",
		"refused: db.example.net/<unresolved>:3306":                          "example",
		"java.net.UnknownHostException: basement: Name or service not known": "basement",
		"Couldn't find profile with name: Zed":                               "Zed",
		"Username 'Zed' tried to join with an invalid session":               "Zed",
	} {
		assertHidden(t, scan(errorHeader+text), private)
		assertHidden(t, scan(errorHeader+"failed", "java.lang.RuntimeException: "+text), private)
	}
}

func TestDiagnosticTextIsKept(t *testing.T) {
	for _, text := range []string{
		"Error occurred while enabling Homes v1.2.3.4 (Is it up to date?)",
		"Could not pass event PlayerJoinEvent to Homes v1.0",
		`Cannot invoke "java.util.List.size()" because "<local4>" is null`,
		"Homes::load failed at 12:30:45 on /data/plugins/Homes/config.yml line 3",
		"Could not load 'plugins/homes-spigot-4.16.1.2(1).jar', version 4.16.1.2",
		"Plugin attempted to register task while disabled",
		"Homes needs Towny 0.100.2.0, not build 5.2.1.1024",
		"Could not read backup-2026-01-02-1.zip or 26-01-02-12.log",
		"java.net.UnknownHostException: api.mojang.com",
		"Cannot find net.md_5.bungee.api.chat.BaseComponent: missing",
		"com.example.local.Store and com.example.internal.util.Cache failed",
		"org.example.Version1_21_R3PacketListenerAdapterFactory",
		"Could not load 'plugins/worldedit-bukkit-legacy-addon-build-7.jar'",
		"com/example/AbstractAsynchronousStorageProviderFactory",
	} {
		if got := scan(errorHeader + text).Findings()[0].Message; got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestPlayersAreLearnedBeforeOrAfterTheError(t *testing.T) {
	fault := errorHeader + "[Homes] ZED_9 has no homes_zed_9.yml, says §aZed_9, &lZed_9, &#ff00aaZed_9 or Zed_9Home"
	for _, sighting := range []string{
		"[12:00:00] [User Authenticator #1/INFO]: UUID of player Zed_9 is 123e4567-e89b-12d3-a456-426614174000",
		infoHeader + ".Zed_9[/203.0.113.9:1] logged in with entity id 4 at ([world]0.5, 64.0, 0.5)",
		infoHeader + "Zed_9 left the game",
		infoHeader + "[Not Secure] <Zed_9> hello",
		warnHeader + "Zed_9 moved too quickly! 1.0,2.0,3.0",
	} {
		assertHidden(t, scan(sighting, fault), "zed")
		assertHidden(t, scan(fault, warnHeader+"next", sighting), "zed")
	}
}

func TestPlayerCannotHideAPluginByTakingItsName(t *testing.T) {
	s := write(scan(infoHeader+"Homes joined the game"), enableFailure...)
	if got := s.Findings()[0].Plugin; got != "Homes" {
		t.Errorf("plugin = %q", got)
	}
}

func TestSecretCannotHideThePluginAtFault(t *testing.T) {
	s := scan(enableFailure...)
	s.Hide("Home")
	if got := s.Findings()[0].Plugin; got != "Homes" {
		t.Errorf("plugin = %q", got)
	}
}

func TestTypedInputDoesNotReturnInAnException(t *testing.T) {
	const echo = `java.lang.NumberFormatException: For input string: "hunter2"`
	for _, log := range [][]string{
		{errorHeader + "Command exception: /pin hunter2", echo},
		{errorHeader + "null", "org.bukkit.command.CommandException: Unhandled exception executing 'pin hunter2'", "Caused by: " + echo},
		{errorHeader + "Could not pass event AsyncChatEvent to Homes v1", echo},
		{warnHeader + echo, warnHeader + "\tat homes.jar//com.example.Homes.onCommand(Homes.java:1)"},
	} {
		assertHidden(t, scan(log...), "hunter2")
	}
}

func TestKnownSecretsAreHiddenWhereverTheTextIsCut(t *testing.T) {
	const secret = "quince-and-medlar"
	for _, padding := range []int{0, maxMessage - 10, maxLine - len(errorHeader) - 20} {
		fault := errorHeader + "https://a/?" + strings.Repeat("x", padding) + " " + secret
		var early Scanner
		early.Hide("", "quince", secret)
		assertHidden(t, write(&early, fault), "and-m")

		late := scan(errorHeader+strings.Repeat("x", padding)+" "+secret, fault, warnHeader+"next")
		late.Hide(secret)
		assertHidden(t, late, "quin")
	}
}

func TestWhatPlayersJustTypedIsHiddenInAnyError(t *testing.T) {
	for _, said := range []string{
		infoHeader + "Zed issued server command: /login quince-jam 4",
		infoHeader + "<Zed> quince-jam",
		"[12:00:00] [Async Chat Thread - #1/INFO]: [Admin] Zed » quince-jam",
	} {
		log := []string{said, errorHeader + "[Auth] Could not check quince-jam.", "java.lang.RuntimeException: bad (quince-jam)"}
		for i := range 2 * maxTyped {
			log = append(log, fmt.Sprint(infoHeader, "<Alex> message ", i))
		}
		assertHidden(t, scan(log...), "quince")
	}
}

func TestPlayersCannotGarbleAFinding(t *testing.T) {
	var s Scanner
	s.HidePlayers("java", "io", "secret", "IOException")
	write(&s, infoHeader+"<Eve> occurred", infoHeader+"Eve issued server command: /x Homes java lang")
	if diff := cmp.Diff(scan(enableFailure...).Findings(), write(&s, enableFailure...).Findings()); diff != "" {
		t.Error(diff)
	}
}

func TestPlayerSeenLateIsStillHiddenOnceForgotten(t *testing.T) {
	s := scan(errorHeader+"[Homes] nothing for Zed", warnHeader+"next", infoHeader+"Zed left the game")
	for i := range 2*playerGeneration + 1 {
		s.HidePlayers("p" + strconv.Itoa(i))
	}
	assertHidden(t, s, "zed")
}

func TestPrefixThatIsAPlayerIsNoPlugin(t *testing.T) {
	assertHidden(t, scan(errorHeader+"[Zed] stuck", warnHeader+"next", infoHeader+"Zed left the game"), "zed")
}
