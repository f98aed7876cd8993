package org.bukkit.plugin;

public final class PluginDescriptionFile {
    private final String name;
    private final String version;

    /** Stand-in only. */
    public PluginDescriptionFile(String name, String version) {
        this.name = name;
        this.version = version;
    }

    public String getName() {
        return name;
    }

    public String getVersion() {
        return version;
    }
}
