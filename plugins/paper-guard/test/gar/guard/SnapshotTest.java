package gar.guard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import gar.testing.GarDir;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotTest {
    private static final Snapshot.Load LOAD = new Snapshot.Load(1, 20, new double[] {18, 19, 20}, 2.5, 3, 4);
    private static final Snapshot.Rules RULES = new Snapshot.Rules("easy", Map.of("pvp", "true"));

    @Test
    void hasExactlyTheAgreedMembers() {
        assertEquals("""
                {"format":1,"boot_id":"b","run_id":"r","monotonic_ns":7,"state":"ready",\
                "server":{"name":"Fake","version":"1","minecraft_version":"26.2"},"players":1,"max_players":20,\
                "tps":[18.0,19.0,20.0],"mspt":2.5,"heap_used":3,"heap_max":4,\
                "world":{"difficulty":"easy","game_rules":{"pvp":"true"}},\
                "plugins":[{"name":"x","version":"1.0","enabled":true,"code_source":"/x.jar"}],"truncated":false}
                """, new String(json(LOAD, List.of(plugin("1.0"))), StandardCharsets.UTF_8));
    }

    @Test
    void carriesAnyTextButLoneSurrogatesUnchanged() throws IOException {
        String awkward = "\"\\\0\n\033[2J\u202E\u00E9\uD83D\uDE00\uD876\uDC00";
        assertEquals(awkward, firstVersion(listing(List.of(plugin(awkward)))));
        assertEquals("\uFFFDa\uFFFD", firstVersion(listing(List.of(plugin("\uDC00a\uD800")))));
        assertEquals("", firstVersion(listing(List.of(plugin(null)))));
    }

    @Test
    void writesZeroForNumbersThatJsonLacks() throws IOException {
        var load = new Snapshot.Load(0, 0, new double[] {Double.NaN, Double.POSITIVE_INFINITY}, Double.NaN, 0, 0);
        JsonObject snapshot = GarDir.parse(json(load, List.of()));
        assertEquals("[0.0,0.0,0.0]", snapshot.get("tps").toString());
        assertEquals(0, snapshot.get("mspt").getAsDouble());
    }

    @Test
    void listsAtMost512Plugins() throws IOException {
        assertFalse(listing(Collections.nCopies(512, plugin("1"))).get("truncated").getAsBoolean());
        JsonObject snapshot = listing(Collections.nCopies(513, plugin("1")));
        assertEquals(512, snapshot.getAsJsonArray("plugins").size());
        assertTrue(snapshot.get("truncated").getAsBoolean());
    }

    @Test
    void fillsItsSizeLimitAndNeverPassesIt() {
        int room = 256 * 1024 - json(LOAD, List.of(plugin(""))).length;
        assertEquals(256 * 1024, json(LOAD, List.of(plugin("v".repeat(room)))).length);
        assertTrue(json(LOAD, List.of(plugin("v".repeat(room + 1)))).length < 1024);
    }

    @Test
    void oneHugePluginHidesNoOther() throws IOException {
        JsonObject snapshot = listing(List.of(plugin("\u20AC".repeat(1 << 20)), plugin("2")));
        assertEquals("2", firstVersion(snapshot));
        assertTrue(snapshot.get("truncated").getAsBoolean());
    }

    @Test
    void codeSourceIsADecodedPathOrEmpty(@TempDir Path temp) throws Exception {
        Path jar = Files.copy(Path.of(Observer.codeSource(Run.class)), temp.resolve("a b+c%20#.jar"));
        try (var loader = new URLClassLoader(new URL[] {jar.toUri().toURL()}, null)) {
            assertEquals(jar.toString(), Observer.codeSource(loader.loadClass(Run.class.getName())));
        }
        assertEquals("", Observer.codeSource(String.class));
    }

    private static Snapshot.Entry plugin(String version) {
        return new Snapshot.Entry("x", version, true, "/x.jar");
    }

    private static byte[] json(Snapshot.Load load, List<Snapshot.Entry> plugins) {
        return new Snapshot(new Run("b", "r"), 7, State.READY, new Snapshot.Software("Fake", "1", "26.2"), load, RULES, plugins).toJson();
    }

    private static JsonObject listing(List<Snapshot.Entry> plugins) throws IOException {
        return GarDir.parse(json(LOAD, plugins));
    }

    private static String firstVersion(JsonObject snapshot) {
        return snapshot.getAsJsonArray("plugins").get(0).getAsJsonObject().get("version").getAsString();
    }
}
