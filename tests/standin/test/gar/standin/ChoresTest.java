package gar.standin;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import gar.testing.GarDir;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The commands that change who may join and how the world plays. */
class ChoresTest extends Folder {
    @ParameterizedTest
    @CsvSource({"26, keep_inventory, keepInventory", "1.21, keepInventory, keep_inventory"})
    void showInTheFilesOrTheSnapshotAndOutlastARestart(String mode, String rule, String otherSpelling) throws Exception {
        Files.writeString(data.resolve("server.properties"), "motd=kept");
        Child server = start(mode);
        assertEquals("[][]", read("whitelist.json") + read("banned-players.json"));
        server.send("whitelist add Alex").expect("Added Alex to the whitelist").send("whitelist add alex").expect("already whitelisted")
                .send("minecraft:whitelist on").expect("now turned on").send("ban Crow too loud").expect("Banned Crow: too loud")
                .send("gamerule " + otherSpelling + " true").expect("Incorrect argument").send("gamerule " + rule + " 3").expect("Incorrect argument")
                .send("gamerule " + rule + " true").expect("is now set to: true").send("difficulty hard").expect("set to Hard")
                .send("time set noon").expect("Set the time to 6000").send("weather thunder 5s").expect("rain & thunder");
        assertEquals("Alex", first("whitelist.json").get("name").getAsString());
        assertEquals("forever", first("banned-players.json").get("expires").getAsString());
        assertEquals("motd=kept\nwhite-list=true\n", read("server.properties"));
        stop(server);

        server = start(mode);
        gar.awaitHeartbeat();
        JsonObject world = gar.awaitHeartbeat().getAsJsonObject("world");
        assertEquals("hard", world.get("difficulty").getAsString());
        assertEquals("true", world.getAsJsonObject("game_rules").get(rule).getAsString());
        server.send("time query daytime").expect("The time is 6000").send("whitelist on").expect("already turned on")
                .send("whitelist list").expect("player(s): Alex").send("whitelist remove ALEX").expect("Removed").send("pardon crow").expect("Unbanned");
        assertEquals("[][]", read("whitelist.json") + read("banned-players.json"));
    }

    @Test
    void decideWhoMayJoin() throws Exception {
        gar.offer(1, Duration.ofHours(1));
        Child server = start("26").send("whitelist on").expect("turned on");
        gar.awaitAck(1);
        bot("alex").expect("You are not whitelisted");
        server.send("whitelist add alex").expect("Added");
        Child bot = bot("alex").expect("{\"event\":\"spawn\"}");
        server.send("ban alex");
        bot.expect("You are banned");
        assertTrue(read("banned-players.json").contains("Banned by an operator."));
    }

    private JsonObject first(String file) throws Exception {
        return GarDir.parse(("{\"list\":" + read(file) + "}").getBytes(StandardCharsets.UTF_8)).getAsJsonArray("list").get(0).getAsJsonObject();
    }
}
