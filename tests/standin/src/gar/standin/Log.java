package gar.standin;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;

/** Writes to the console and to logs/latest.log, each in Paper's format. */
final class Log {
    private static final Path LATEST = Path.of("logs", "latest.log");
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("HH:mm:ss");
    private static final Pattern ANSI = Pattern.compile("\\e\\[[\\d;]*[^\\d;]");

    private static OutputStream file;
    private static LocalDate day;

    private Log() {}

    /** Starts a new latest.log, and keeps the last one as logs/DATE-N.log.gz. */
    static synchronized void open() throws IOException {
        Files.createDirectories(LATEST.getParent());
        if (file != null) {
            file.close();
        }
        if (Files.exists(LATEST)) {
            archive();
        }
        file = Files.newOutputStream(LATEST);
        day = LocalDate.now();
    }

    static void info(String message) {
        write("INFO", message, null);
    }

    static void warn(String message) {
        write("WARN", message, null);
    }

    static void error(String message) {
        write("ERROR", message, null);
    }

    static void error(String message, Throwable cause) {
        write("ERROR", message, cause);
    }

    /** Returns a plugin's logger, whose lines start with [prefix]. */
    static Logger forPlugin(String prefix) {
        return new Logger(prefix, null) {
            @Override
            public void log(LogRecord record) {
                int level = record.getLevel().intValue();
                String name = level >= Level.SEVERE.intValue() ? "ERROR" : level >= Level.WARNING.intValue() ? "WARN" : "INFO";
                write(name, "[" + prefix + "] " + record.getMessage(), record.getThrown());
            }
        };
    }

    private static synchronized void write(String level, String message, Throwable cause) {
        StringWriter text = new StringWriter().append(message).append('\n');
        if (cause != null) {
            cause.printStackTrace(new PrintWriter(text));
        }
        LocalDateTime now = LocalDateTime.now();
        String time = TIME.format(now);
        System.out.print("[" + time + " " + level + "]: " + text);
        try {
            if (!now.toLocalDate().equals(day)) {
                open();
            }
            String prefix = "[" + time + "] [" + Thread.currentThread().getName() + "/" + level + "]: ";
            file.write((prefix + ANSI.matcher(text.getBuffer()).replaceAll("")).getBytes(StandardCharsets.UTF_8));
        } catch (IOException e) {
            System.err.println("Unable to write to " + LATEST + ": " + e);
        }
    }

    private static void archive() throws IOException {
        LocalDate written = LocalDate.ofInstant(Files.getLastModifiedTime(LATEST).toInstant(), ZoneId.systemDefault());
        Path archive;
        int n = 1;
        do {
            archive = LATEST.resolveSibling(written + "-" + n++ + ".log.gz");
        } while (Files.exists(archive));
        try (OutputStream out = new GZIPOutputStream(Files.newOutputStream(archive))) {
            Files.copy(LATEST, out);
        }
        Files.delete(LATEST);
    }
}
