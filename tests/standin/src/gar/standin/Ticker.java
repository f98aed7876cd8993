package gar.standin;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The main thread's loop: twenty ticks a second, which run the tasks of other threads in order. */
final class Ticker implements Executor {
    private static final long TICK_NANOS = 50_000_000;
    private static final double[] TPS_WINDOW_SECONDS = {60, 300, 900};
    private static final double MSPT_WINDOW_TICKS = 100;

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final double[] tps = {20, 20, 20};
    private double mspt;
    private volatile boolean halted;

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    /** Makes run return once the current tick is over. */
    void halt() {
        halted = true;
    }

    /** Calls tick until halted. It returns false while the game is paused, which stops the averages too. */
    void run(BooleanSupplier tick) {
        while (!halted) {
            long began = System.nanoTime();
            for (Runnable task; (task = tasks.poll()) != null; ) {
                task.run();
            }
            boolean ticked = tick.getAsBoolean();
            long busy = System.nanoTime() - began;
            LockSupport.parkNanos(TICK_NANOS - busy);
            if (ticked) {
                measure(busy / 1e6, (System.nanoTime() - began) / 1e9);
            }
        }
    }

    synchronized double[] tps() {
        return tps.clone();
    }

    synchronized double mspt() {
        return mspt;
    }

    /** Folds one tick into the moving averages. */
    private synchronized void measure(double busyMillis, double seconds) {
        mspt += (busyMillis - mspt) / MSPT_WINDOW_TICKS;
        for (int i = 0; i < tps.length; i++) {
            tps[i] += (1 / seconds - tps[i]) * -Math.expm1(-seconds / TPS_WINDOW_SECONDS[i]);
        }
    }
}
