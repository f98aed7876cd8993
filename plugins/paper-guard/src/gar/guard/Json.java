package gar.guard;

import java.util.HexFormat;

/** Writes JSON values in printable ASCII, so that a character is a byte. */
final class Json {
    private static final char REPLACEMENT = 0xFFFD;

    private Json() {}

    /** Quotes at most limit code points of text. Null is empty, and a lone surrogate is U+FFFD. */
    static String string(String text, int limit) {
        StringBuilder json = new StringBuilder("\"");
        if (text != null) {
            text.codePoints().limit(limit).forEach(codePoint -> append(json, codePoint));
        }
        return json.append('"').toString();
    }

    /** Writes zero for NaN and the infinities, which JSON lacks. */
    static String number(double value) {
        return Double.toString(Double.isFinite(value) ? value : 0);
    }

    private static void append(StringBuilder json, int codePoint) {
        if (codePoint >= ' ' && codePoint <= '~' && codePoint != '"' && codePoint != '\\') {
            json.append((char) codePoint);
            return;
        }
        boolean lone = Character.getType(codePoint) == Character.SURROGATE;
        for (char unit : Character.toChars(lone ? REPLACEMENT : codePoint)) {
            json.append("\\u").append(HexFormat.of().toHexDigits(unit));
        }
    }
}
