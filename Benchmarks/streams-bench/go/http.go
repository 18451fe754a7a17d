// `http THREADS PORT` serves on 127.0.0.1 until SIGINT or SIGTERM, as Examples/hello-server does.
package main

import (
	"bytes"
	"net"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	. "benchmarks/gokit"
)

var (
	blankLine = []byte("\r\n\r\n")
	httpReply = []byte("HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!")
)

func serveConnection(conn net.Conn, served *atomic.Int64) {
	defer conn.Close()
	buffer, used := make([]byte, 4096), 0
	for used < len(buffer) {
		n, err := conn.Read(buffer[used:])
		if err != nil {
			return
		}
		used += n
		for {
			_, rest, found := bytes.Cut(buffer[:used], blankLine)
			if !found {
				break
			}
			if _, err := conn.Write(httpReply); err != nil {
				return
			}
			served.Add(1)
			used = copy(buffer, rest)
		}
	}
}

// The load generator measures the rate; this only reports the count on exit.
func http() Figure {
	if len(os.Args) != 4 {
		Fail(2, "usage: http THREADS PORT")
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:"+os.Args[3])
	if err != nil {
		Fail(1, err)
	}
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGINT, syscall.SIGTERM)
	var served atomic.Int64
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				Fail(1, err)
			}
			go serveConnection(conn, &served)
		}
	}()
	<-stop
	return Figure{Value: float64(served.Load()), Unit: "requests"}
}
