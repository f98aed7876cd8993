package gar.standin;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.error.YAMLException;

/** A list of players in a JSON file, which is rewritten in place at each change, as Paper does. Any thread may read it. */
final class Roster {
    private final Path file;
    private final List<Map<?, ?>> entries = new CopyOnWriteArrayList<>();

    Roster(String file) {
        this.file = Path.of(file);
    }

    static UUID offlineId(String name) {
        return UUID.nameUUIDFromBytes(("OfflinePlayer:" + name).getBytes(StandardCharsets.UTF_8));
    }

    /** Reads the file, or makes it. */
    void load() throws IOException {
        entries.clear();
        if (Files.notExists(file)) {
            save();
        }
        try (InputStream in = Files.newInputStream(file)) {
            if (Yamls.document(in) instanceof List<?> list) {
                list.forEach(entry -> entries.add(Yamls.mapping(entry)));
            }
        } catch (YAMLException e) {
            Log.warn("Unable to read file " + file);
        }
    }

    List<String> names() {
        return entries.stream().map(Roster::name).toList();
    }

    Optional<Map<?, ?>> find(String name) {
        return entries.stream().filter(entry -> name(entry).equalsIgnoreCase(name)).findFirst();
    }

    /** Returns false if the player is listed already. */
    boolean add(String name, Map<String, String> details) throws IOException {
        if (find(name).isPresent()) {
            return false;
        }
        Map<String, Object> entry = new LinkedHashMap<>();
        entry.put("uuid", offlineId(name));
        entry.put("name", name);
        entry.putAll(details);
        entries.add(entry);
        save();
        return true;
    }

    /** Returns false if the player is not listed. */
    boolean remove(String name) throws IOException {
        boolean listed = find(name).map(entries::remove).orElse(false);
        if (listed) {
            save();
        }
        return listed;
    }

    private void save() throws IOException {
        Files.writeString(file, entries.isEmpty() ? "[]" : entries.stream().map(Roster::json).collect(Collectors.joining(",\n", "[\n", "\n]")));
    }

    private static String name(Map<?, ?> entry) {
        return String.valueOf(entry.get("name"));
    }

    private static String json(Map<?, ?> entry) {
        return entry.entrySet().stream().map(e -> "    " + Json.quote(String.valueOf(e.getKey())) + ": " + Json.quote(String.valueOf(e.getValue())))
                .collect(Collectors.joining(",\n", "  {\n", "\n  }"));
    }
}
