package gar.standin;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.representer.Representer;
import org.yaml.snakeyaml.resolver.Resolver;

/** Reads YAML 1.1, and so JSON, as Paper reads plugin.yml: without floats, so that 1.10 stays "1.10". */
final class Yamls {
    private Yamls() {}

    /** Returns the document's top mapping, which is empty if the document is anything else. */
    static Map<?, ?> read(InputStream in) {
        return mapping(document(in));
    }

    static Object document(InputStream in) {
        Resolver noFloats = new Resolver() {
            @Override
            public void addImplicitResolver(Tag tag, Pattern pattern, String first, int limit) {
                if (!tag.equals(Tag.FLOAT)) {
                    super.addImplicitResolver(tag, pattern, first, limit);
                }
            }
        };
        var loading = new LoaderOptions();
        var dumping = new DumperOptions();
        return new Yaml(new SafeConstructor(loading), new Representer(dumping), dumping, loading, noFloats).load(in);
    }

    /** Reads a file that may be absent. */
    static Map<?, ?> read(Path file) throws IOException {
        if (Files.notExists(file)) {
            return Map.of();
        }
        try (InputStream in = Files.newInputStream(file)) {
            return read(in);
        }
    }

    static Map<?, ?> mapping(Object node) {
        return node instanceof Map<?, ?> map ? map : Map.of();
    }
}
