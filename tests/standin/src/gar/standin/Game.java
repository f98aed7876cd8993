package gar.standin;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;

/** The players and what they do. Any thread may list them or chat; all else is for the main thread. */
final class Game {
    private static final int KEEP_ALIVE_TICKS = 40;

    private final World world;
    private final Executor mainThread;
    private final int maxPlayers;
    private final List<Session> players = new CopyOnWriteArrayList<>();
    private int lastEntityId;
    private long ticks;
    private long emptyTicks;

    Game(World world, Executor mainThread, int maxPlayers) {
        this.world = world;
        this.mainThread = mainThread;
        this.maxPlayers = maxPlayers;
    }

    void onMainThread(Runnable task) {
        mainThread.execute(task);
    }

    int maxPlayers() {
        return maxPlayers;
    }

    List<Session> players() {
        return Collections.unmodifiableList(players);
    }

    List<Session> named(String name) {
        return players.stream().filter(player -> player.getName().equalsIgnoreCase(name)).toList();
    }

    /** Returns false, and does nothing, once the server has been empty for pauseSeconds. */
    boolean tick(int pauseSeconds) {
        emptyTicks = players.isEmpty() ? emptyTicks + 1 : 0;
        if (pauseSeconds > 0 && emptyTicks >= pauseSeconds * 20L) {
            if (emptyTicks == pauseSeconds * 20L) {
                Log.info("Server empty for " + pauseSeconds + " seconds, pausing");
            }
            return false;
        }
        if (++ticks % KEEP_ALIVE_TICKS == 0) {
            players.forEach(player -> player.keepAlive(ticks));
        }
        return true;
    }

    void join(Session player) {
        named(player.getName()).forEach(twin -> kick(twin, "You logged in from another location"));
        players.add(player);
        player.spawn(++lastEntityId, world);
        announce(player.getName() + " joined the game");
        Log.info(player.getName() + "[" + player.address() + "] logged in with entity id " + lastEntityId
                + " at ([world]" + Session.SPAWN_XZ + ", " + (double) World.GROUND + ", " + Session.SPAWN_XZ + ")");
    }

    void leave(Session player, String reason) {
        if (players.remove(player)) {
            Log.info(player.getName() + " lost connection: " + reason);
            announce(player.getName() + " left the game");
        }
    }

    void kick(Session player, String reason) {
        player.disconnect(reason);
        leave(player, reason);
    }

    void kickAll(String reason) {
        players.forEach(player -> kick(player, reason));
    }

    /** Sends chat, which is unsigned in offline mode and logged as such. */
    void chat(String text) {
        Log.info("[Not Secure] " + text);
        players.forEach(player -> player.tell(text));
    }

    void build(Session builder, Position at, World.Block block) {
        if (players.contains(builder) && world.set(at, block)) {
            players.forEach(player -> player.show(at, block));
        }
    }

    private void announce(String text) {
        Log.info(text);
        players.forEach(player -> player.tell(text));
    }
}
