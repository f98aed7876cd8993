package gar.guard;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.JsonObject;
import gar.testing.GarDir;
import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.bukkit.Difficulty;
import org.bukkit.World;
import org.junit.jupiter.api.Test;

class WorldObserverTest {
    private record FakeWorld(Supplier<Difficulty> difficulty, UnaryOperator<String> values, String... rules) implements World {
        @Override
        public Difficulty getDifficulty() {
            return difficulty.get();
        }

        @Override
        public String[] getGameRules() {
            return rules;
        }

        @Override
        public String getGameRuleValue(String rule) {
            return values.apply(rule);
        }
    }

    private final FakeServer server = new FakeServer();

    @Test
    void readsTheWorldInWhichTheConsoleActs() throws IOException {
        assertWorld("", "{}");
        server.worlds = List.of(new FakeWorld(() -> Difficulty.EASY, _ -> "true", "keepInventory"));
        assertWorld("easy", "{\"keepInventory\":\"true\"}");
        server.respawnWorld = new FakeWorld(() -> Difficulty.HARD, _ -> "3", "minecraft:random_tick_speed");
        assertWorld("hard", "{\"random_tick_speed\":\"3\"}");
    }

    @Test
    void whatIsMissingOrThrowsCostsOnlyItsOwnValue() throws IOException {
        server.respawnWorld = new FakeWorld(() -> Difficulty.EASY, _ -> {
            throw new NoSuchMethodError();
        }, "pvp");
        assertWorld("easy", "{}");
        server.respawnWorld = new FakeWorld(() -> null, rule -> switch (rule) {
            case "pvp" -> "true";
            case "long" -> "1".repeat(65);
            case "none" -> null;
            default -> throw new IllegalArgumentException();
        }, "unknown", "long", "none", "pvp");
        assertWorld("", "{\"pvp\":\"true\"}");
    }

    @Test
    void leavesTheWorldAloneUntilTheServerIsReady() {
        server.respawnWorld = new FakeWorld(() -> Difficulty.EASY, _ -> "true", "pvp");
        assertEquals(WorldObserver.UNKNOWN, Observer.observe(server, new Run("b", "r"), State.STARTING).world());
    }

    @Test
    void listsAtMost256Rules() throws IOException {
        server.respawnWorld = new FakeWorld(() -> null, _ -> "1", IntStream.range(0, 300).mapToObj(i -> "r" + i).toArray(String[]::new));
        assertEquals(256, world().getAsJsonObject("game_rules").size());
    }

    private void assertWorld(String difficulty, String rules) throws IOException {
        assertEquals("{\"difficulty\":\"" + difficulty + "\",\"game_rules\":" + rules + "}", world().toString());
    }

    private JsonObject world() throws IOException {
        return GarDir.parse(Observer.observe(server, new Run("b", "r"), State.READY).toJson()).getAsJsonObject("world");
    }
}
