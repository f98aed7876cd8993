package gar.standin;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.bukkit.Server;
import org.bukkit.event.Listener;
import org.bukkit.plugin.Plugin;
import org.bukkit.plugin.PluginDescriptionFile;
import org.bukkit.plugin.PluginManager;
import org.bukkit.plugin.java.JavaPlugin;

/** Loads, enables and disables plugins. As on Paper, a plugin's failure is logged and stops nothing else. */
final class Plugins implements PluginManager {
    private record Loaded(Descriptor descriptor, PluginClassLoader loader, JavaPlugin plugin) {}

    private static final class UnknownDependencyException extends Exception {
        private static final long serialVersionUID = 1;

        UnknownDependencyException(String plugin, List<String> missing) {
            super("Unknown/missing dependency plugins: " + missing + ". Please download and install these plugins to run '" + plugin + "'.");
        }
    }

    private final List<Loaded> loaded = new CopyOnWriteArrayList<>();
    private final Events events = new Events();

    Events events() {
        return events;
    }

    void load(List<Descriptor> found, Mode mode, Server server) {
        for (Descriptor descriptor : LoadOrder.of(found)) {
            Path jar = descriptor.jar();
            List<String> missing = descriptor.required().stream()
                    .filter(name -> found.stream().noneMatch(other -> other.answersTo(name))).toList();
            if (!missing.isEmpty()) {
                Log.error("[ModernPluginLoadingStrategy] Could not load '" + jar + "' in '" + jar.getParent() + "'",
                        new UnknownDependencyException(descriptor.name(), missing));
                continue;
            }
            try {
                loaded.add(construct(descriptor, mode, server));
            } catch (Exception | LinkageError e) {
                Log.error("[ModernPluginLoadingStrategy] Could not load plugin " + place(jar), e);
                continue;
            }
            JavaPlugin plugin = loaded.getLast().plugin();
            plugin.getLogger().info("Loading server plugin " + descriptor.title());
            try {
                plugin.onLoad();
            } catch (Throwable e) {
                Log.error("Error initializing plugin " + place(jar) + " (Is it up to date?)", e);
            }
        }
    }

    void enable(Descriptor.Phase phase) {
        loaded.stream().filter(entry -> entry.descriptor().phase() == phase).forEach(this::enable);
    }

    void disableAll() {
        List.copyOf(loaded).reversed().forEach(this::disable);
    }

    @Override
    public Plugin[] getPlugins() {
        return loaded.stream().map(Loaded::plugin).toArray(Plugin[]::new);
    }

    @Override
    public void registerEvents(Listener listener, Plugin plugin) {
        events.register(listener, plugin);
    }

    @Override
    public void disablePlugin(Plugin plugin) {
        loaded.stream().filter(entry -> entry.plugin() == plugin).forEach(this::disable);
    }

    private static Loaded construct(Descriptor descriptor, Mode mode, Server server) throws IOException, ReflectiveOperationException {
        if (descriptor.apiVersion().isEmpty()) {
            Log.warn("Legacy plugin " + descriptor.title() + " does not specify an api-version.");
        } else if (!descriptor.modern() && !mode.supports(descriptor.apiVersion())) {
            throw new IllegalArgumentException("Unsupported API version " + descriptor.apiVersion());
        }
        PluginClassLoader loader = new PluginClassLoader(descriptor);
        try {
            JavaPlugin plugin = loader.loadClass(descriptor.main()).asSubclass(JavaPlugin.class).getConstructor().newInstance();
            plugin.attach(server, new PluginDescriptionFile(descriptor.name(), descriptor.version()),
                    Discovery.PLUGINS.resolve(descriptor.name()).toFile(), Log.forPlugin(descriptor.prefix()));
            return new Loaded(descriptor, loader, plugin);
        } catch (Throwable e) {
            loader.close();
            throw e;
        }
    }

    private void enable(Loaded entry) {
        Descriptor descriptor = entry.descriptor();
        entry.plugin().getLogger().info("Enabling " + descriptor.title() + (descriptor.apiVersion().isEmpty() ? "*" : ""));
        try {
            entry.plugin().setEnabled(true);
        } catch (Throwable e) {
            Log.error("Error occurred while enabling " + descriptor.title() + " (Is it up to date?)", e);
            disable(entry);
        }
    }

    /** A disabled plugin stays listed, but its jar is closed. */
    private void disable(Loaded entry) {
        if (!entry.plugin().isEnabled()) {
            return;
        }
        entry.plugin().getLogger().info("Disabling " + entry.descriptor().title());
        try {
            entry.plugin().setEnabled(false);
        } catch (Throwable e) {
            Log.error("Error occurred while disabling " + entry.descriptor().title(), e);
        }
        entry.loader().close();
    }

    private static String place(Path jar) {
        return "'" + jar.getFileName() + "' in folder '" + jar.getParent() + "'";
    }
}
