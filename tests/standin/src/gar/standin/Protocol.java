package gar.standin;

import java.util.Arrays;

/** The IDs of the play-state packets that the stand-in uses, for each version that it speaks. */
enum Protocol {
    V1_21_4(769, new Outgoing(0x2c, 0x42, 0x62, 0x28, 0x09, 0x15, 0x73, 0x27, 0x1d), new Incoming(0x07, 0x27, 0x3c)),
    V26_1(775, new Outgoing(0x31, 0x48, 0x68, 0x2d, 0x08, 0x14, 0x79, 0x2c, 0x20), new Incoming(0x09, 0x29, 0x42));

    record Outgoing(int login, int position, int health, int chunk, int block, int slot, int chat, int keepAlive, int disconnect) {}

    record Incoming(int chat, int dig, int place) {}

    final int number;
    final Outgoing out;
    final Incoming in;

    Protocol(int number, Outgoing out, Incoming in) {
        this.number = number;
        this.out = out;
        this.in = in;
    }

    static Protocol numbered(int number) {
        return Arrays.stream(values()).filter(protocol -> protocol.number == number).findAny().orElseThrow();
    }
}
