package gar.standin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.bukkit.Difficulty;

/**
 * The world's game rules, difficulty, time and weather, none of which affects play. As on Paper, a
 * change reaches the disk only when the world is saved: here in rules.properties. A command returns
 * its answer, or throws IllegalArgumentException if it is malformed. Any thread may read.
 */
final class Rules implements org.bukkit.World {
    /** Some of the rules: the name before 1.21.11, the name since, and the default. */
    private static final String KNOWN = """
            announceAdvancements show_advancement_messages true
            doDaylightCycle advance_time true
            doImmediateRespawn immediate_respawn false
            doInsomnia spawn_phantoms true
            doMobSpawning spawn_mobs true
            doWeatherCycle advance_weather true
            fallDamage fall_damage true
            keepInventory keep_inventory false
            mobGriefing mob_griefing true
            naturalRegeneration natural_health_regeneration true
            playersSleepingPercentage players_sleeping_percentage 100
            randomTickSpeed random_tick_speed 3
            showDeathMessages show_death_messages true
            spawnRadius respawn_radius 10
            """;
    private static final Map<String, Integer> TIMES = Map.of("day", 1000, "noon", 6000, "night", 13000, "midnight", 18000);

    private final Path file;
    private final Map<String, String> defaults = new HashMap<>();
    private final Map<String, String> changes = new ConcurrentSkipListMap<>();
    private volatile boolean loaded;
    private boolean unsaved;

    Rules(Mode mode, String level) {
        file = Path.of(level, "rules.properties");
        KNOWN.lines().map(line -> line.split(" ")).forEach(rule -> defaults.put(rule[mode.isOldLine() ? 0 : 1], rule[2]));
    }

    void load() throws IOException {
        Settings.properties(file).forEach((key, value) -> changes.put((String) key, (String) value));
        loaded = true;
    }

    boolean isLoaded() {
        return loaded;
    }

    /** Saves what has changed. A failure is only logged. */
    void save() {
        if (!unsaved) {
            return;
        }
        try {
            List<String> lines = changes.entrySet().stream().map(e -> e.getKey() + "=" + e.getValue()).toList();
            Path draft = Files.write(file.resolveSibling("rules.properties.tmp"), lines,
                    StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            unsaved = false;
        } catch (IOException e) {
            Log.error("Failed to save level " + file, e);
        }
    }

    String gameRule(String rule, String value) {
        String now = getGameRuleValue(rule);
        if (value.isEmpty()) {
            return "Gamerule " + rule + " is currently set to: " + now;
        }
        boolean isSwitch = now.matches("true|false");
        require(isSwitch == value.matches("true|false"));
        return "Gamerule " + rule + " is now set to: " + set(rule, isSwitch ? value : Integer.valueOf(value));
    }

    String difficulty(String name) {
        String now = getDifficulty().name().toLowerCase(Locale.ROOT);
        if (name.isEmpty()) {
            return "The difficulty is " + capitalised(now);
        }
        require(name.matches("peaceful|easy|normal|hard"));
        return name.equals(now) ? "The difficulty did not change; it is already set to " + name
                : "The difficulty has been set to " + capitalised(set("difficulty", name));
    }

    String time(String action, String amount) {
        int now = Integer.parseInt(changes.getOrDefault("time", "0"));
        return switch (action) {
            case "set" -> "Set the time to " + set("time", TIMES.containsKey(amount) ? TIMES.get(amount) : Integer.parseUnsignedInt(amount));
            case "add" -> "Set the time to " + set("time", (now + Integer.parseUnsignedInt(amount)) % 24000);
            case "query" -> "The time is " + now;
            default -> throw new IllegalArgumentException();
        };
    }

    String weather(String kind, String duration) {
        require(kind.matches("clear|rain|thunder") && duration.matches("(\\d+[dst]?)?"));
        return "Set the weather to " + set("weather", kind).replace("thunder", "rain & thunder");
    }

    @Override
    public Difficulty getDifficulty() {
        return Difficulty.valueOf(changes.getOrDefault("difficulty", "easy").toUpperCase(Locale.ROOT));
    }

    @Override
    public String[] getGameRules() {
        return defaults.keySet().toArray(new String[0]);
    }

    @Override
    public String getGameRuleValue(String rule) {
        require(defaults.containsKey(rule));
        return changes.getOrDefault(rule, defaults.get(rule));
    }

    private String set(String key, Object value) {
        changes.put(key, value.toString());
        unsaved = true;
        return value.toString();
    }

    private static String capitalised(String word) {
        return Character.toUpperCase(word.charAt(0)) + word.substring(1);
    }

    private static void require(boolean wellFormed) {
        if (!wellFormed) {
            throw new IllegalArgumentException();
        }
    }
}
