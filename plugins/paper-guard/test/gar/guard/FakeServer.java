package gar.guard;

import java.util.Collection;
import java.util.List;
import org.bukkit.Server;
import org.bukkit.World;
import org.bukkit.entity.Player;
import org.bukkit.event.Listener;
import org.bukkit.plugin.Plugin;
import org.bukkit.plugin.PluginManager;

/** A server with one player and no main thread at all, whose answers a test can change. */
final class FakeServer implements Server, PluginManager {
    volatile boolean stopping;
    volatile boolean hasTicked = true;
    volatile Plugin[] plugins = {};
    volatile List<World> worlds = List.of();
    /** Null for a Paper that has no such method. */
    volatile World respawnWorld;

    @Override
    public String getName() {
        return "Fake";
    }

    @Override
    public String getVersion() {
        return "1-fake";
    }

    @Override
    public String getMinecraftVersion() {
        return "26.2";
    }

    @Override
    public Collection<? extends Player> getOnlinePlayers() {
        return List.<Player>of(() -> "alex");
    }

    @Override
    public int getMaxPlayers() {
        return 20;
    }

    @Override
    public PluginManager getPluginManager() {
        return this;
    }

    @Override
    public List<World> getWorlds() {
        return worlds;
    }

    @Override
    public World getRespawnWorld() {
        if (respawnWorld == null) {
            throw new NoSuchMethodError("getRespawnWorld");
        }
        return respawnWorld;
    }

    @Override
    public double[] getTPS() {
        if (!hasTicked) {
            throw new IllegalStateException("no tick yet");
        }
        return new double[] {18, 19, 20};
    }

    @Override
    public double getAverageTickTime() {
        return 2.5;
    }

    @Override
    public boolean isStopping() {
        return stopping;
    }

    @Override
    public Plugin[] getPlugins() {
        return plugins;
    }

    @Override
    public void registerEvents(Listener listener, Plugin plugin) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void disablePlugin(Plugin plugin) {
        throw new UnsupportedOperationException();
    }
}
