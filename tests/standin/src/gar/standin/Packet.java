package gar.standin;

import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;

/** Builds bytes out of the protocol's types. */
final class Packet {
    static final int NBT_END = 0;
    static final int NBT_INT = 3;
    static final int NBT_STRING = 8;
    static final int NBT_COMPOUND = 10;

    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

    static Packet withId(int id) {
        return new Packet().varInt(id);
    }

    byte[] toBytes() {
        return bytes.toByteArray();
    }

    Packet u8(int value) {
        bytes.write(value);
        return this;
    }

    Packet bool(boolean value) {
        return u8(value ? 1 : 0);
    }

    Packet i16(int value) {
        return u8(value >> 8).u8(value);
    }

    Packet i32(int value) {
        return i16(value >> 16).i16(value);
    }

    Packet i64(long value) {
        return i32((int) (value >> 32)).i32((int) value);
    }

    Packet f32(float value) {
        return i32(Float.floatToIntBits(value));
    }

    Packet f64(double value) {
        return i64(Double.doubleToLongBits(value));
    }

    Packet varInt(int value) {
        return (value & ~0x7F) == 0 ? u8(value) : u8(value | 0x80).varInt(value >>> 7);
    }

    /** Appends content after its length. */
    Packet sized(byte[] content) {
        varInt(content.length).bytes.writeBytes(content);
        return this;
    }

    Packet string(String text) {
        return sized(text.getBytes(StandardCharsets.UTF_8));
    }

    Packet nbtString(String text) {
        byte[] utf8 = text.getBytes(StandardCharsets.UTF_8);
        i16(utf8.length).bytes.writeBytes(utf8);
        return this;
    }

    /** Appends a chat component that holds plain text. */
    Packet component(String text) {
        return u8(NBT_COMPOUND).u8(NBT_STRING).nbtString("text").nbtString(text).u8(NBT_END);
    }
}
