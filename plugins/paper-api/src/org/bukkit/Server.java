package org.bukkit;

import java.util.Collection;
import org.bukkit.entity.Player;
import org.bukkit.plugin.PluginManager;

public interface Server {
    String getName();

    String getVersion();

    String getMinecraftVersion();

    Collection<? extends Player> getOnlinePlayers();

    int getMaxPlayers();

    PluginManager getPluginManager();

    /** Ticks per second over the last 1, 5 and 15 minutes. */
    double[] getTPS();

    /** The recent length of a tick, in milliseconds. */
    double getAverageTickTime();

    /** Whether shutdown has begun. It turns true before any plugin is disabled. */
    boolean isStopping();
}
