package gar.testing;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.function.Predicate;

/** The appliance's side of the guard's protocol, in a directory that stands for /run/gar. */
public record GarDir(Path path) {
    public static final String BOOT = "boot-1";
    public static final String RUN = "run-1";

    public static GarDir create(Path path) throws IOException {
        Files.createDirectories(path.resolve("lease"));
        Files.createDirectories(path.resolve("guard"));
        return new GarDir(path);
    }

    public static String nonce(int n) {
        return "%032x".formatted(n);
    }

    /** Parses bytes that must be valid UTF-8 and strict JSON. */
    public static JsonObject parse(byte[] json) throws IOException {
        String text = StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(json)).toString();
        JsonReader reader = new JsonReader(new StringReader(text));
        reader.setStrictness(Strictness.STRICT);
        return new Gson().fromJson(reader, JsonObject.class);
    }

    public void offer(int nonce, Duration life) throws IOException {
        offer("gar-offer-1 %s %s %s %d\n".formatted(BOOT, RUN, nonce(nonce), System.nanoTime() + life.toNanos()));
    }

    public void offer(String content) throws IOException {
        Path draft = Files.writeString(path.resolve("lease/draft"), content);
        Files.move(draft, path.resolve("lease/offer"), StandardCopyOption.ATOMIC_MOVE);
    }

    public void withdraw() throws IOException {
        Files.delete(path.resolve("lease/offer"));
    }

    /** Returns the acknowledgement, or "" if there is none. */
    public String ack() throws IOException {
        Path file = path.resolve("guard/ack");
        return Files.exists(file) ? Files.readString(file) : "";
    }

    public String awaitAck(int nonce) throws Exception {
        Await.until(() -> ack().startsWith(nonce(nonce)), () -> "the acknowledgement of offer " + nonce);
        return ack();
    }

    public JsonObject snapshot() throws IOException {
        return parse(Files.readAllBytes(snapshotFile()));
    }

    public JsonObject awaitState(String state) throws Exception {
        return awaitSnapshot(snapshot -> snapshot.get("state").getAsString().equals(state));
    }

    /** Returns a snapshot taken after this call, by when the guard has also looked at the offer. */
    public JsonObject awaitHeartbeat() throws Exception {
        for (int i = 0; i < 2; i++) {
            long now = System.nanoTime();
            awaitSnapshot(snapshot -> snapshot.get("monotonic_ns").getAsLong() > now);
        }
        return snapshot();
    }

    private JsonObject awaitSnapshot(Predicate<JsonObject> wanted) throws Exception {
        Await.until(() -> Files.exists(snapshotFile()) && wanted.test(snapshot()), () -> "a snapshot");
        return snapshot();
    }

    private Path snapshotFile() {
        return path.resolve("guard/snapshot.json");
    }
}
