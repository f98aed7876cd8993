package gar.standin;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Runs the commands on standard input on the main thread. The end of input stops nothing. */
record Console(Game game, Ticker ticker, Access access, Rules rules, Runnable saveAll) {
    void listen() {
        var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        Thread.ofPlatform().name("Server console handler").daemon()
                .start(() -> in.lines().forEach(line -> ticker.execute(() -> run(line.strip()))));
    }

    private void run(String line) {
        try {
            dispatch(line);
        } catch (IllegalArgumentException e) {
            Log.info("Incorrect argument for command\n" + line + "<--[HERE]");
        } catch (IOException e) {
            Log.error("Could not save after a command", e);
        }
    }

    private void dispatch(String line) throws IOException {
        String[] words = line.split(" +", 2);
        String rest = words.length > 1 ? words[1] : "";
        switch (words[0].replaceFirst("^minecraft:", "")) {
            case "" -> {}
            case "stop" -> {
                Log.info("Stopping the server");
                ticker.halt();
            }
            case "say" -> game.chat("[Server] " + rest);
            case "save-all" -> saveAll.run();
            case "lag" -> lag(Long.parseLong(rest));
            case "list" -> list();
            case "kick" -> kick(rest.split(" +", 2));
            case "whitelist" -> Log.info(access.whitelist(first(rest), afterFirst(rest)));
            case "ban" -> Log.info(access.ban(first(rest), afterFirst(rest)));
            case "pardon" -> Log.info(access.pardon(rest));
            case "gamerule" -> Log.info(rules.gameRule(first(rest), afterFirst(rest)));
            case "difficulty" -> Log.info(rules.difficulty(rest));
            case "time" -> Log.info(rules.time(first(rest), afterFirst(rest)));
            case "weather" -> Log.info(rules.weather(first(rest), afterFirst(rest)));
            default -> Log.info("Unknown or incomplete command, see below for error\n" + line + "<--[HERE]");
        }
    }

    private static String first(String words) {
        return words.split(" ", 2)[0];
    }

    private static String afterFirst(String words) {
        return words.substring(first(words).length()).strip();
    }

    /** Holds the main thread up, as a heavy tick does. Paper has no such command. */
    private static void lag(long seconds) {
        Log.info("Lagging for " + seconds + " seconds");
        try {
            Thread.sleep(seconds * 1000);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Log.info("The lag is over");
    }

    private void list() {
        List<String> names = game.players().stream().map(Session::getName).toList();
        Log.info("There are " + names.size() + " of a max of " + game.maxPlayers() + " players online: " + String.join(", ", names));
    }

    private void kick(String[] words) {
        String reason = words.length > 1 ? words[1] : "Kicked by an operator";
        List<Session> targets = words[0].equals("@a") ? List.copyOf(game.players()) : game.named(words[0]);
        if (targets.isEmpty()) {
            Log.info("No player was found");
        }
        for (Session player : targets) {
            game.kick(player, reason);
            Log.info("Kicked " + player.getName() + ": " + reason);
        }
    }
}
