package org.bukkit.plugin.java;

import java.io.File;
import java.util.logging.Logger;
import org.bukkit.Server;
import org.bukkit.plugin.PluginBase;
import org.bukkit.plugin.PluginDescriptionFile;

public abstract class JavaPlugin extends PluginBase {
    private Server server;
    private PluginDescriptionFile description;
    private File dataFolder;
    private Logger logger;
    private volatile boolean enabled;

    public JavaPlugin() {}

    /** Stand-in only: gives a new plugin its surroundings. */
    public final void attach(Server server, PluginDescriptionFile description, File dataFolder, Logger logger) {
        this.server = server;
        this.description = description;
        this.dataFolder = dataFolder;
        this.logger = logger;
    }

    /** Stand-in only: changes the state, then tells the plugin. */
    public final void setEnabled(boolean enabled) {
        this.enabled = enabled;
        if (enabled) {
            onEnable();
        } else {
            onDisable();
        }
    }

    @Override
    public final Server getServer() {
        return server;
    }

    @Override
    public final PluginDescriptionFile getDescription() {
        return description;
    }

    @Override
    public final File getDataFolder() {
        return dataFolder;
    }

    @Override
    public Logger getLogger() {
        return logger;
    }

    @Override
    public final boolean isEnabled() {
        return enabled;
    }

    @Override
    public void onLoad() {}

    @Override
    public void onEnable() {}

    @Override
    public void onDisable() {}
}
