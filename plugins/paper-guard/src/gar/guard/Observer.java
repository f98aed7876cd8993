package gar.guard;

import java.net.URI;
import java.net.URISyntaxException;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.bukkit.Server;
import org.bukkit.plugin.Plugin;

/**
 * Reads the server from off its main thread, without ever waiting for that thread.
 *
 * <p>Each call reads a field, a counter or a copy of a list. In particular it must not use
 * {@code PluginManager.isPluginEnabled}, whose lock Paper holds while any plugin enables or disables.
 */
final class Observer {
    private Observer() {}

    static Snapshot observe(Server server, Run run, State state) {
        var software = new Snapshot.Software(server.getName(), server.getVersion(), server.getMinecraftVersion());
        Runtime runtime = Runtime.getRuntime();
        var load = new Snapshot.Load(
                server.getOnlinePlayers().size(),
                server.getMaxPlayers(),
                orElse(server::getTPS, new double[0]),
                orElse(server::getAverageTickTime, 0.0),
                Math.max(0, runtime.totalMemory() - runtime.freeMemory()),
                runtime.maxMemory());
        var world = state == State.READY ? WorldObserver.observe(server) : WorldObserver.UNKNOWN;
        return new Snapshot(run, System.nanoTime(), state, software, load, world, plugins(server));
    }

    /** Reads what must not cost the snapshot: it may be missing before the first tick, or from this version of Paper. */
    static <T> T orElse(Supplier<T> read, T unknown) {
        try {
            T value = read.get();
            return value == null ? unknown : value;
        } catch (RuntimeException | LinkageError e) {
            return unknown;
        }
    }

    private static List<Snapshot.Entry> plugins(Server server) {
        List<Snapshot.Entry> entries = new ArrayList<>();
        for (Plugin plugin : server.getPluginManager().getPlugins()) {
            // Paper copies its list without a lock, so a copy made during a load can hold a null.
            if (plugin != null) {
                String version = plugin.getDescription().getVersion();
                entries.add(new Snapshot.Entry(plugin.getName(), version, plugin.isEnabled(), codeSource(plugin.getClass())));
            }
        }
        return entries;
    }

    /** Returns the decoded absolute path of the file that type came from, or "" if there is none. */
    static String codeSource(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        if (source == null || source.getLocation() == null) {
            return "";
        }
        try {
            URI location = source.getLocation().toURI().normalize();
            boolean local = "file".equals(location.getScheme()) && location.getAuthority() == null && !location.isOpaque();
            return local ? location.getPath() : "";
        } catch (URISyntaxException e) {
            return "";
        }
    }
}
