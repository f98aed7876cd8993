package org.bukkit.plugin;

import org.bukkit.event.Listener;

public interface PluginManager {
    /** Every loaded plugin, enabled or not. */
    Plugin[] getPlugins();

    void registerEvents(Listener listener, Plugin plugin);

    void disablePlugin(Plugin plugin);
}
