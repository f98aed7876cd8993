package gar.standin;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Finds the plugins to load: applies the update folder, remaps on 1.21 and reads the descriptors. */
final class Discovery {
    static final Path PLUGINS = Path.of("plugins");
    private static final Path REMAPPED = PLUGINS.resolve(".paper-remapped");

    private final Mode mode;
    private final Settings settings;
    private final List<Remapper> remappers = new ArrayList<>();

    Discovery(Mode mode, Settings settings) {
        this.mode = mode;
        this.settings = settings;
    }

    /** Returns one descriptor for each name. A jar that cannot be read is logged and left out. */
    List<Descriptor> find() throws IOException {
        Log.info("[PluginInitializerManager] Initializing plugins...");
        List<Path> installed = new ArrayList<>();
        for (Path file : files(Files.createDirectories(PLUGINS))) {
            if (file.toString().endsWith(".jar")) {
                installed.add(update(file));
            }
        }
        List<Path> jars = new ArrayList<>(remap(installed, REMAPPED, false));
        jars.addAll(remap(settings.extraPlugins(), REMAPPED.resolve("extra-plugins"), true));

        Map<String, Descriptor> byName = new LinkedHashMap<>();
        for (Path jar : jars) {
            try {
                Descriptor plugin = Descriptor.read(jar);
                Descriptor rival = byName.put(plugin.name(), plugin);
                if (rival != null) {
                    Log.error("[ModernPluginLoadingStrategy] Ambiguous plugin name '" + plugin.name() + "' for files '"
                            + jar + "' and '" + rival.jar() + "' in '" + jar.getParent() + "'");
                }
            } catch (IOException | RuntimeException e) {
                Log.error("[DirectoryProviderSource] Error loading plugin: " + e.getMessage(), e);
            }
        }
        List<Descriptor> found = List.copyOf(byName.values());
        Log.info("[PluginInitializerManager] Initialized " + found.size() + (found.size() == 1 ? " plugin" : " plugins"));
        announce("Paper", found.stream().filter(Descriptor::modern).toList());
        announce("Bukkit", found.stream().filter(plugin -> !plugin.modern()).toList());
        return found;
    }

    /** Writes each index.json, which Paper does only once the plugins have been enabled. */
    void saveIndexes() throws IOException {
        for (Remapper remapper : remappers) {
            remapper.saveIndex();
        }
    }

    private List<Path> remap(List<Path> jars, Path cache, boolean stampNames) throws IOException {
        if (!mode.isOldLine()) {
            return jars;
        }
        remappers.add(new Remapper(cache, stampNames, mode));
        return remappers.getLast().remap(jars);
    }

    /** Replaces jar with any file in the update folder that has its plugin's name, and returns what to load. */
    private Path update(Path jar) {
        Path folder = PLUGINS.resolve(settings.updateFolder());
        if (settings.updateFolder().isEmpty() || !Files.isDirectory(folder)) {
            return jar;
        }
        try {
            String name = Descriptor.read(jar).name();
            for (Path update : files(folder)) {
                if (Descriptor.read(update).name().equals(name)) {
                    Files.copy(update, jar, StandardCopyOption.REPLACE_EXISTING);
                    Path renamed = Files.move(jar, jar.resolveSibling(update.getFileName()), StandardCopyOption.REPLACE_EXISTING);
                    Files.delete(update);
                    return renamed;
                }
            }
        } catch (IOException | RuntimeException e) {
            Log.error("[DirectoryProviderSource] Error preparing plugin context: " + jar + " failed to update!", e);
        }
        return jar;
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.filter(Files::isRegularFile).toList();
        }
    }

    private static void announce(String kind, List<Descriptor> plugins) {
        if (!plugins.isEmpty()) {
            List<String> titles = plugins.stream().map(plugin -> plugin.name() + " (" + plugin.version() + ")").sorted().toList();
            Log.info("[PluginInitializerManager] " + kind + " plugins (" + plugins.size() + "):\n - " + String.join(", ", titles));
        }
    }
}
