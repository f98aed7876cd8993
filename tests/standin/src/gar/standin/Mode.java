package gar.standin;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Map;

/** The line of Paper that this jar imitates, as its version.json says. */
record Mode(String minecraft, Protocol protocol) {
    static Mode ofThisJar() throws IOException {
        try (InputStream in = Mode.class.getResourceAsStream("/version.json")) {
            Map<?, ?> version = Yamls.read(in);
            return new Mode((String) version.get("id"), Protocol.numbered((Integer) version.get("protocol_version")));
        }
    }

    String serverVersion() {
        return minecraft + "-standin";
    }

    /** Whether this is the 1.21 line, which remaps plugins and has the older shutdown log. */
    boolean isOldLine() {
        return minecraft.startsWith("1.");
    }

    /** Whether a plugin written for apiVersion may load. A missing patch number is zero. */
    boolean supports(String apiVersion) {
        return apiVersion.matches("\\d+(\\.\\d+){1,2}") && Arrays.compare(numbers(apiVersion), numbers(minecraft)) <= 0;
    }

    private static int[] numbers(String version) {
        return Arrays.copyOf(Arrays.stream(version.split("\\.")).mapToInt(Integer::parseInt).toArray(), 3);
    }
}
