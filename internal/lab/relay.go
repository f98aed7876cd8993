package lab

import (
	"io"
	"net"
)

// serve handles each of ln's connections, then closes it.
func serve(ln net.Listener, handle func(net.Conn)) {
	for {
		conn, err := ln.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			handle(conn)
		}()
	}
}

// relay joins conn to a new connection. A failure to dial shows as an early end.
func relay(conn net.Conn, dial func() (net.Conn, error)) {
	if peer, err := dial(); err == nil {
		join(conn, peer)
	}
}

// join copies both ways until both have ended, and closes a and b. It passes a
// half-close on where the connection can express one.
func join(a, b io.ReadWriteCloser) {
	defer a.Close()
	defer b.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		forward(a, b)
	}()
	forward(b, a)
	<-done
}

func forward(dst io.WriteCloser, src io.Reader) {
	_, err := io.Copy(dst, src)
	if half, ok := dst.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_ = dst.Close()
}
