package gar.standin;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Who may join. A command returns its answer, or throws IllegalArgumentException if it is malformed. */
final class Access {
    private static final Path PROPERTIES = Path.of("server.properties");

    private final Game game;
    private final Roster whitelist = new Roster("whitelist.json");
    private final Roster bans = new Roster("banned-players.json");
    private volatile boolean whitelistOn;

    Access(Game game) {
        this.game = game;
    }

    void load() throws IOException {
        String on = Settings.properties(PROPERTIES).getProperty("white-list");
        whitelistOn = Boolean.parseBoolean(on);
        try {
            whitelist.load();
            bans.load();
            if (on == null) {
                saveSwitch();
            }
        } catch (IOException e) {
            Log.warn("Failed to load or save who may join: " + e.getMessage()); // Paper starts all the same
        }
    }

    /** Says why a player may not join. Any thread may ask. */
    Optional<String> refusal(String name) {
        return bans.find(name).map(ban -> "You are banned from this server.\nReason: " + ban.get("reason"))
                .or(() -> whitelistOn && whitelist.find(name).isEmpty() ? Optional.of("You are not whitelisted on this server!") : Optional.empty());
    }

    String whitelist(String action, String name) throws IOException {
        return switch (name.isEmpty() ? action : action + " NAME") {
            case "add NAME" -> whitelist.add(player(name), Map.of()) ? "Added " + name + " to the whitelist" : "Player is already whitelisted";
            case "remove NAME" -> whitelist.remove(player(name)) ? "Removed " + name + " from the whitelist" : "Player is not whitelisted";
            case "on", "off" -> turn(action);
            case "list" -> {
                List<String> names = whitelist.names();
                yield names.isEmpty() ? "There are no whitelisted players" : "There are " + names.size() + " whitelisted player(s): " + String.join(", ", names);
            }
            case "reload" -> {
                whitelist.load();
                yield "Reloaded the whitelist";
            }
            default -> throw new IllegalArgumentException();
        };
    }

    String ban(String name, String given) throws IOException {
        String reason = given.isEmpty() ? "Banned by an operator." : given;
        String now = ZonedDateTime.now().format(DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss Z"));
        if (!bans.add(player(name), Map.of("created", now, "source", "Server", "expires", "forever", "reason", reason))) {
            return "Nothing changed. The player is already banned";
        }
        game.named(name).forEach(player -> game.kick(player, "You are banned from this server"));
        return "Banned " + name + ": " + reason;
    }

    String pardon(String name) throws IOException {
        return bans.remove(player(name)) ? "Unbanned " + name : "Nothing changed. The player isn't banned";
    }

    private String turn(String state) throws IOException {
        if (whitelistOn == state.equals("on")) {
            return "Whitelist is already turned " + state;
        }
        whitelistOn = !whitelistOn;
        saveSwitch();
        return "Whitelist is now turned " + state;
    }

    /** Rewrites server.properties in place. Unlike Paper, it keeps the other lines as they are. */
    private void saveSwitch() throws IOException {
        String text = Files.exists(PROPERTIES) ? Files.readString(PROPERTIES, StandardCharsets.ISO_8859_1) : "";
        String others = text.replaceAll("(?m)^white-list\\b.*\\R?", "");
        String gap = others.isEmpty() || others.endsWith("\n") ? "" : "\n";
        Files.writeString(PROPERTIES, others + gap + "white-list=" + whitelistOn + "\n", StandardCharsets.ISO_8859_1);
    }

    private static String player(String name) {
        if (!name.matches("[!-~&&[^@]]{1,16}")) {
            throw new IllegalArgumentException();
        }
        return name;
    }
}
