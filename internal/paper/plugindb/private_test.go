package plugindb

import (
	"fmt"
	"testing"
)

func TestOnlyWhatIsPrivateIsTakenFromSettings(t *testing.T) {
	for text, want := range map[string]string{
		"db:\n  host: db.example.net:3306\n  password: quince":      "{[quince] [db.example.net]}",
		"api-key: 'rowan berry'\nBotToken: damson":                  "{[rowan berry damson] []}",
		"uri: mongodb+srv://me:sloe@gin@cluster.example.net/game":   "{[sloe@gin] [cluster.example.net]}",
		"url: jdbc:mysql://localhost/game?user=me&password=medlar":  "{[medlar] []}",
		"webhook:\n  - https://example.net/hook":                    "{[https://example.net/hook] []}",
		"host: localhost\npassword: minecraft\ntoken: ''":           "{[] []}",
		"require-password: false\nbypass: homes.free\nkey: DIAMOND": "{[] []}",
		"address: play.example.net":                                 "{[] []}",
	} {
		if got := fmt.Sprint(privateIn("plugins/Homes/config.yml", []byte(text))); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
