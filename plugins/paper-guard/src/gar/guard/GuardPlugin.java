package gar.guard;

import java.nio.file.Path;
import org.bukkit.event.EventHandler;
import org.bukkit.event.EventPriority;
import org.bukkit.event.Listener;
import org.bukkit.event.server.ServerLoadEvent;
import org.bukkit.plugin.java.JavaPlugin;

/** Ties the guard to the server's life cycle. The protocol is in docs/guard.md. */
public final class GuardPlugin extends JavaPlugin implements Listener {
    private Guard guard;

    @Override
    public void onEnable() {
        Run run = new Run(System.getProperty("gar.boot", ""), System.getProperty("gar.run", ""));
        if (run.bootId().isEmpty() || run.runId().isEmpty()) {
            getLogger().severe("gar.boot or gar.run is not set, so every login will be refused. Start this server through GAR.");
        }
        guard = new Guard(getServer(), run, Path.of(System.getProperty("gar.dir", "/run/gar")), getLogger());
        registerLoginGate();
        getServer().getPluginManager().registerEvents(this, this);
        guard.start();
    }

    @EventHandler(priority = EventPriority.MONITOR)
    public void onServerLoad(ServerLoadEvent event) {
        // Equal priorities run in order of registration: this gate follows every plugin's handlers.
        registerLoginGate();
        guard.serverLoaded();
    }

    @Override
    public void onDisable() {
        if (guard != null) {
            guard.stop();
        }
    }

    private void registerLoginGate() {
        getServer().getPluginManager().registerEvents(new LoginGate(guard::admits, getLogger()), this);
    }
}
