package gar.standin;

import static org.junit.jupiter.api.Assertions.assertTrue;

import gar.testing.Await;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A process that a test talks to in lines. Closing it kills it. */
final class Child implements AutoCloseable {
    private final Process process;
    private final StringBuffer output = new StringBuffer();
    private final Thread reader;
    private int consumed;

    Child(Path dir, List<String> command) throws IOException {
        process = new ProcessBuilder(command).directory(dir.toFile()).redirectErrorStream(true).start();
        reader = Thread.ofVirtual().start(() -> process.inputReader().lines().forEach(line -> output.append(line + "\n")));
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    String output() {
        return output.toString();
    }

    Child send(String line) throws IOException {
        process.outputWriter().append(line).append('\n').flush();
        return this;
    }

    /** Waits for each text in turn, after whatever was last waited for. */
    Child expect(String... texts) throws Exception {
        for (String text : texts) {
            match(Pattern.quote(text));
        }
        return this;
    }

    MatchResult match(String regex) throws Exception {
        Pattern pattern = Pattern.compile(regex);
        Await.until(() -> !reader.isAlive() || pattern.matcher(output()).find(consumed), () -> regex + " in:\n" + output);
        var matcher = pattern.matcher(output());
        assertTrue(matcher.find(consumed), () -> "ended without " + regex + ":\n" + output);
        consumed = matcher.end();
        return matcher;
    }

    int exitCode() throws InterruptedException {
        assertTrue(process.waitFor(Await.PATIENCE) && reader.join(Await.PATIENCE), () -> "still running:\n" + output);
        return process.exitValue();
    }

    @Override
    public void close() {
        handle().destroyForcibly();
        process.onExit().join();
    }
}
