package gar.standin;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;

/**
 * One folder of rewritten plugin jars, with its index.json, kept as Paper 1.21 keeps them. A copy is
 * found by its original's hash and is never checked. Only the manifest is rewritten here.
 */
final class Remapper {
    private static final String NAMESPACE = "paperweight-mappings-namespace";

    private final Path cache;
    private final boolean stampNames;
    private final String mappingsHash;
    private final Map<String, String> copies = new TreeMap<>();
    private final Set<String> skipped = new TreeSet<>();

    /** Opens cache. With stampNames, the name of a copy also holds the time it was made. */
    Remapper(Path cache, boolean stampNames, Mode mode) throws IOException {
        this.cache = Files.createDirectories(cache);
        this.stampNames = stampNames;
        mappingsHash = sha256(mode.minecraft().getBytes(StandardCharsets.UTF_8));
        Yamls.mapping(Yamls.read(cache.resolve("index.json")).get("hashes"))
                .forEach((hash, name) -> copies.put(hash.toString(), name.toString()));
    }

    /** Returns the file to load for each jar that can be opened, and drops the copies of all others. */
    List<Path> remap(List<Path> jars) throws IOException {
        Map<Path, String> hashes = new LinkedHashMap<>();
        for (Path jar : jars) {
            hashes.put(jar, sha256(Files.readAllBytes(jar)));
        }
        for (String hash : List.copyOf(copies.keySet())) {
            if (!hashes.containsValue(hash)) {
                Files.deleteIfExists(cache.resolve(copies.remove(hash)));
            }
        }
        List<Path> loadable = new ArrayList<>();
        hashes.forEach((jar, hash) -> {
            try {
                loadable.add(remap(jar, hash));
            } catch (IOException e) {
                Log.error("[PluginRemapper] Failed to open plugin jar " + jar, e);
            }
        });
        return loadable;
    }

    void saveIndex() throws IOException {
        String json = """
                {
                  "hashes": {%s},
                  "skippedHashes": [%s],
                  "mappingsHash": "%s"
                }""".formatted(
                copies.entrySet().stream().map(e -> Json.quote(e.getKey()) + ": " + Json.quote(e.getValue())).collect(Collectors.joining(", ")),
                skipped.stream().map(Json::quote).collect(Collectors.joining(", ")),
                mappingsHash);
        Files.move(Files.writeString(cache.resolve("index.json.tmp"), json), cache.resolve("index.json"), StandardCopyOption.ATOMIC_MOVE);
    }

    private Path remap(Path jar, String hash) throws IOException {
        if (copies.containsKey(hash) && Files.exists(cache.resolve(copies.get(hash)))) {
            return cache.resolve(copies.get(hash));
        }
        String name = jar.getFileName().toString();
        Path copy = cache.resolve(stampNames ? name.replaceFirst("\\.jar$", "-" + System.currentTimeMillis() + ".jar") : name);
        // Paper lists the copy before it knows whether it will make one.
        copies.put(hash, copy.getFileName().toString());
        try (JarFile original = new JarFile(jar.toFile())) {
            Manifest manifest = original.getManifest() == null ? new Manifest() : original.getManifest();
            String namespace = manifest.getMainAttributes().getValue(NAMESPACE);
            if (namespace == null ? original.getEntry("paper-plugin.yml") != null : namespace.startsWith("mojang")) {
                skipped.add(hash);
                return jar;
            }
            Log.info("[PluginRemapper] Remapping plugin '" + jar + "'...");
            long began = System.nanoTime();
            rewrite(original, manifest, copy);
            Log.info("[PluginRemapper] Done remapping plugin '" + jar + "' in " + (System.nanoTime() - began) / 1_000_000 + "ms.");
            return copy;
        }
    }

    private static void rewrite(JarFile original, Manifest manifest, Path copy) throws IOException {
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().putValue(NAMESPACE, "mojang+yarn");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(copy), manifest)) {
            for (JarEntry entry : Collections.list(original.entries())) {
                if (!entry.getName().equals(JarFile.MANIFEST_NAME)) {
                    out.putNextEntry(new JarEntry(entry.getName()));
                    try (InputStream in = original.getInputStream(entry)) {
                        in.transferTo(out);
                    }
                }
            }
        }
    }

    private static String sha256(byte[] bytes) {
        try {
            return HexFormat.of().withUpperCase().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JVM has SHA-256", e);
        }
    }
}
