package gar.guard;

import static gar.guard.Observer.orElse;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.bukkit.Server;
import org.bukkit.World;

/**
 * Reads the difficulty and game rules of the world in which the console's commands act.
 *
 * <p>Paper answers each call from a field or a table, but fills those tables on first use, and since
 * 1.21.11 without a lock. So the first observation must be on the main thread; later ones only read.
 *
 * <p>A call that Paper lacks, or that throws, costs only its own value. Every call is in a lambda,
 * since a method reference would be linked before it is guarded.
 */
final class WorldObserver {
    static final Snapshot.Rules UNKNOWN = new Snapshot.Rules("", Map.of());

    private WorldObserver() {}

    static Snapshot.Rules observe(Server server) {
        return orElse(() -> rules(consoleWorld(server)), UNKNOWN);
    }

    private static World consoleWorld(Server server) {
        try {
            return server.getRespawnWorld();
        } catch (NoSuchMethodError before1_21_9) {
            return server.getWorlds().get(0);
        }
    }

    private static Snapshot.Rules rules(World world) {
        Map<String, String> rules = new TreeMap<>();
        for (String name : orElse(() -> world.getGameRules(), new String[0])) {
            String value = orElse(() -> world.getGameRuleValue(name), "");
            if (!value.isEmpty()) {
                rules.put(name.startsWith("minecraft:") ? name.substring("minecraft:".length()) : name, value);
            }
        }
        return new Snapshot.Rules(orElse(() -> world.getDifficulty().name().toLowerCase(Locale.ROOT), ""), rules);
    }
}
