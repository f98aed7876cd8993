package gar.guard;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** What the server looked like at one instant. */
record Snapshot(Run run, long monotonicNs, State state, Software server, Load load, Rules world, List<Entry> plugins) {
    static final int MAX_BYTES = 256 * 1024;
    static final int MAX_PLUGINS = 512;
    static final int MAX_RULES = 256;

    /** Bounds each string outside the plugin list, so that the list alone decides the size. */
    private static final int MAX_LABEL_CHARS = 1024;

    private static final Pattern RULE_WORD = Pattern.compile("[\\w.:+-]{1,64}");

    private static final int MAX_TAIL_BYTES = tail(false).length();

    record Software(String name, String version, String minecraftVersion) {}

    record Load(int players, int maxPlayers, double[] tps, double mspt, long heapUsed, long heapMax) {}

    /** What is set in one world. The difficulty is empty, and a rule absent, if the server does not tell. */
    record Rules(String difficulty, Map<String, String> gameRules) {}

    record Entry(String name, String version, boolean enabled, String codeSource) {}

    /**
     * Returns valid JSON of at most MAX_BYTES, whatever the values. A plugin is listed exactly or
     * not at all: one that does not fit is left out, and the snapshot then says it is truncated.
     */
    byte[] toJson() {
        StringBuilder json = new StringBuilder(head());
        int listed = 0;
        for (Entry plugin : plugins) {
            String item = (listed == 0 ? "" : ",") + item(plugin);
            if (listed < MAX_PLUGINS && json.length() + item.length() + MAX_TAIL_BYTES <= MAX_BYTES) {
                json.append(item);
                listed++;
            }
        }
        return json.append(tail(listed < plugins.size())).toString().getBytes(StandardCharsets.US_ASCII);
    }

    private String head() {
        return "{\"format\":1"
                + ",\"boot_id\":" + label(run.bootId())
                + ",\"run_id\":" + label(run.runId())
                + ",\"monotonic_ns\":" + monotonicNs
                + ",\"state\":" + label(state.name().toLowerCase(Locale.ROOT))
                + ",\"server\":{\"name\":" + label(server.name())
                + ",\"version\":" + label(server.version())
                + ",\"minecraft_version\":" + label(server.minecraftVersion())
                + "},\"players\":" + load.players()
                + ",\"max_players\":" + load.maxPlayers()
                + ",\"tps\":[" + tps(0) + "," + tps(1) + "," + tps(2)
                + "],\"mspt\":" + Json.number(load.mspt())
                + ",\"heap_used\":" + load.heapUsed()
                + ",\"heap_max\":" + load.heapMax()
                + ",\"world\":{\"difficulty\":" + label(world.difficulty())
                + ",\"game_rules\":{" + gameRules()
                + "}},\"plugins\":[";
    }

    /** Gives a rule exactly or not at all, so that no part of a value passes for the value. */
    private String gameRules() {
        return world.gameRules().entrySet().stream()
                .filter(rule -> RULE_WORD.matcher(rule.getKey()).matches() && RULE_WORD.matcher(rule.getValue()).matches())
                .limit(MAX_RULES)
                .map(rule -> label(rule.getKey()) + ":" + label(rule.getValue()))
                .collect(Collectors.joining(","));
    }

    private static String item(Entry plugin) {
        return "{\"name\":" + Json.string(plugin.name(), MAX_BYTES)
                + ",\"version\":" + Json.string(plugin.version(), MAX_BYTES)
                + ",\"enabled\":" + plugin.enabled()
                + ",\"code_source\":" + Json.string(plugin.codeSource(), MAX_BYTES) + "}";
    }

    private static String tail(boolean truncated) {
        return "],\"truncated\":" + truncated + "}\n";
    }

    private static String label(String text) {
        return Json.string(text, MAX_LABEL_CHARS);
    }

    private String tps(int window) {
        return Json.number(window < load.tps().length ? load.tps()[window] : 0);
    }
}
