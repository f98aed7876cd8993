package reader

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gar/internal/api"
	"gar/internal/observe"
)

// replyTo returns the reply among what a server printed, after an earlier line.
func replyTo(t *testing.T, files map[string]string, printed string) api.Reply {
	t.Helper()
	const earlier = "[12:00:00 INFO]: earlier\n"
	files["console"] = earlier + printed
	dir := serverWith(t, files)
	r := replies{output{recent: filepath.Join(dir, "console"), dir: dir}, &log{dir: dir}}
	reply, err := r.read(t.Context(), api.ReplyQuery{After: int64(len(earlier)), Run: observe.Process{RunID: "r"}})
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestReplyHoldsNoNameAddressChatOrSecret(t *testing.T) {
	reply := replyTo(t, map[string]string{
		"whitelist.json":    `[{"name":"Wren"}]`,
		"server.properties": "rcon.password=hunter2x\n",
		"logs/latest.log": "[12:00:00] [Server thread/INFO]: Heron joined the game\n" +
			"[12:00:01] [Async Chat Thread - #0/INFO]: King of all: meet Wren at the mill\n" +
			"[12:00:01] [Server thread/INFO]: Heron issued server command: /login opensesame\n",
	}, `[12:00:01 INFO]: Added wren to the whitelist
[12:00:01 INFO]: [Not Secure] <Stranger> hi
[12:00:01 INFO]: <Stranger> Banned Wren: no
and more of it
[12:00:01 INFO]: [Not Secure] * Stranger waves
[12:00:01 INFO]: [Admin] Heron: ok
[12:00:01 INFO]: Lord Heron > ok
[12:00:01 INFO]: King of all: meet Wren at the mill
[12:00:01 INFO]: Heron was slain by Zombie
[12:00:01 INFO]: Stranger[/192.0.2.7:5000] logged in with entity id 7 at ([world]1.0, 2.0, 3.0)
[12:00:01 INFO]: Stranger issued server command: /msg Wren psst
[12:00:01 INFO]: [Stranger: Set own game mode to Creative Mode]
[12:00:01 INFO]: There are 1 of a max of 20 players online: Heron
[12:00:01 INFO]: Banned Heron: griefing
[12:00:01 INFO]: [Not Secure] [Server] back soon
[12:00:01 WARN]: [Auth] opensesame is not hunter2x, says 192.0.2.7
SELECT something private
[12:00:01 INFO]: Unknown or incomplete command, see below for error
frob<--[HERE]
`)
	want := []string{
		"Added [player] to the whitelist", "There are 1 of a max of 20 players online: [player]", "Banned [player]: griefing",
		"[Not Secure] [Server] back soon", "[Auth] [arguments] is not [secret], says [address]",
		"Unknown or incomplete command, see below for error", "frob<--[HERE]",
	}
	if !slices.Equal(reply.Lines, want) || reply.Withheld != 12 || reply.Truncated {
		t.Errorf("withheld %d, truncated %t, and gave:\n%s", reply.Withheld, reply.Truncated, strings.Join(reply.Lines, "\n"))
	}
}

func TestReplyIsBoundedAndSaysSo(t *testing.T) {
	for name, printed := range map[string]string{
		"many lines":  strings.Repeat("[12:00:01 INFO]: line\n", maxReplyLines+1),
		"a long line": "[12:00:01 INFO]: " + strings.Repeat("word ", 5000) + "\n",
		"a flood":     strings.Repeat("[12:00:01 INFO]: <a> b\n", 100_000),
	} {
		reply := replyTo(t, map[string]string{}, printed)
		tooLong := func(line string) bool { return len(line) > maxReplyLine+len("…") }
		if !reply.Truncated || len(reply.Lines) > maxReplyLines || slices.ContainsFunc(reply.Lines, tooLong) {
			t.Errorf("%s: %+v", name, reply)
		}
	}
}
