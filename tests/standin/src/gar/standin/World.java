package gar.standin;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A plain of stone, and the blocks that players changed in it. Those are kept in blocks.txt, one
 * "X Y Z BLOCK" a line, which is written only when there is something new. Main thread only.
 */
final class World {
    /** A block's ordinal is its state ID on the wire. */
    enum Block {
        AIR,
        STONE
    }

    static final int HEIGHT = 256;
    static final int GROUND = 64;
    /** The world reaches this many chunks from chunk 0, 0. */
    static final int RADIUS = 1;

    private final Path file;
    private final FileLock lock;
    private final Map<Position, Block> changes = new LinkedHashMap<>();
    private final Set<Position> unsavedChunks = new HashSet<>();

    /** Takes the world's session.lock, and holds it until the process ends. */
    World(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of(name));
        file = folder.resolve("blocks.txt");
        Path lockFile = folder.resolve("session.lock");
        lock = FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE).tryLock();
        if (lock == null) {
            throw new IOException(lockFile.toAbsolutePath() + ": already locked (possibly by other Minecraft instance?)");
        }
    }

    void load() throws IOException {
        if (Files.exists(file)) {
            for (String line : Files.readAllLines(file)) {
                String[] words = line.split(" ");
                var at = new Position(Integer.parseInt(words[0]), Integer.parseInt(words[1]), Integer.parseInt(words[2]));
                changes.put(at, Block.valueOf(words[3]));
            }
        }
    }

    Map<Position, Block> changes() {
        return Collections.unmodifiableMap(changes);
    }

    /** Sets a block, and reports whether at is in the world. */
    boolean set(Position at, Block block) {
        Position chunk = new Position(at.x() >> 4, 0, at.z() >> 4);
        if (Math.abs(chunk.x()) > RADIUS || Math.abs(chunk.z()) > RADIUS || at.y() < 0 || at.y() >= HEIGHT) {
            return false;
        }
        changes.put(at, block);
        unsavedChunks.add(chunk);
        return true;
    }

    /** Saves what has changed and returns how many chunks that was. A failure is only logged. */
    int save() {
        int chunks = unsavedChunks.size();
        if (chunks == 0) {
            return 0;
        }
        List<String> lines = changes.entrySet().stream()
                .map(e -> e.getKey().x() + " " + e.getKey().y() + " " + e.getKey().z() + " " + e.getValue()).toList();
        try {
            Path draft = Files.write(file.resolveSibling("blocks.txt.tmp"), lines,
                    StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.SYNC);
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            Log.error("Failed to save chunk data to " + file, e);
            return 0;
        }
        unsavedChunks.clear();
        return chunks;
    }
}
