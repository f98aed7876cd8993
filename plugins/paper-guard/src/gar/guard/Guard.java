package gar.guard;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.bukkit.Server;

/**
 * The guard's side of its exchange with the appliance: it reads offers, and writes
 * acknowledgements and snapshots.
 *
 * <p>All writing is done by one thread that owes nothing to the server's scheduler, so a lagging or
 * paused server keeps its heartbeat. Unless they say otherwise, the methods may be
 * called from any thread.
 */
final class Guard {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(10);
    private static final Duration SNAPSHOT_INTERVAL = Duration.ofMillis(250);
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

    private final Server server;
    private final Run run;
    private final Path dir;
    private final Logger log;
    private final Thread thread = Thread.ofPlatform().name("GARGuard").daemon().unstarted(this::beat);

    private volatile boolean loaded;
    private volatile boolean stopped;

    // The rest belongs to the thread. The counter starts at the clock, so it rises across a reload.
    private long counter = Math.max(0, System.nanoTime());
    private String acknowledgedNonce;
    private State publishedState;
    private long publishedAt;

    /** Guards server through the lease and guard directories in dir. */
    Guard(Server server, Run run, Path dir, Logger log) {
        this.server = server;
        this.run = run;
        this.dir = dir;
        this.log = log;
    }

    void start() {
        thread.start();
    }

    /** Must be called on the main thread. */
    void serverLoaded() {
        WorldObserver.observe(server); // the first observation, which no other thread may make
        loaded = true;
        LockSupport.unpark(thread);
    }

    /** Refuses logins from now on, and waits for the thread to write a last snapshot and end. */
    void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        try {
            thread.join(STOP_TIMEOUT.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Whether a player may log in at this instant. It reads the offer afresh. */
    boolean admits() {
        return acceptableOffer().isPresent();
    }

    private State state() {
        if (stopped || server.isStopping()) {
            return State.STOPPING;
        }
        return loaded ? State.READY : State.STARTING;
    }

    private Optional<Offer> acceptableOffer() {
        if (state() != State.READY) {
            return Optional.empty();
        }
        return Offer.read(dir.resolve("lease/offer")).filter(offer -> offer.isLive(run, System.nanoTime()));
    }

    private void beat() {
        Duty acknowledging = new Duty("acknowledge the offer", this::acknowledge);
        Duty publishing = new Duty("publish the snapshot", this::publish);
        while (!stopped) {
            acknowledging.attempt();
            publishing.attempt();
            LockSupport.parkNanos(POLL_INTERVAL.toNanos());
            // A stray interrupt would turn every later park into a spin.
            Thread.interrupted();
        }
        publishing.attempt();
    }

    private void acknowledge() throws IOException {
        Offer offer = acceptableOffer().orElse(null);
        if (offer == null || offer.nonce().equals(acknowledgedNonce)) {
            return;
        }
        String line = String.format(Locale.ROOT, "%s %020d\n", offer.nonce(), ++counter);
        replace("ack", line.getBytes(StandardCharsets.US_ASCII));
        acknowledgedNonce = offer.nonce();
    }

    private void publish() throws IOException {
        State state = state();
        long now = System.nanoTime();
        if (state == publishedState && now - publishedAt < SNAPSHOT_INTERVAL.toNanos()) {
            return;
        }
        replace("snapshot.json", Observer.observe(server, run, state).toJson());
        publishedState = state;
        publishedAt = now;
    }

    /** Replaces a file by rename, so that a reader sees the old content or the new, whole. */
    private void replace(String name, byte[] content) throws IOException {
        Path file = dir.resolve("guard").resolve(name);
        Path draft = Files.write(file.resolveSibling(name + ".tmp"), content);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    private interface Action {
        void run() throws IOException;
    }

    /** Recurring work whose failure ends nothing else and is logged at most once a minute. */
    private final class Duty {
        private static final Duration QUIET_PERIOD = Duration.ofMinutes(1);

        private final String purpose;
        private final Action action;
        private long quietUntil = System.nanoTime();

        Duty(String purpose, Action action) {
            this.purpose = purpose;
            this.action = action;
        }

        void attempt() {
            try {
                action.run();
            } catch (Throwable failure) {
                long now = System.nanoTime();
                if (now - quietUntil >= 0) {
                    quietUntil = now + QUIET_PERIOD.toNanos();
                    log.log(Level.WARNING, "Cannot " + purpose + "; will keep trying", failure);
                }
            }
        }
    }
}
