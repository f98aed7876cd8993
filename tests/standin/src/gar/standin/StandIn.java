package gar.standin;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Semaphore;
import org.bukkit.Server;
import org.bukkit.entity.Player;
import org.bukkit.event.server.ServerLoadEvent;
import org.bukkit.plugin.PluginManager;

/** The server's life from start to stop, in Paper's order, and the face it shows to plugins. */
final class StandIn implements Server {
    static final String NAME = "Stand-in";

    private final Mode mode;
    private final Settings settings;
    private final Ticker ticker = new Ticker();
    private final Plugins plugins = new Plugins();
    private final World world;
    private final Game game;
    private final Access access;
    private final Rules rules;
    private final Network network;
    private volatile boolean stopping;

    StandIn(Mode mode, Settings settings) throws IOException {
        this.mode = mode;
        this.settings = settings;
        world = new World(settings.level());
        game = new Game(world, ticker, settings.maxPlayers());
        access = new Access(game);
        rules = new Rules(mode, settings.level());
        network = new Network(mode, settings, game, access, plugins.events());
    }

    /** Runs the server on this thread until it has stopped. SIGTERM stops it too. */
    void run() {
        Semaphore finished = new Semaphore(0);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            ticker.halt();
            finished.acquireUninterruptibly();
        }));
        try {
            start();
            ticker.run(() -> game.tick(settings.pauseSeconds()));
        } catch (IOException | RuntimeException e) {
            Log.error("Encountered an unexpected exception", e);
        } finally {
            stop();
            finished.release();
        }
    }

    private void start() throws IOException {
        Discovery discovery = new Discovery(mode, settings);
        var found = discovery.find();
        Thread.currentThread().setName("Server thread");
        new Console(game, ticker, access, rules, this::saveAll).listen();
        Log.info("Starting minecraft server version " + mode.minecraft());
        network.bind();
        access.load();
        plugins.load(found, mode, this);
        plugins.enable(Descriptor.Phase.STARTUP);

        Log.info("Preparing level \"" + settings.level() + "\"");
        long began = System.currentTimeMillis();
        world.load();
        rules.load();
        Log.info("Done preparing level \"" + settings.level() + "\" (" + secondsSince(began, 3) + ")");

        plugins.enable(Descriptor.Phase.POSTWORLD);
        discovery.saveIndexes();
        plugins.events().call(new ServerLoadEvent());
        network.accept();
        Log.info("Done (" + secondsSince(ManagementFactory.getRuntimeMXBean().getStartTime(), 3) + ")! For help, type \"help\"");
    }

    private void stop() {
        stopping = true;
        Log.info("Stopping server");
        plugins.disableAll();
        Log.info("Saving players");
        game.kickAll("Server closed");
        network.close();
        Log.info("Saving worlds");
        saveWorld();
        if (mode.isOldLine()) {
            Log.info("ThreadedAnvilChunkStorage (" + settings.level() + "): All chunks are saved");
            Log.info("ThreadedAnvilChunkStorage: All dimensions are saved");
            Log.info("Waiting for I/O tasks to complete...");
            Log.info("All I/O tasks to complete");
        } else {
            Log.info("Waiting for all RegionFile I/O tasks to complete...");
            Log.info("All RegionFile I/O tasks to complete");
        }
        Log.info("[MoonriseCommon] Awaiting termination of worker pool for up to 60s...");
        Log.info("[MoonriseCommon] Awaiting termination of I/O pool for up to 60s...");
    }

    private void saveWorld() {
        String name = mode.isOldLine() ? settings.level() : "minecraft:overworld";
        Log.info("Saving chunks for level 'ServerLevel[" + settings.level() + "]'/minecraft:overworld");
        long began = System.currentTimeMillis();
        rules.save();
        int chunks = world.save();
        Log.info("[ChunkHolderManager] Saved " + chunks + " block chunks, 0 entity chunks, 0 poi chunks in world '"
                + name + "' in " + secondsSince(began, 2));
    }

    private void saveAll() {
        Log.info("Saving the game (this may take a moment!)");
        rules.save();
        world.save();
        Log.info("Saved the game");
    }

    private static String secondsSince(long millis, int decimals) {
        return String.format(Locale.ROOT, "%." + decimals + "fs", Math.max(0, System.currentTimeMillis() - millis) / 1e3);
    }

    @Override
    public String getName() {
        return NAME;
    }

    @Override
    public String getVersion() {
        return mode.serverVersion() + " (MC: " + mode.minecraft() + ")";
    }

    @Override
    public String getMinecraftVersion() {
        return mode.minecraft();
    }

    @Override
    public Collection<? extends Player> getOnlinePlayers() {
        return game.players();
    }

    @Override
    public int getMaxPlayers() {
        return settings.maxPlayers();
    }

    @Override
    public PluginManager getPluginManager() {
        return plugins;
    }

    @Override
    public List<org.bukkit.World> getWorlds() {
        return rules.isLoaded() ? List.of(rules) : List.of();
    }

    @Override
    public org.bukkit.World getRespawnWorld() {
        if (mode.isOldLine()) {
            throw new NoSuchMethodError("Server.getRespawnWorld");
        }
        return getWorlds().getFirst();
    }

    @Override
    public double[] getTPS() {
        return ticker.tps();
    }

    @Override
    public double getAverageTickTime() {
        return ticker.mspt();
    }

    @Override
    public boolean isStopping() {
        return stopping;
    }
}
