package gar.guard;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.function.BooleanSupplier;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.bukkit.event.player.AsyncPlayerPreLoginEvent;
import org.bukkit.event.player.AsyncPlayerPreLoginEvent.Result;
import org.junit.jupiter.api.Test;

class LoginGateTest {
    private final AsyncPlayerPreLoginEvent login = new AsyncPlayerPreLoginEvent();

    @Test
    void allowsWhileOpen() {
        gate(() -> true).beforeOthers(login);
        assertEquals(Result.ALLOWED, login.getLoginResult());
    }

    @Test
    void refusesWhileClosed() {
        gate(() -> false).beforeOthers(login);
        assertEquals(Result.KICK_OTHER, login.getLoginResult());
        assertEquals(LoginGate.REFUSAL, login.getKickMessage());
    }

    @Test
    void refusesWhenTheCheckThrows() {
        gate(() -> {
            throw new NoClassDefFoundError();
        }).afterOthers(login);
        assertEquals(Result.KICK_OTHER, login.getLoginResult());
    }

    @Test
    void keepsAnotherPluginsRefusal() {
        login.disallow(Result.KICK_OTHER, "banned");
        gate(() -> true).afterOthers(login);
        assertEquals(Result.KICK_OTHER, login.getLoginResult());
        assertEquals("banned", login.getKickMessage());
    }

    private static LoginGate gate(BooleanSupplier open) {
        Logger log = Logger.getAnonymousLogger();
        log.setLevel(Level.OFF);
        return new LoginGate(open, log);
    }
}
