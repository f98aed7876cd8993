package gar.testing;

import static org.junit.jupiter.api.Assertions.fail;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/** Waits for a condition, never for a time. */
public final class Await {
    public static final Duration PATIENCE = Duration.ofSeconds(60);

    private Await() {}

    public static void until(Callable<Boolean> condition, Supplier<String> what) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            if (System.nanoTime() - deadline > 0) {
                fail("timed out waiting for " + what.get());
            }
            Thread.sleep(5);
        }
    }
}
