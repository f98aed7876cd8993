package gar.standin;

/** The place of a block. */
record Position(int x, int y, int z) {
    /** Unpacks the wire's form: 26 bits of x, 26 of z and 12 of y. */
    static Position unpack(long bits) {
        return new Position((int) (bits >> 38), (int) (bits << 52 >> 52), (int) (bits << 26 >> 38));
    }

    long pack() {
        return (long) x << 38 | (z & 0x3FFFFFFL) << 12 | y & 0xFFFL;
    }

    /** Returns the neighbour across a face, numbered as on the wire. */
    Position across(int face) {
        int step = face % 2 == 0 ? -1 : 1;
        return switch (face / 2) {
            case 0 -> new Position(x, y + step, z);
            case 1 -> new Position(x, y, z + step);
            default -> new Position(x + step, y, z);
        };
    }
}
