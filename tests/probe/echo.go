package main

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// echo stands for a plugin with ports of its own.
type echo struct {
	Port int    `arg:""`
	Log  string `default:"/dev/null" help:"Where to append all that arrives."`
	Cue  string `help:"Hold the echo of a message that says \"later\" until this file exists."`
}

func (c echo) Run() error {
	log, err := os.OpenFile(c.Log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	address := fmt.Sprintf(":%d", c.Port)
	datagrams, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	go func() {
		for {
			message := make([]byte, 2048)
			n, from, err := datagrams.ReadFrom(message)
			if err != nil {
				return
			}
			go func() {
				c.receive(log, message[:n])
				_, _ = datagrams.WriteTo(message[:n], from)
			}()
		}
	}()

	streams, err := net.Listen("tcp", address)
	for err == nil {
		var conn net.Conn
		if conn, err = streams.Accept(); err == nil {
			go c.stream(log, conn)
		}
	}
	return err
}

func (c echo) stream(log io.Writer, conn net.Conn) {
	defer conn.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := conn.Read(buffer)
		if err != nil {
			return
		}
		c.receive(log, buffer[:n])
		if _, err := conn.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (c echo) receive(log io.Writer, message []byte) {
	_, _ = log.Write(message)
	for c.Cue != "" && bytes.HasPrefix(message, []byte("later")) {
		if _, err := os.Stat(c.Cue); err == nil {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
}
