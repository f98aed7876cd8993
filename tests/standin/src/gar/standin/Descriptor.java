package gar.standin;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/**
 * What a plugin's jar says about itself.
 *
 * @param modern whether it came from paper-plugin.yml, which wins over plugin.yml
 * @param apiVersion empty for a legacy plugin
 * @param required the plugins that must be there
 * @param after the plugins that load first if they are there
 * @param before the plugins that load later if they are there
 */
record Descriptor(Path jar, boolean modern, String name, String version, String main, String apiVersion, String prefix,
        Phase phase, List<String> provides, List<String> required, List<String> after, List<String> before) {

    enum Phase {
        STARTUP,
        POSTWORLD
    }

    private static final Set<String> RESERVED = Set.of("bukkit", "minecraft", "mojang", "spigot", "paper");

    static Descriptor read(Path jar) throws IOException {
        try (JarFile file = new JarFile(jar.toFile())) {
            JarEntry modern = file.getJarEntry("paper-plugin.yml");
            JarEntry entry = modern != null ? modern : file.getJarEntry("plugin.yml");
            if (entry == null) {
                throw new IllegalArgumentException(jar + " does not contain a paper-plugin.yml or plugin.yml! "
                        + "Could not determine plugin type, cannot load a plugin from it!");
            }
            try (InputStream in = file.getInputStream(entry)) {
                return parse(jar, modern != null, Yamls.read(in));
            }
        }
    }

    String title() {
        return name + " v" + version;
    }

    boolean answersTo(String wanted) {
        return name.equals(wanted) || provides.contains(wanted);
    }

    private static Descriptor parse(Path jar, boolean modern, Map<?, ?> yaml) {
        String name = text(yaml, "name");
        if (!name.matches("[A-Za-z0-9_.-]+") || RESERVED.contains(name.toLowerCase(Locale.ROOT))) {
            throw new IllegalArgumentException("Restricted name, cannot use '" + name + "' for a plugin name.");
        }
        List<String> required = names(yaml, "depend");
        List<String> after = names(yaml, "softdepend");
        List<String> before = names(yaml, "loadbefore");
        after.addAll(required);
        if (modern) {
            Yamls.mapping(Yamls.mapping(yaml.get("dependencies")).get("server")).forEach((other, node) -> {
                Map<?, ?> dependency = Yamls.mapping(node);
                if (!Boolean.FALSE.equals(dependency.get("required"))) {
                    required.add(other.toString());
                }
                switch (String.valueOf(dependency.get("load"))) {
                    case "BEFORE" -> after.add(other.toString());
                    case "AFTER" -> before.add(other.toString());
                    default -> {}
                }
            });
        }
        String api = modern ? text(yaml, "api-version") : Objects.toString(yaml.get("api-version"), "");
        String phase = Objects.toString(yaml.get("load"), "POSTWORLD").toUpperCase(Locale.ROOT).replaceAll("\\W", "");
        return new Descriptor(jar, modern, name, text(yaml, "version"), text(yaml, "main"), api,
                Objects.toString(yaml.get("prefix"), name), Phase.valueOf(phase), names(yaml, "provides"), required, after, before);
    }

    private static String text(Map<?, ?> yaml, String key) {
        if (yaml.get(key) == null) {
            throw new IllegalArgumentException(key + " is not defined");
        }
        return yaml.get(key).toString();
    }

    private static List<String> names(Map<?, ?> yaml, String key) {
        List<String> names = new ArrayList<>();
        switch (yaml.get(key)) {
            case null -> {}
            case List<?> list -> list.forEach(name -> names.add(String.valueOf(name).replace(' ', '_')));
            default -> throw new IllegalArgumentException(key + " is of wrong type");
        }
        return names;
    }
}
