// Connections on loopback, and a child process.
package main

import (
	"bufio"
	"io"
	"net"
	"os/exec"

	. "benchmarks/gokit"
)

type pair struct{ client, server net.Conn }

func closeWrite(conn net.Conn) {
	Must(0, conn.(interface{ CloseWrite() error }).CloseWrite())
}

func connectedPair() pair {
	listener := Must(net.Listen("tcp4", "127.0.0.1:0"))
	defer listener.Close()
	return pair{Must(net.Dial("tcp4", listener.Addr().String())), Must(listener.Accept())}
}

// countBytes reads to the end.
func countBytes(conn net.Conn) (total int) {
	room := make([]byte, 64<<10)
	for {
		count, err := conn.Read(room)
		total += count
		if err == io.EOF {
			return total
		}
		Must(0, err)
	}
}

// exchangeLines has each of 32 clients send a line and wait for its server to send it back, over and over.
func exchangeLines(connect func() pair, count int) Figure {
	const request = "GET some/key/or/other\n"
	var clients []net.Conn
	for range 32 {
		ends := connect()
		clients = append(clients, ends.client)
		go func() {
			reader := bufio.NewReader(ends.server)
			for line, err := reader.ReadString('\n'); err == nil; line, err = reader.ReadString('\n') {
				Must(io.WriteString(ends.server, line))
			}
		}()
	}
	return Measure(count, "ns", count*len(request), func() (total int) {
		totals := make(chan int)
		for _, client := range clients {
			go func() {
				reader, total := bufio.NewReader(client), 0
				for range count / len(clients) {
					Must(io.WriteString(client, request))
					total += len(Must(reader.ReadString('\n')))
				}
				closeWrite(client)
				totals <- total
			}()
		}
		for range clients {
			total += <-totals
		}
		return total
	})
}

// timeConnections makes connections one at a time. A goroutine for each sends one byte and closes.
func timeConnections(count int, asServer, asClient func(net.Conn) net.Conn) Figure {
	listener := Must(net.Listen("tcp4", "127.0.0.1:0"))
	go func() {
		for range count {
			conn := asServer(Must(listener.Accept()))
			go func() {
				defer conn.Close()
				Must(io.WriteString(conn, "x"))
			}()
		}
	}()
	return Measure(count, "ns", count, func() (total int) {
		room, address := make([]byte, 1), listener.Addr().String()
		for range count {
			conn := asClient(Must(net.Dial("tcp4", address)))
			total += Must(io.ReadFull(conn, room))
			conn.Close()
		}
		return total
	})
}

func connections() Figure {
	plain := func(conn net.Conn) net.Conn { return conn }
	return timeConnections(4000, plain, plain)
}

func echoLines() Figure { return exchangeLines(connectedPair, 48_000) }

func runEcho() Figure {
	const count = 400
	return Measure(count, "ns", count*6, func() (total int) {
		for range count {
			total += len(Must(exec.Command("echo", "hello").Output()))
		}
		return total
	})
}
