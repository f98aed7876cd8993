package gar.standin;

import java.io.IOException;
import java.net.SocketTimeoutException;
import org.bukkit.entity.Player;

/** One player's connection in the play state. Everyone is in creative mode, and holds stone. */
final class Session implements Player {
    static final String DIMENSION = "minecraft:overworld";
    static final double SPAWN_XZ = 0.5;

    private static final int CREATIVE = 1;
    private static final int START_DIGGING = 0;
    private static final int FIRST_HOTBAR_SLOT = 36;
    private static final int STONE_ITEM = 1;
    private static final int SECTION_HEIGHT = 16;
    private static final int SECTION_BLOCKS = 4096;
    private static final int LIGHT_ARRAYS = 6;

    private final Wire wire;
    private final Protocol protocol;
    private final Game game;
    private final String name;

    Session(Wire wire, Protocol protocol, Game game, String name) {
        this.wire = wire;
        this.protocol = protocol;
        this.game = game;
        this.name = name;
    }

    @Override
    public String getName() {
        return name;
    }

    String address() {
        return wire.address();
    }

    /** Joins the game and acts on the client's packets until it has gone. */
    void play() {
        Thread.currentThread().setName("Async Chat Thread - #0");
        game.onMainThread(() -> game.join(this));
        try {
            while (true) {
                handle(wire.read());
            }
        } catch (IOException e) {
            game.onMainThread(() -> game.leave(this, e instanceof SocketTimeoutException ? "Timed out" : "Disconnected"));
        }
    }

    /** Sends the whole world before the health, which is what tells a client that it has spawned. */
    void spawn(int entityId, World world) {
        wire.send(login(entityId));
        for (int x = -World.RADIUS; x <= World.RADIUS; x++) {
            for (int z = -World.RADIUS; z <= World.RADIUS; z++) {
                wire.send(chunk(x, z));
            }
        }
        world.changes().forEach(this::show);
        wire.send(Packet.withId(protocol.out.slot())
                .varInt(0).varInt(0).i16(FIRST_HOTBAR_SLOT) // window, revision, slot
                .varInt(64).varInt(STONE_ITEM).varInt(0).varInt(0)); // count, item, no components
        wire.send(Packet.withId(protocol.out.position()).varInt(1)
                .f64(SPAWN_XZ).f64(World.GROUND).f64(SPAWN_XZ)
                .f64(0).f64(0).f64(0).f32(0).f32(0).i32(0)); // velocity, yaw, pitch, nothing relative
        wire.send(Packet.withId(protocol.out.health()).f32(20).varInt(20).f32(5));
    }

    void show(Position at, World.Block block) {
        wire.send(Packet.withId(protocol.out.block()).i64(at.pack()).varInt(block.ordinal()));
    }

    void tell(String text) {
        wire.send(Packet.withId(protocol.out.chat()).component(text).bool(false));
    }

    void keepAlive(long id) {
        wire.send(Packet.withId(protocol.out.keepAlive()).i64(id));
    }

    void disconnect(String reason) {
        wire.sendLast(Packet.withId(protocol.out.disconnect()).component(reason));
    }

    private void handle(Wire.Frame frame) throws IOException {
        if (frame.id() == protocol.in.chat()) {
            game.chat("<" + name + "> " + frame.string());
        } else if (frame.id() == protocol.in.dig() && frame.varInt() == START_DIGGING) {
            build(Position.unpack(frame.body().readLong()), World.Block.AIR);
        } else if (frame.id() == protocol.in.place()) {
            int _ = frame.varInt(); // the hand
            build(Position.unpack(frame.body().readLong()).across(frame.varInt()), World.Block.STONE);
        }
    }

    private void build(Position at, World.Block block) {
        game.onMainThread(() -> game.build(this, at, block));
    }

    private Packet login(int entityId) {
        return Packet.withId(protocol.out.login()).i32(entityId).bool(false) // not hardcore
                .varInt(1).string(DIMENSION)
                .varInt(game.maxPlayers()).varInt(World.RADIUS).varInt(World.RADIUS) // view and simulation distance
                .bool(false).bool(true).bool(false) // reduced debug, respawn screen, limited crafting
                .varInt(0).string(DIMENSION).i64(0) // dimension type, name, seed
                .u8(CREATIVE).u8(CREATIVE).bool(false).bool(true) // mode, last mode, debug, flat
                .bool(false).varInt(0).varInt(World.GROUND) // no death, portal cooldown, sea level
                .bool(false); // chat need not be signed
    }

    /** Builds an untouched chunk, in which each section is all one block and all one biome. */
    private Packet chunk(int x, int z) {
        Packet sections = new Packet();
        Packet chunk = Packet.withId(protocol.out.chunk()).i32(x).i32(z);
        for (int y = 0; y < World.HEIGHT; y += SECTION_HEIGHT) {
            boolean solid = y < World.GROUND;
            int block = (solid ? World.Block.STONE : World.Block.AIR).ordinal();
            sections.i16(solid ? SECTION_BLOCKS : 0);
            switch (protocol) {
                case V1_21_4 -> sections.u8(0).varInt(block).varInt(0).u8(0).varInt(0).varInt(0); // palettes with empty data
                case V26_1 -> sections.i16(0).u8(0).varInt(block).u8(0).varInt(0); // fluid count, bare palettes
            }
        }
        switch (protocol) { // no height maps
            case V1_21_4 -> chunk.u8(Packet.NBT_COMPOUND).u8(Packet.NBT_END);
            case V26_1 -> chunk.varInt(0);
        }
        chunk.sized(sections.toBytes()).varInt(0); // no block entities
        for (int i = 0; i < LIGHT_ARRAYS; i++) {
            chunk.varInt(0);
        }
        return chunk;
    }
}
