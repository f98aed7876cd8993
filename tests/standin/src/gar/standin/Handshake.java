package gar.standin;

import java.io.IOException;
import java.util.Optional;
import java.util.UUID;
import org.bukkit.event.player.AsyncPlayerPreLoginEvent;

/** Takes a new connection through a status ping, or through an offline-mode login into the game. */
record Handshake(Wire wire, Mode mode, Settings settings, Game game, Access access, Events events) {
    private static final int HELLO = 0x00;
    private static final int INTENT_STATUS = 1;
    private static final int STATUS = 0x00;
    private static final int PING = 0x01;
    private static final int LOGIN_START = 0x00;
    private static final int LOGIN_DISCONNECT = 0x00;
    private static final int LOGIN_SUCCESS = 0x02;
    private static final int LOGIN_ACKNOWLEDGED = 0x03;
    private static final int REGISTRY_DATA = 0x07;
    private static final int FINISH_CONFIGURATION = 0x03;

    /** Returns when the connection is over. */
    void run() throws IOException {
        Wire.Frame hello = wire.await(HELLO);
        int protocol = hello.varInt();
        String _ = hello.string(); // the host and port that the client dialled
        int _ = hello.body().readUnsignedShort();
        if (hello.varInt() == INTENT_STATUS) {
            status();
        } else {
            login(protocol);
        }
    }

    private void status() throws IOException {
        wire.await(STATUS);
        wire.send(Packet.withId(STATUS).string(
                "{\"version\":{\"name\":" + Json.quote(StandIn.NAME + " " + mode.minecraft()) + ",\"protocol\":" + mode.protocol().number
                + "},\"players\":{\"max\":" + game.maxPlayers() + ",\"online\":" + game.players().size()
                + "},\"description\":" + Json.quote(settings.motd()) + "}"));
        wire.send(Packet.withId(PING).i64(wire.await(PING).body().readLong()));
    }

    private void login(int protocol) throws IOException {
        String name = wire.await(LOGIN_START).string();
        UUID id = Roster.offlineId(name);
        Optional<String> refusal = refusal(protocol, name);
        if (refusal.isPresent()) {
            Log.info("Disconnecting " + name + " (" + wire.address() + "): " + refusal.get());
            wire.sendLast(Packet.withId(LOGIN_DISCONNECT).string("{\"text\":" + Json.quote(refusal.get()) + "}"));
            wire.drain();
            return;
        }
        Log.info("UUID of player " + name + " is " + id);
        wire.send(Packet.withId(LOGIN_SUCCESS).i64(id.getMostSignificantBits()).i64(id.getLeastSignificantBits()).string(name).varInt(0));
        wire.await(LOGIN_ACKNOWLEDGED);
        wire.send(dimensionTypes());
        wire.send(Packet.withId(FINISH_CONFIGURATION));
        wire.await(FINISH_CONFIGURATION);
        new Session(wire, mode.protocol(), game, name).play();
    }

    private Optional<String> refusal(int protocol, String name) {
        if (protocol != mode.protocol().number) {
            return Optional.of("Outdated client! Please use " + mode.minecraft());
        }
        if (!name.matches("[!-~]{1,16}")) {
            return Optional.of("Invalid characters in username");
        }
        var event = new AsyncPlayerPreLoginEvent();
        events.call(event);
        if (event.getLoginResult() != AsyncPlayerPreLoginEvent.Result.ALLOWED) {
            return Optional.of(event.getKickMessage());
        }
        return access.refusal(name).or(() -> game.players().size() < game.maxPlayers() ? Optional.empty() : Optional.of("The server is full!"));
    }

    private static Packet dimensionTypes() {
        return Packet.withId(REGISTRY_DATA).string("minecraft:dimension_type").varInt(1).string(Session.DIMENSION).bool(true)
                .u8(Packet.NBT_COMPOUND)
                .u8(Packet.NBT_INT).nbtString("min_y").i32(0)
                .u8(Packet.NBT_INT).nbtString("height").i32(World.HEIGHT)
                .u8(Packet.NBT_END);
    }
}
