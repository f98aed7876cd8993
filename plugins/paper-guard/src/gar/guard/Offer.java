package gar.guard;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The keeper's offer to admit players to one run of the server.
 *
 * @param expiry CLOCK_MONOTONIC nanoseconds, which is what {@link System#nanoTime} reads on Linux
 */
record Offer(Run run, String nonce, long expiry) {
    private static final int MAX_BYTES = 1024;
    private static final Pattern LINE = Pattern.compile("gar-offer-1 (\\S+) (\\S+) ([0-9a-f]{32}) ([0-9]{1,19})\n");

    /** Returns the offer in file. A file that is absent, unreadable or malformed holds none. */
    static Optional<Offer> read(Path file) {
        if (!Files.isRegularFile(file)) {
            return Optional.empty();
        }
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            Matcher line = LINE.matcher(new String(bytes, StandardCharsets.UTF_8));
            if (bytes.length > MAX_BYTES || !line.matches()) {
                return Optional.empty();
            }
            Run run = new Run(line.group(1), line.group(2));
            return Optional.of(new Offer(run, line.group(3), Long.parseLong(line.group(4))));
        } catch (IOException | NumberFormatException e) {
            return Optional.empty();
        }
    }

    boolean isLive(Run ours, long now) {
        return run.equals(ours) && now < expiry;
    }
}
