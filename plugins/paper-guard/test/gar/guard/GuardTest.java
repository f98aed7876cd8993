package gar.guard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import gar.testing.Await;
import gar.testing.GarDir;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.bukkit.plugin.Plugin;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GuardTest {
    private static final Duration LONG = Duration.ofHours(1);

    private final FakeServer server = new FakeServer();
    private final List<String> logged = new CopyOnWriteArrayList<>();
    private GarDir dir;
    private Guard guard;

    @BeforeEach
    void create(@TempDir Path temp) throws Exception {
        dir = GarDir.create(temp);
        guard = newGuard();
    }

    @AfterEach
    void stop() {
        guard.stop();
    }

    @Test
    void admitsAndAcknowledgesOnlyWhileReady() throws Exception {
        dir.offer(1, LONG);
        guard.start();
        assertEquals("starting", dir.awaitHeartbeat().get("state").getAsString());
        assertFalse(guard.admits());
        assertEquals("", dir.ack());

        guard.serverLoaded();
        String ack = dir.awaitAck(1);
        assertTrue(guard.admits());

        server.stopping = true;
        dir.awaitState("stopping");
        dir.offer(2, LONG);
        dir.awaitHeartbeat();
        assertFalse(guard.admits());
        assertEquals(ack, dir.ack());
    }

    @Test
    void acknowledgesEachOfferOnceWithACounterThatRisesEvenAcrossAReload() throws Exception {
        startReady();
        dir.offer(1, LONG);
        String first = dir.awaitAck(1);
        assertTrue(first.matches("[0-9a-f]{32} [0-9]{20}\n"), first);
        dir.awaitHeartbeat();
        assertEquals(first, dir.ack());

        dir.offer(2, LONG);
        long second = counter(dir.awaitAck(2));
        assertEquals(counter(first) + 1, second);

        guard.stop();
        guard = newGuard();
        dir.offer(3, LONG);
        startReady();
        assertTrue(counter(dir.awaitAck(3)) > second);
    }

    @Test
    void closesWhenTheOfferIsWithdrawnOrExpires() throws Exception {
        guard.serverLoaded();
        dir.offer(1, LONG);
        assertTrue(guard.admits());
        dir.withdraw();
        assertFalse(guard.admits());
        dir.offer(2, Duration.ZERO);
        assertFalse(guard.admits());
    }

    @ParameterizedTest
    @ValueSource(strings = {
        "",
        "gar-offer-1 boot-2 run-1 NONCE NEVER\n",
        "gar-offer-1 boot-1 run-2 NONCE NEVER\n",
        "gar-offer-2 boot-1 run-1 NONCE NEVER\n",
        "gar-offer-1 boot-1 run-1 NONCE NEVER",
        "gar-offer-1 boot-1 run-1 NONCE NEVER\n\n",
        "gar-offer-1 boot-1 run-1 NONCE NEVER more\n",
        "gar-offer-1 boot-1 run-1 NONCE0 NEVER\n",
        "gar-offer-1 boot-1 run-1 0123456789ABCDEF0123456789ABCDEF NEVER\n",
        "gar-offer-1 boot-1 run-1 NONCE +NEVER\n",
        "gar-offer-1 boot-1 run-1 NONCE 9223372036854775808\n",
    })
    void refusesAnOfferThatIsMalformedOrNotOurs(String template) throws Exception {
        guard.serverLoaded();
        dir.offer(fill("gar-offer-1 boot-1 run-1 NONCE NEVER\n"));
        assertTrue(guard.admits());
        dir.offer(fill(template));
        assertFalse(guard.admits());
    }

    @Test
    void stopLeavesALastSnapshotAndNoThread() throws Exception {
        dir.offer(1, LONG);
        startReady();
        dir.awaitState("ready");
        assertTrue(threadLives());
        guard.stop();
        assertFalse(threadLives());
        assertFalse(guard.admits());
        assertEquals("stopping", dir.snapshot().get("state").getAsString());
    }

    @Test
    void reportsAFailedSnapshotOnceAndKeepsAcknowledging() throws Exception {
        Path obstacle = Files.createDirectory(dir.path().resolve("guard/snapshot.json.tmp"));
        startReady();
        Await.until(() -> !logged.isEmpty(), () -> "a warning");
        dir.offer(1, LONG);
        dir.awaitAck(1);
        Files.delete(obstacle);
        dir.awaitState("ready");
        assertEquals(List.of("Cannot publish the snapshot; will keep trying"), logged);
    }

    @Test
    void publishesWhileTheServerIsHalfBuilt() throws Exception {
        server.hasTicked = false;
        server.plugins = new Plugin[1];
        guard.start();
        var snapshot = dir.awaitState("starting");
        assertEquals("[0.0,0.0,0.0]", snapshot.get("tps").toString());
        assertEquals("[]", snapshot.get("plugins").toString());
        assertEquals(1, snapshot.get("players").getAsInt());
    }

    private Guard newGuard() {
        Logger log = Logger.getAnonymousLogger();
        log.setUseParentHandlers(false);
        log.setFilter(record -> logged.add(record.getMessage()));
        return new Guard(server, new Run(GarDir.BOOT, GarDir.RUN), dir.path(), log);
    }

    private void startReady() {
        guard.start();
        guard.serverLoaded();
    }

    private static String fill(String template) {
        return template.replace("NONCE", GarDir.nonce(1)).replace("NEVER", Long.toString(Long.MAX_VALUE));
    }

    private static long counter(String ack) {
        return Long.parseLong(ack.substring(33, 53));
    }

    private static boolean threadLives() {
        return Thread.getAllStackTraces().keySet().stream().anyMatch(thread -> thread.getName().equals("GARGuard"));
    }
}
