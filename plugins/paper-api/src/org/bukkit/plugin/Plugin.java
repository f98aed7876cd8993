package org.bukkit.plugin;

import java.io.File;
import java.util.logging.Logger;
import org.bukkit.Server;

public interface Plugin {
    String getName();

    PluginDescriptionFile getDescription();

    File getDataFolder();

    Server getServer();

    Logger getLogger();

    boolean isEnabled();

    void onLoad();

    void onEnable();

    void onDisable();
}
