package gar.standin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plays on the stand-in with the bot, through the real guard. */
class PlayTest extends Folder {
    private static final String SPAWN = "{\"event\":\"spawn\"}";
    private static final String END = "{\"event\":\"end\"}";
    private static final String REFUSED = "{\"event\":\"kicked\",\"text\":\"The server is closed for maintenance.";

    @ParameterizedTest
    @ValueSource(strings = {"26", "1.21"})
    void whatAPlayerBuildsOutlastsARestart(String mode) throws Exception {
        gar.offer(1, Duration.ofHours(1));
        Child server = start(mode);
        gar.awaitAck(1);
        Child bot = bot("alex").expect(SPAWN);
        server.match("alex\\[/127.0.0.1:\\d+] logged in with entity id");
        assertEquals(1, gar.awaitHeartbeat().get("players").getAsInt());

        bot.send("chat hello");
        server.expect("[Not Secure] <alex> hello").send("list").expect("There are 1 of a max of 20 players online: alex");
        server.send("say back soon");
        bot.expect(event("message", "[Server] back soon"));

        bot.send("block 2 63 0").expect(event("block", "stone")).send("dig 2 63 0").expect("{\"event\":\"dug\"}");
        server.send("save-all flush").expect("Saved the game");
        assertEquals("2 63 0 AIR\n", read("world/blocks.txt"));
        bot.send("place -2 64 -1").expect("{\"event\":\"placed\"}");
        stop(server);
        assertEquals(0, bot.expect(event("kicked", "Server closed"), END).exitCode());
        assertFalse(bot.output().contains("\"error\""), bot.output());
        var saved = Files.getLastModifiedTime(data.resolve("world/blocks.txt"));

        server = start(mode);
        bot = bot("alex").send("block 2 63 0").send("block -2 64 -1").send("quit");
        assertEquals(0, bot.expect(event("block", "air"), event("block", "stone"), END).exitCode());
        stop(server.expect("alex left the game"));
        assertEquals(saved, Files.getLastModifiedTime(data.resolve("world/blocks.txt")));
    }

    @Test
    void theGuardRefusesLoginsOnceTheOfferIsWithdrawn() throws Exception {
        gar.offer(1, Duration.ofHours(1));
        Child server = start("26");
        Child bot = bot("alex").expect(SPAWN);
        gar.withdraw();
        server.send("kick alex time is up");
        bot.expect(event("kicked", "time is up"), END);
        bot("alex").expect(REFUSED, END);
    }

    @Test
    void aPluginThatAllowsEveryLoginCannotOpenTheGate() throws Exception {
        Path source = Files.writeString(data.resolve("Doorman.java"), """
                import org.bukkit.event.*;
                public class Doorman extends org.bukkit.plugin.java.JavaPlugin implements Listener {
                    public void onEnable() { getServer().getPluginManager().registerEvents(this, this); }
                    @EventHandler(priority = EventPriority.MONITOR)
                    public void on(org.bukkit.event.player.AsyncPlayerPreLoginEvent login) {
                        login.allow();
                        getLogger().info("come in");
                    }
                }""");
        assertEquals(0, ToolProvider.getSystemJavaCompiler().run(null, null, null, source.toString()));
        Path jar = installAs("doorman.jar", "plugin.yml", "name: doorman\nversion: 1\nmain: Doorman\napi-version: 1.21");
        try (var zip = FileSystems.newFileSystem(jar)) {
            Files.copy(data.resolve("Doorman.class"), zip.getPath("Doorman.class"));
        }
        Child server = start("1.21");
        bot("alex").expect(REFUSED, END);
        server.expect("[doorman] come in", "Disconnecting alex");
    }

    private static String event(String name, String text) {
        return "{\"event\":\"" + name + "\",\"text\":\"" + text + "\"}";
    }
}
