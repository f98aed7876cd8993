package gar.guard;

import java.util.function.BooleanSupplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.bukkit.event.EventHandler;
import org.bukkit.event.EventPriority;
import org.bukkit.event.Listener;
import org.bukkit.event.player.AsyncPlayerPreLoginEvent;
import org.bukkit.event.player.AsyncPlayerPreLoginEvent.Result;

/**
 * Refuses logins while admission is closed. It decides before other plugins, so that they see the
 * refusal, and again after them, so that they cannot lift it. It never lifts theirs.
 */
public final class LoginGate implements Listener {
    static final String REFUSAL = "The server is closed for maintenance. Please try again soon.";

    private final BooleanSupplier open;
    private final Logger log;

    LoginGate(BooleanSupplier open, Logger log) {
        this.open = open;
        this.log = log;
    }

    @EventHandler(priority = EventPriority.LOWEST)
    public void beforeOthers(AsyncPlayerPreLoginEvent login) {
        decide(login);
    }

    @EventHandler(priority = EventPriority.MONITOR)
    public void afterOthers(AsyncPlayerPreLoginEvent login) {
        decide(login);
    }

    /** Paper lets a login through when a handler throws, so the refusal is made first. */
    private void decide(AsyncPlayerPreLoginEvent login) {
        if (login.getLoginResult() != Result.ALLOWED) {
            return;
        }
        login.disallow(Result.KICK_OTHER, REFUSAL);
        try {
            if (open.getAsBoolean()) {
                login.allow();
            }
        } catch (Throwable failure) {
            log.log(Level.SEVERE, "Refused a login because admission could not be checked", failure);
        }
    }
}
