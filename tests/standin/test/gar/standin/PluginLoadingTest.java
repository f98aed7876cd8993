package gar.standin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import gar.testing.GarDir;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class PluginLoadingTest extends Folder {
    private static final String MAIN = "main: gar.fixture.greeter.Greeter\n";

    @Test
    void loadsEachJarItselfAndHoldsItOpenOn26() throws Exception {
        Path jar = install("greeter-1.0.0");
        Child server = start("26");
        assertEquals(jar, codeSource("greeter"));
        assertEquals(GUARD, codeSource("GARGuard"));
        assertTrue(openFiles(server).containsAll(List.of(jar, GUARD.toRealPath())));
    }

    @Test
    void loadsARemappedCopyOfAllButTheGuardOn121() throws Exception {
        Path copy = data.resolve("plugins/.paper-remapped/greeter.jar");
        for (String version : List.of("1.0.0", "1.1.0")) {
            Path jar = install("greeter-" + version);
            Child server = start("1.21");
            assertEquals(version, plugins().get("greeter").get("version").getAsString());
            assertEquals(copy, codeSource("greeter"));
            assertEquals(GUARD, codeSource("GARGuard"));
            assertTrue(openFiles(server).contains(copy));
            assertNotEquals(sha256(jar), sha256(copy));
            var index = GarDir.parse(Files.readAllBytes(copy.resolveSibling("index.json")));
            assertEquals("{\"" + sha256(jar) + "\":\"greeter.jar\"}", index.get("hashes").toString());
            var extra = GarDir.parse(Files.readAllBytes(copy.resolveSibling("extra-plugins/index.json")));
            assertEquals(sha256(GUARD), extra.get("skippedHashes").getAsString());
            stop(server);
        }
    }

    @Test
    void logsEachJarThatCannotLoadAndStartsAnyway() throws Exception {
        install("farewell-1.0.0");
        Files.writeString(data.resolve("plugins/page.jar"), "<html>");
        installAs("future.jar", "plugin.yml", MAIN + "name: future\nversion: 1\napi-version: 26.10");
        installAs("headless.jar", "plugin.yml", "main: no.Such\nname: headless\nversion: 1\napi-version: 1.21");
        installAs("twin-a.jar", "plugin.yml", MAIN + "name: twin\nversion: 1.10");
        installAs("twin-b.jar", "plugin.yml", MAIN + "name: twin\nversion: 1.10");
        installAs(".modern.jar", "paper-plugin.yml", MAIN + "name: modern\nversion: 1\napi-version: '1.21'");
        String log = start("26").output();
        for (String line : List.of(
                "Could not load 'plugins/farewell.jar' in 'plugins'",
                "UnknownDependencyException: Unknown/missing dependency plugins: [greeter].",
                "Error loading plugin: ",
                "Unsupported API version 26.10",
                "Could not load plugin 'headless.jar' in folder 'plugins'",
                "Ambiguous plugin name 'twin'",
                "Enabling twin v1.10*")) {
            assertTrue(log.contains(line), () -> line + " in:\n" + log);
        }
        assertEquals(List.of("GARGuard", "modern", "twin"), enabled());
    }

    @Test
    void doesNotStartOnADependencyCycle() throws Exception {
        installAs("a.jar", "plugin.yml", MAIN + "name: a\nversion: 1\ndepend: [b]");
        installAs("b.jar", "plugin.yml", MAIN + "name: b\nversion: 1\ndepend: [a]");
        Child server = launch("26", 0).expect("Circular plugin loading detected!");
        assertEquals(0, server.exitCode());
        assertFalse(server.output().contains(DONE));
    }

    @Test
    void appliesTheUpdateFolderUnlessItIsTurnedOff() throws Exception {
        Path old = install("greeter-1.0.0");
        Path update = Files.copy(fixture("greeter-1.1.0"), Files.createDirectory(data.resolve("plugins/update")).resolve("new.jar"));
        Path settings = Files.writeString(data.resolve("bukkit.yml"), "settings:\n  update-folder: ''\n");
        Child server = start("26");
        assertEquals(old, codeSource("greeter"));
        stop(server);

        Files.delete(settings);
        start("26");
        assertEquals(data.resolve("plugins/new.jar"), codeSource("greeter"));
        assertEquals("1.1.0", plugins().get("greeter").get("version").getAsString());
        assertFalse(Files.exists(old) || Files.exists(update));
    }

    private static String sha256(Path file) throws Exception {
        return HexFormat.of().withUpperCase().formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file)));
    }
}
