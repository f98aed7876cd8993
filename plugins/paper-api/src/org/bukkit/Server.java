package org.bukkit;

import java.util.Collection;
import java.util.List;
import org.bukkit.entity.Player;
import org.bukkit.plugin.PluginManager;

public interface Server {
    String getName();

    String getVersion();

    String getMinecraftVersion();

    Collection<? extends Player> getOnlinePlayers();

    int getMaxPlayers();

    PluginManager getPluginManager();

    /** A copy of the list of worlds, of which the main one is first. It is empty until they load. */
    List<World> getWorlds();

    /** The world in which the console's commands act. Paper has this only since 1.21.9. */
    World getRespawnWorld();

    /** Ticks per second over the last 1, 5 and 15 minutes. */
    double[] getTPS();

    /** The recent length of a tick, in milliseconds. */
    double getAverageTickTime();

    /** Whether shutdown has begun. It turns true before any plugin is disabled. */
    boolean isStopping();
}
