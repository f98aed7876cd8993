package gar.standin;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Properties;

/**
 * The command line laid over server.properties and bukkit.yml, as they were at the start.
 *
 * @param host empty for every address of both families
 * @param pauseSeconds how long an empty server keeps ticking; not positive for ever
 * @param updateFolder empty when turned off
 */
record Settings(String host, int port, int maxPlayers, int pauseSeconds, String motd, String level, String updateFolder, List<Path> extraPlugins) {
    static Settings read(String[] args) throws IOException {
        Properties server = properties(Path.of("server.properties"));
        List<Path> extraPlugins = new ArrayList<>();
        for (Iterator<String> rest = List.of(args).iterator(); rest.hasNext(); ) {
            String option = rest.next();
            switch (option) {
                case "--nogui", "nogui", "--nojline" -> {}
                case "--host" -> server.setProperty("server-ip", value(option, rest));
                case "--port" -> server.setProperty("server-port", value(option, rest));
                case "--add-plugin" -> extraPlugins.add(Path.of(value(option, rest)));
                default -> throw new IllegalArgumentException(option + " is not a recognized option");
            }
        }
        Object updateFolder = Yamls.mapping(Yamls.read(Path.of("bukkit.yml")).get("settings")).get("update-folder");
        return new Settings(
                server.getProperty("server-ip", ""),
                Integer.parseInt(server.getProperty("server-port", "25565")),
                Integer.parseInt(server.getProperty("max-players", "20")),
                Integer.parseInt(server.getProperty("pause-when-empty-seconds", "-1")),
                server.getProperty("motd", "A Minecraft Server"),
                server.getProperty("level-name", "world"),
                Objects.toString(updateFolder, "update").strip(),
                extraPlugins);
    }

    /** Reads a properties file that may be absent. */
    static Properties properties(Path file) throws IOException {
        Properties properties = new Properties();
        if (Files.exists(file)) {
            try (Reader in = Files.newBufferedReader(file)) {
                properties.load(in);
            }
        }
        return properties;
    }

    private static String value(String option, Iterator<String> rest) {
        if (!rest.hasNext()) {
            throw new IllegalArgumentException("Option " + option + " requires an argument");
        }
        return rest.next();
    }
}
