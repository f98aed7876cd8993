package gar.standin;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** The listening socket. Between bind and accept a client can connect but gets no answer. */
final class Network {
    private final Mode mode;
    private final Settings settings;
    private final Game game;
    private final Access access;
    private final Events events;
    private final ServerSocket listener = new ServerSocket();
    private final ExecutorService connections =
            Executors.newThreadPerTaskExecutor(Thread.ofPlatform().name("User Authenticator #", 0).daemon().factory());

    Network(Mode mode, Settings settings, Game game, Access access, Events events) throws IOException {
        this.mode = mode;
        this.settings = settings;
        this.game = game;
        this.access = access;
        this.events = events;
    }

    void bind() throws IOException {
        boolean everywhere = settings.host().isEmpty();
        try {
            listener.bind(everywhere ? new InetSocketAddress(settings.port()) : new InetSocketAddress(settings.host(), settings.port()));
        } catch (IOException e) {
            Log.warn("**** FAILED TO BIND TO PORT!");
            throw e;
        }
        Log.info("Starting Minecraft server on " + (everywhere ? "*" : settings.host()) + ":" + listener.getLocalPort());
    }

    void accept() {
        Thread.ofPlatform().name("Acceptor").daemon().start(() -> {
            try {
                while (true) {
                    Socket socket = listener.accept();
                    connections.execute(() -> serve(socket));
                }
            } catch (IOException e) {
                if (!listener.isClosed()) {
                    Log.error("Stopped accepting connections", e);
                }
            }
        });
    }

    /** Stops listening, and gives clients a moment to read why they were disconnected. */
    void close() {
        try {
            listener.close();
            connections.shutdown();
            connections.awaitTermination(1, TimeUnit.SECONDS);
        } catch (IOException | InterruptedException e) {
            Log.error("Exception stopping the server", e);
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            new Handshake(new Wire(socket), mode, settings, game, access, events).run();
        } catch (IOException _) {
            // A client that hangs up or talks nonsense before it has joined is dropped in silence.
        }
    }
}
