package gar.standin;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import gar.testing.GarDir;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a server folder, in which it runs the built jars as the appliance does, on loopback. */
abstract class Folder {
    static final Path BUILD = Path.of(System.getProperty("gar.build")).toAbsolutePath();
    static final Path GUARD = BUILD.resolve("GARGuard.jar");
    static final String DONE = ")! For help, type \"help\"";

    private final List<Child> children = new ArrayList<>();
    Path data;
    GarDir gar;
    int port;

    @BeforeEach
    void create(@TempDir Path temp) throws IOException {
        data = Files.createDirectories(temp.resolve("data/plugins")).getParent().toRealPath();
        gar = GarDir.create(temp.resolve("gar"));
        Files.writeString(data.resolve("eula.txt"), "eula=true\n");
    }

    @AfterEach
    void killChildren() {
        children.forEach(Child::close);
    }

    static Path fixture(String name) {
        return BUILD.resolve("fixtures/" + name + ".jar");
    }

    /** Installs fixture NAME-VERSION as plugins/NAME.jar, in place of any other version. */
    Path install(String fixture) throws IOException {
        return Files.write(data.resolve("plugins/" + fixture.split("-")[0] + ".jar"), Files.readAllBytes(fixture(fixture)));
    }

    /** Installs greeter's classes under another descriptor. */
    Path installAs(String file, String entry, String descriptor) throws IOException {
        Path jar = Files.copy(fixture("greeter-1.0.0"), data.resolve("plugins/" + file));
        try (var zip = FileSystems.newFileSystem(jar)) {
            Files.writeString(zip.getPath(entry), descriptor);
        }
        return jar;
    }

    Child launch(String mode, int port) throws IOException {
        return spawn(Path.of(System.getProperty("java.home"), "bin/java").toString(), "-XX:TieredStopAtLevel=1",
                "-Dgar.boot=" + GarDir.BOOT, "-Dgar.run=" + GarDir.RUN, "-Dgar.dir=" + gar.path(), "-Djava.io.tmpdir=" + data.getParent(),
                "-jar", BUILD.resolve("standin-" + mode + ".jar").toString(),
                "--nogui", "--nojline", "--host", "127.0.0.1", "--port", Integer.toString(port), "--add-plugin", GUARD.toString());
    }

    /** Returns a server that is ready. */
    Child start(String mode) throws Exception {
        Child server = launch(mode, 0);
        port = Integer.parseInt(server.match("Starting Minecraft server on .*:(\\d+)\n").group(1));
        return server.expect(DONE);
    }

    static void stop(Child server) throws Exception {
        assertEquals(0, server.send("stop").exitCode());
    }

    Child bot(String name) throws IOException {
        return spawn("node", Path.of("tests/bot/bot.js").toAbsolutePath().toString(), "127.0.0.1", Integer.toString(port), name);
    }

    String read(String file) throws IOException {
        return Files.readString(data.resolve(file));
    }

    /** Returns the plugins in a fresh snapshot, by name. */
    TreeMap<String, JsonObject> plugins() throws Exception {
        var plugins = new TreeMap<String, JsonObject>();
        for (JsonElement plugin : gar.awaitHeartbeat().getAsJsonArray("plugins")) {
            plugins.put(plugin.getAsJsonObject().get("name").getAsString(), plugin.getAsJsonObject());
        }
        return plugins;
    }

    List<String> enabled() throws Exception {
        return plugins().entrySet().stream().filter(e -> e.getValue().get("enabled").getAsBoolean()).map(e -> e.getKey()).toList();
    }

    Path codeSource(String plugin) throws Exception {
        return Path.of(plugins().get(plugin).get("code_source").getAsString());
    }

    static Set<Path> openFiles(Child child) throws IOException {
        Set<Path> files = new HashSet<>();
        try (Stream<Path> descriptors = Files.list(Path.of("/proc/" + child.handle().pid() + "/fd"))) {
            for (Path descriptor : descriptors.toList()) {
                try {
                    files.add(Files.readSymbolicLink(descriptor));
                } catch (NoSuchFileException _) {
                    // It was closed after the listing.
                }
            }
        }
        return files;
    }

    private Child spawn(String... command) throws IOException {
        children.add(new Child(data, List.of(command)));
        return children.getLast();
    }
}
