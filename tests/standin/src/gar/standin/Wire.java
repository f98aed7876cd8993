package gar.standin;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.charset.StandardCharsets;

/** Frames packets on a socket, without compression or encryption. One thread reads; any may send. */
final class Wire {
    private static final int MAX_BYTES = 1 << 21;
    private static final int READ_TIMEOUT_MILLIS = 30_000;

    /** A packet that has arrived, with its body still to be read. */
    record Frame(int id, DataInputStream body) {
        int varInt() throws IOException {
            return readVarInt(body);
        }

        String string() throws IOException {
            return new String(readSized(body), StandardCharsets.UTF_8);
        }
    }

    private final Socket socket;
    private final DataInputStream in;

    Wire(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(READ_TIMEOUT_MILLIS);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    }

    /** Returns the peer as Paper logs it: /IP:PORT. */
    String address() {
        return socket.getRemoteSocketAddress().toString();
    }

    Frame read() throws IOException {
        var body = new DataInputStream(new ByteArrayInputStream(readSized(in)));
        return new Frame(readVarInt(body), body);
    }

    /** Skips packets until one has this ID. */
    Frame await(int id) throws IOException {
        Frame frame;
        do {
            frame = read();
        } while (frame.id() != id);
        return frame;
    }

    void send(Packet packet) {
        send(packet, false);
    }

    /** Sends a packet and then the end of the stream. */
    void sendLast(Packet packet) {
        send(packet, true);
    }

    /** Waits for the peer to hang up. Closing first could reset the connection and lose the last packet. */
    void drain() throws IOException {
        in.transferTo(OutputStream.nullOutputStream());
    }

    private synchronized void send(Packet packet, boolean last) {
        try {
            socket.getOutputStream().write(new Packet().sized(packet.toBytes()).toBytes());
            if (last) {
                socket.shutdownOutput();
            }
        } catch (IOException _) {
            // The reading thread meets the same broken socket, and ends the connection.
        }
    }

    private static byte[] readSized(DataInputStream from) throws IOException {
        int length = readVarInt(from);
        if (length < 0 || length > MAX_BYTES) {
            throw new ProtocolException("bad length " + length);
        }
        byte[] bytes = new byte[length];
        from.readFully(bytes);
        return bytes;
    }

    private static int readVarInt(DataInputStream from) throws IOException {
        int value = 0;
        for (int shift = 0; shift < Integer.SIZE; shift += 7) {
            byte next = from.readByte();
            value |= (next & 0x7F) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new ProtocolException("VarInt too big");
    }
}
